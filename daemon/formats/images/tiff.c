#include "formats/images/tiff.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "formats/images/frame_parts.h"
#include "formats/optional_library.h"

#define TIFF_FUNCTIONS(EACH)                                                                                 \
    EACH(TIFFClose)                                                                                          \
    EACH(TIFFFdOpen)                                                                                         \
    EACH(TIFFGetField)                                                                                       \
    EACH(TIFFGetFieldDefaulted)                                                                              \
    EACH(TIFFReadEncodedStrip)                                                                               \
    EACH(TIFFReadEncodedTile)                                                                                \
    EACH(TIFFReadRGBAImageOriented) EACH(TIFFSetErrorHandler) EACH(TIFFSetWarningHandler)

#if TIFFLIB_VERSION >= 20221213 /* 4.5.0 */
#define TIFF_SONAME "libtiff.so.6"
#else
#define TIFF_SONAME "libtiff.so.5"
#endif

#define DAMAGED "the TIFF image is damaged, or of a kind that libtiff cannot read"

static struct {
    TIFF_FUNCTIONS(LIBRARY_POINTER)
} call;
static struct error load_error;

/* A file stores its samples in strips of whole rows or in tiles. */
struct tiff_image {
    TIFF *tiff;
    uint32_t width, height, block_width, block_height;
    bool is_tiled;
};

static void load_library(void)
{
    if (optional_library_load(TIFF_SONAME, (const char *[]){TIFF_FUNCTIONS(LIBRARY_NAME) NULL}, &call,
                              &load_error) < 0)
        return;
    call.TIFFSetErrorHandler(NULL);
    call.TIFFSetWarningHandler(NULL);
}

bool is_tiff_name(const char *path)
{
    return path_has_suffix(path, ".tif") || path_has_suffix(path, ".tiff");
}

static bool is_side(uint32_t pixels)
{
    return pixels >= 1 && pixels <= IMAGE_MAX_SIDE_PX;
}

static int read_layout(struct tiff_image *image, const struct image_shape *expected, struct error *error)
{
    call.TIFFGetField(image->tiff, TIFFTAG_IMAGEWIDTH, &image->width);
    call.TIFFGetField(image->tiff, TIFFTAG_IMAGELENGTH, &image->height);
    if (!is_side(image->width) || !is_side(image->height))
        return FAIL(error, EINVAL, "an image of %ux%u pixels is outside the limit of 1 to %d a side",
                    image->width, image->height, IMAGE_MAX_SIDE_PX);
    if (expected && ((int)image->width != expected->width || (int)image->height != expected->height))
        return FAIL(error, EINVAL, "the image is %ux%u pixels, where %dx%d were expected", image->width,
                    image->height, expected->width, expected->height);
    image->block_width = image->width;
    image->is_tiled = call.TIFFGetField(image->tiff, TIFFTAG_TILEWIDTH, &image->block_width);
    call.TIFFGetFieldDefaulted(image->tiff, image->is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                               &image->block_height);
    if (!image->is_tiled && image->block_height > image->height)
        image->block_height = image->height;
    return is_side(image->block_width) && is_side(image->block_height) ? 0 : FAIL(error, EINVAL, DAMAGED);
}

/* Closes the image, and names the file in a failure. */
static int finish(const struct tiff_image *image, const char *path, int status, struct error *error)
{
    if (image->tiff)
        call.TIFFClose(image->tiff);
    if (status < 0)
        error_prefix(error, "%s", path);
    return status;
}

static int open_image(const char *path, const struct image_shape *expected, struct tiff_image *image,
                      struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    *image = (struct tiff_image){0};
    if (load_error.text[0])
        return FAIL(error, ENOTSUP, "%s: %s", path, load_error.text);
    int descriptor = file_open(path, IMAGE_MAX_FILE_BYTES, &(size_t){0}, error);
    if (descriptor < 0)
        return descriptor;
    image->tiff = call.TIFFFdOpen(descriptor, path, "rm"); /* unmapped, so that a failing disk is no signal */
    if (!image->tiff)
        close(descriptor);
    int status = image->tiff ? read_layout(image, expected, error) : FAIL(error, EINVAL, DAMAGED);
    return status < 0 ? finish(image, path, status, error) : 0;
}

int tiff_measure(const char *path, struct image_shape *shape, struct error *error)
{
    struct tiff_image image;
    int status = open_image(path, NULL, &image, error);
    if (status < 0)
        return status;
    shape->width = (int)image.width;
    shape->height = (int)image.height;
    return finish(&image, path, 0, error);
}

int tiff_read_rgb(const char *path, struct image_shape shape, uint8_t *rgb, struct error *error)
{
    struct tiff_image image;
    int status = open_image(path, &shape, &image, error);
    if (status < 0)
        return status;
    size_t count = (size_t)image.width * image.height;
    uint32_t *rgba = NEW(uint32_t, count);
    if (!call.TIFFReadRGBAImageOriented(image.tiff, image.width, image.height, rgba, ORIENTATION_TOPLEFT,
                                        true))
        status = FAIL(error, EINVAL, DAMAGED);
    for (size_t i = 0; status == 0 && i < count; i++)
        memcpy(rgb + IMAGE_RGB8 * i, &rgba[i], IMAGE_RGB8);
    free(rgba);
    return finish(&image, path, status, error);
}

static int read_samples(const struct tiff_image *image, size_t sample_bytes, uint8_t *samples,
                        struct error *error)
{
    size_t row_bytes = image->block_width * sample_bytes;
    uint8_t *block = NEW(uint8_t, row_bytes * image->block_height);
    bool whole = true;
    for (uint32_t top = 0, index = 0; whole && top < image->height; top += image->block_height)
        for (uint32_t left = 0; whole && left < image->width; left += image->block_width, index++) {
            int rows = min_int(image->block_height, image->height - top);
            int columns = min_int(image->block_width, image->width - left);
            tmsize_t size = (tmsize_t)row_bytes * rows;
            whole = (image->is_tiled ? call.TIFFReadEncodedTile
                                     : call.TIFFReadEncodedStrip)(image->tiff, index, block, size) == size;
            for (int y = 0; y < rows; y++)
                memcpy(samples + ((top + y) * image->width + left) * sample_bytes, block + y * row_bytes,
                       columns * sample_bytes);
        }
    free(block);
    return whole ? 0 : FAIL(error, EINVAL, DAMAGED);
}

static int read_depth(const struct tiff_image *image, double mm_per_unit, uint16_t *depth_mm,
                      struct error *error)
{
    uint16_t channels = 0, bits = 0, format = 0;
    call.TIFFGetFieldDefaulted(image->tiff, TIFFTAG_SAMPLESPERPIXEL, &channels);
    call.TIFFGetFieldDefaulted(image->tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    call.TIFFGetFieldDefaulted(image->tiff, TIFFTAG_SAMPLEFORMAT, &format);
    size_t count = (size_t)image->width * image->height;
    if (channels == 1 && bits == 16 && format == SAMPLEFORMAT_UINT) {
        int status = read_samples(image, sizeof *depth_mm, (uint8_t *)depth_mm, error);
        depth_rescale(depth_mm, count, mm_per_unit);
        return status;
    }
    if (channels != 1 || bits != 32)
        return FAIL(error, EINVAL,
                    "the image is not one channel of 16-bit unsigned integers, or of 32-bit numbers");
    union {
        float real;
        int32_t whole;
    } *values = memory_allocate(count, sizeof *values);
    int status = read_samples(image, sizeof *values, (uint8_t *)values, error);
    for (size_t i = 0; i < count; i++) {
        float value = format == SAMPLEFORMAT_IEEEFP ? values[i].real : (float)values[i].whole;
        depth_mm[i] = value == UINT16_MAX ? NO_DEPTH : depth_from_mm(value * (float)mm_per_unit);
    }
    free(values);
    return status;
}

int tiff_read_depth(const char *path, struct image_shape shape, double mm_per_unit, uint16_t *depth_mm,
                    struct error *error)
{
    struct tiff_image image;
    int status = open_image(path, &shape, &image, error);
    return status < 0 ? status
                      : finish(&image, path, read_depth(&image, mm_per_unit, depth_mm, error), error);
}
