#include "protocol/image_codec.h"

#include <errno.h>
#include <png.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "16-bit PNG samples are always swapped");

enum {
    PNG_SIGNATURE_BYTES = 8,
    PNG_FASTEST_LEVEL = 1,
    PNG_RUN_LENGTH_STRATEGY = 3, /* zlib's Z_RLE: on filtered rows as small as its search, and faster */
    PNG_SPARE_BYTES = 1024,
};

/* What libpng's callbacks work on. */
struct png_stream {
    const uint8_t *input;
    uint8_t *output;
    size_t size, position;
    struct error *error;
};

/* With `pixels`, the file must have the size of `shape`. Without, `shape` receives the file's own. */
static int settle_shape(struct image_shape found, struct image_shape *shape, const void *pixels,
                        struct error *error)
{
    if (found.width < 1 || found.height < 1 || found.width > IMAGE_MAX_SIDE_PX ||
        found.height > IMAGE_MAX_SIDE_PX)
        return FAIL(error, EINVAL, "an image of %dx%d pixels is outside the limit of 1 to %d a side",
                    found.width, found.height, IMAGE_MAX_SIDE_PX);
    if (!pixels)
        *shape = found;
    if (found.width != shape->width || found.height != shape->height)
        return FAIL(error, EINVAL, "the image is %dx%d pixels, where %dx%d were expected", found.width,
                    found.height, shape->width, shape->height);
    if (shape->format == IMAGE_GREY16 && found.format != IMAGE_GREY16)
        return FAIL(error, EINVAL, "the image is not a 16-bit grey PNG");
    return 0;
}

static void fail_png(png_structp png, const char *message)
{
    struct png_stream *stream = png_get_error_ptr(png);
    error_write(stream->error, "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

static void ignore_png_warning(png_structp png __attribute__((unused)),
                               const char *message __attribute__((unused)))
{
}

static uint8_t *advance_png(png_structp png, png_bytep base, size_t count)
{
    struct png_stream *stream = png_get_io_ptr(png);
    if (count > stream->size - stream->position)
        png_error(png, "the file is truncated");
    stream->position += count;
    return base + stream->position - count;
}

static void read_png_bytes(png_structp png, png_bytep to, size_t count)
{
    const struct png_stream *stream = png_get_io_ptr(png);
    memcpy(to, advance_png(png, (png_bytep)stream->input, count), count);
}

static void write_png_bytes(png_structp png, png_bytep from, size_t count)
{
    const struct png_stream *stream = png_get_io_ptr(png);
    memcpy(advance_png(png, stream->output, count), from, count);
}

static void choose_png_conversion(png_structp png, enum image_format found, enum image_format wanted)
{
    png_set_strip_alpha(png);
    if (wanted == IMAGE_GREY16) {
        png_set_swap(png);
        return;
    }
    png_set_expand(png);
    png_set_scale_16(png);
    if (wanted == IMAGE_RGB8)
        png_set_gray_to_rgb(png);
    else if (found == IMAGE_RGB8)
        png_set_rgb_to_gray_fixed(png, PNG_ERROR_ACTION_NONE, -1, -1);
}

static int read_png_image(png_structp png, png_infop info, struct image_shape *shape, uint8_t *pixels,
                          struct error *error)
{
    /* Chunk checksums already cover the data, and no ancillary chunk matters here. */
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    struct image_shape found = {(int)png_get_image_width(png, info), (int)png_get_image_height(png, info),
                                png_get_bit_depth(png, info) == 16 ? IMAGE_GREY16 : IMAGE_GREY8};
    if (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR)
        found.format = IMAGE_RGB8;
    int status = settle_shape(found, shape, pixels, error);
    if (status || !pixels)
        return status;

    choose_png_conversion(png, found.format, shape->format);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_bytes = (size_t)shape->width * shape->format;
    if (png_get_rowbytes(png, info) != row_bytes)
        png_error(png, "its pixels cannot be converted");
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < shape->height; y++)
            png_read_row(png, pixels + y * row_bytes, NULL);
    return 0;
}

static int read_png(const uint8_t *bytes, size_t size, struct image_shape *shape, uint8_t *pixels,
                    struct error *error)
{
    struct png_stream stream = {.input = bytes, .size = size, .error = error};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &stream, fail_png, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    volatile int status = -EINVAL;
    if (!info) {
        status = FAIL(error, ENOMEM, "out of memory");
    } else if (!setjmp(png_jmpbuf(png))) {
        png_set_read_fn(png, &stream, read_png_bytes);
        status = read_png_image(png, info, shape, pixels, error);
    }
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}

static int jpeg_pixel_format(enum image_format format)
{
    return format == IMAGE_RGB8 ? TJPF_RGB : TJPF_GRAY;
}

static int read_jpeg_image(tjhandle jpeg, const uint8_t *bytes, size_t size, struct image_shape *shape,
                           uint8_t *pixels, struct error *error)
{
    struct image_shape found = {0};
    int sampling, space = 0;
    if (tjDecompressHeader3(jpeg, bytes, size, &found.width, &found.height, &sampling, &space))
        return FAIL(error, EINVAL, "damaged JPEG: %s", tjGetErrorStr2(jpeg));
    found.format = space == TJCS_GRAY ? IMAGE_GREY8 : IMAGE_RGB8;
    int status = settle_shape(found, shape, pixels, error);
    if (status || !pixels)
        return status;
    /* libjpeg only warns of a truncated file, and paints the rest grey. */
    if (tjDecompress2(jpeg, bytes, size, pixels, found.width, 0, found.height,
                      jpeg_pixel_format(shape->format), TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS))
        return FAIL(error, EINVAL, "damaged JPEG: %s", tjGetErrorStr2(jpeg));
    return 0;
}

static int read_image(const uint8_t *bytes, size_t size, struct image_shape *shape, uint8_t *pixels,
                      struct error *error)
{
    if (size < PNG_SIGNATURE_BYTES)
        return FAIL(error, EINVAL, "the image file is empty or truncated");
    if (png_sig_cmp(bytes, 0, PNG_SIGNATURE_BYTES) == 0)
        return read_png(bytes, size, shape, pixels, error);
    if (memcmp(bytes, "\xff\xd8", 2) != 0)
        return FAIL(error, EINVAL, "the image is neither PNG nor JPEG");
    tjhandle jpeg = tjInitDecompress();
    if (!jpeg)
        return FAIL(error, ENOMEM, "out of memory");
    int status = read_jpeg_image(jpeg, bytes, size, shape, pixels, error);
    tjDestroy(jpeg);
    return status;
}

int image_measure(const void *bytes, size_t size, struct image_shape *shape, struct error *error)
{
    return read_image(bytes, size, shape, NULL, error);
}

int image_decode(const void *bytes, size_t size, struct image_shape shape, void *pixels, struct error *error)
{
    return read_image(bytes, size, &shape, pixels, error);
}

static void write_png_image(png_structp png, png_infop info, struct image_shape shape, const uint8_t *pixels)
{
    png_set_IHDR(png, info, shape.width, shape.height, shape.format == IMAGE_GREY16 ? 16 : 8,
                 shape.format == IMAGE_RGB8 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_level(png, PNG_FASTEST_LEVEL);
    png_set_compression_strategy(png, PNG_RUN_LENGTH_STRATEGY);
    png_write_info(png, info);
    png_set_swap(png);
    for (int y = 0; y < shape.height; y++)
        png_write_row(png, pixels + (size_t)y * shape.width * shape.format);
    png_write_end(png, NULL);
}

int image_encode_png(struct image_shape shape, const void *pixels, struct image_file *file,
                     struct error *error)
{
    size_t filtered_bytes = image_bytes(shape) + shape.height;
    struct png_stream stream = {.size = filtered_bytes + filtered_bytes / 4 + PNG_SPARE_BYTES,
                                .error = error};
    *file = (struct image_file){stream.output = malloc(stream.size), 0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &stream, fail_png, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    if (!info || !file->bytes) {
        error_write(error, "out of memory");
    } else if (!setjmp(png_jmpbuf(png))) {
        png_set_write_fn(png, &stream, write_png_bytes, NULL);
        write_png_image(png, info, shape, pixels);
        file->size = stream.position;
    }
    png_destroy_write_struct(&png, &info);
    if (file->size)
        return 0;
    free(file->bytes);
    file->bytes = NULL;
    return -ENOMEM;
}

int image_encode_jpeg(struct image_shape shape, const void *pixels, int quality, struct image_file *file,
                      struct error *error)
{
    int sampling = shape.format == IMAGE_RGB8 ? TJSAMP_420 : TJSAMP_GRAY;
    unsigned long size = tjBufSize(shape.width, shape.height, sampling);
    uint8_t *bytes = malloc(size);
    tjhandle jpeg = tjInitCompress();
    int status = 0;
    if (!bytes || !jpeg)
        status = FAIL(error, ENOMEM, "out of memory");
    else if (tjCompress2(jpeg, pixels, shape.width, 0, shape.height, jpeg_pixel_format(shape.format), &bytes,
                         &size, sampling, quality, TJFLAG_NOREALLOC))
        status = FAIL(error, EINVAL, "cannot encode JPEG: %s", tjGetErrorStr2(jpeg));
    if (jpeg)
        tjDestroy(jpeg);
    if (status)
        free(bytes);
    *file = status ? (struct image_file){0} : (struct image_file){bytes, size};
    return status;
}
