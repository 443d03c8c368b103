#include "formats/ros/image.h"

#include <errno.h>

#include "formats/images/bayer.h"
#include "formats/images/depth_png.h"
#include "formats/images/frame_parts.h"
#include "formats/images/rvl.h"
#include "formats/images/yuv.h"

enum layout { INTEGERS, FLOATS, CHANNELS, MOSAIC, PACKED_YUV, PLANAR_YUV420, PLANAR_YUV444 };

static const struct ros_raw_encoding {
    const char *name;
    enum ros_content content;
    enum layout layout;
    int pixel_bytes; /* in the first plane */
    int places[3];   /* of red, green and blue or of y, u and v, in samples; or the Bayer order */
    bool is_wide;    /* colour in samples of 16 bits */
} RAW_ENCODINGS[] = {
    {"16UC1", ROS_DEPTH, INTEGERS, .pixel_bytes = 2},
    {"mono16", ROS_DEPTH, INTEGERS, .pixel_bytes = 2},
    {"32FC1", ROS_DEPTH, FLOATS, .pixel_bytes = 4},
    {"64FC1", ROS_DEPTH, FLOATS, .pixel_bytes = 8},
    {"mono8", ROS_GREY, CHANNELS, 1, {0, 0, 0}, false},
    {"8UC1", ROS_GREY, CHANNELS, 1, {0, 0, 0}, false},
    {"rgb8", ROS_COLOUR, CHANNELS, 3, {0, 1, 2}, false},
    {"bgr8", ROS_COLOUR, CHANNELS, 3, {2, 1, 0}, false},
    {"8UC3", ROS_COLOUR, CHANNELS, 3, {2, 1, 0}, false}, /* an OpenCV image, passed through */
    {"rgba8", ROS_COLOUR, CHANNELS, 4, {0, 1, 2}, false},
    {"bgra8", ROS_COLOUR, CHANNELS, 4, {2, 1, 0}, false},
    {"8UC4", ROS_COLOUR, CHANNELS, 4, {2, 1, 0}, false},
    {"rgb16", ROS_COLOUR, CHANNELS, 6, {0, 1, 2}, true},
    {"bgr16", ROS_COLOUR, CHANNELS, 6, {2, 1, 0}, true},
    {"rgba16", ROS_COLOUR, CHANNELS, 8, {0, 1, 2}, true},
    {"bgra16", ROS_COLOUR, CHANNELS, 8, {2, 1, 0}, true},
    {"bayer_rggb8", ROS_COLOUR, MOSAIC, 1, {BAYER_RGGB}, false},
    {"bayer_grbg8", ROS_COLOUR, MOSAIC, 1, {BAYER_GRBG}, false},
    {"bayer_gbrg8", ROS_COLOUR, MOSAIC, 1, {BAYER_GBRG}, false},
    {"bayer_bggr8", ROS_COLOUR, MOSAIC, 1, {BAYER_BGGR}, false},
    {"bayer_rggb16", ROS_COLOUR, MOSAIC, 2, {BAYER_RGGB}, true},
    {"bayer_grbg16", ROS_COLOUR, MOSAIC, 2, {BAYER_GRBG}, true},
    {"bayer_gbrg16", ROS_COLOUR, MOSAIC, 2, {BAYER_GBRG}, true},
    {"bayer_bggr16", ROS_COLOUR, MOSAIC, 2, {BAYER_BGGR}, true},
    {"yuv422", ROS_COLOUR, PACKED_YUV, 2, {1, 0, 2}, false},
    {"uyvy", ROS_COLOUR, PACKED_YUV, 2, {1, 0, 2}, false},
    {"yuv422_yuy2", ROS_COLOUR, PACKED_YUV, 2, {0, 1, 3}, false},
    {"yuyv", ROS_COLOUR, PACKED_YUV, 2, {0, 1, 3}, false},
    {"nv12", ROS_COLOUR, PLANAR_YUV420, 1, {0, 0, 1}, false},
    {"nv21", ROS_COLOUR, PLANAR_YUV420, 1, {0, 1, 0}, false},
    {"nv24", ROS_COLOUR, PLANAR_YUV444, 1, {0, 0, 1}, false},
};

static const struct ros_raw_encoding *find_encoding(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(RAW_ENCODINGS); i++)
        if (span_is(name, RAW_ENCODINGS[i].name))
            return &RAW_ENCODINGS[i];
    return NULL;
}

static int set_size(struct ros_image *image, uint32_t width, uint32_t height, struct error *error)
{
    if (width < 1 || height < 1 || width > IMAGE_MAX_SIDE_PX || height > IMAGE_MAX_SIDE_PX)
        return FAIL(error, EBADMSG, "an image of %ux%u pixels is outside the limit of 1 to %d a side", width,
                    height, IMAGE_MAX_SIDE_PX);
    image->width = (int)width;
    image->height = (int)height;
    return 0;
}

/* Pixels that share their chroma, or lend each other colours, need their neighbours. */
static bool suits_layout(const struct ros_image *image)
{
    enum layout layout = image->raw->layout;
    return layout == MOSAIC ? min_int(image->width, image->height) >= 2
                            : (layout != PACKED_YUV && layout != PLANAR_YUV420) || image->width % 2 == 0;
}

static int take_raw_image(struct cdr_reader *cdr, struct ros_image *image, struct error *error)
{
    uint32_t height = cdr_take_u32(cdr), width = cdr_take_u32(cdr);
    image->encoding = cdr_take_text(cdr);
    image->big_endian = cdr_take_u8(cdr);
    image->row_bytes = cdr_take_u32(cdr);
    image->data = cdr_take_bytes(cdr);
    if (cdr->cursor.overrun)
        return FAIL(error, EBADMSG, "the image message is damaged");
    if (set_size(image, width, height, error) < 0)
        return -EBADMSG;
    const struct ros_raw_encoding *raw = image->raw = find_encoding(image->encoding);
    if (!raw)
        return 0;
    size_t chroma_rows = raw->layout == PLANAR_YUV420   ? (height + 1) / 2
                         : raw->layout == PLANAR_YUV444 ? 2 * height
                                                        : 0;
    if (image->row_bytes < (size_t)width * raw->pixel_bytes ||
        image->data.size < image->row_bytes * (height + chroma_rows))
        return FAIL(error, EBADMSG, "the image has too few bytes for %ux%u pixels", width, height);
    if (!suits_layout(image))
        return FAIL(error, EBADMSG, "an image encoded as '%s' cannot have %ux%u pixels", raw->name, width,
                    height);
    image->content = raw->content;
    image->is_float = raw->layout == FLOATS;
    return 0;
}

/* ROS 1 compresses a Bayer mosaic as it is. ROS 2 makes a grey picture of it first, and says "mono8". */
static void find_compressed_mosaic(struct ros_image *image)
{
    const uint8_t *end = memchr(image->encoding.bytes, ';', image->encoding.size);
    image->raw =
        end ? find_encoding((struct span){image->encoding.bytes, end - image->encoding.bytes}) : NULL;
    if (image->raw && image->raw->layout == MOSAIC && suits_layout(image) &&
        !span_has(image->encoding, "mono"))
        image->content = ROS_COLOUR;
    else
        image->raw = NULL;
}

static int measure_file(struct ros_image *image, struct error *error)
{
    struct image_shape shape;
    if (image_measure(image->data.bytes, image->data.size, &shape, error) < 0)
        return -EBADMSG;
    image->codec = ROS_CODEC_FILE;
    image->width = shape.width;
    image->height = shape.height;
    image->content = shape.format == IMAGE_GREY16 ? ROS_DEPTH
                     : shape.format == IMAGE_RGB8 ? ROS_COLOUR
                                                  : ROS_GREY;
    if (shape.format != IMAGE_RGB8)
        find_compressed_mosaic(image);
    return 0;
}

/* The format reads as "rgb8; jpeg compressed bgr8" or "32FC1; compressedDepth png", or just "jpeg". */
static int take_compressed_image(struct cdr_reader *cdr, struct ros_image *image, struct error *error)
{
    image->encoding = cdr_take_text(cdr);
    struct byte_cursor data = {.left = cdr_take_bytes(cdr)};
    bool is_depth = span_has(image->encoding, "compressedDepth");
    bool is_rvl = is_depth && span_has(image->encoding, "rvl");
    if (is_depth) {
        take_u32(&data);
        uint64_t terms = take_u64(&data);
        memcpy(image->inverse_terms, &terms, sizeof terms);
        image->is_float = span_has(image->encoding, "32FC1");
    }
    uint32_t width = is_rvl ? take_u32(&data) : 0, height = is_rvl ? take_u32(&data) : 0;
    image->data = data.left;
    if (cdr->cursor.overrun || data.overrun)
        return FAIL(error, EBADMSG, "the image message is damaged");
    if (is_rvl) {
        image->codec = ROS_CODEC_RVL;
        image->content = ROS_DEPTH;
        return set_size(image, width, height, error);
    }
    bool is_file = is_depth || span_has(image->encoding, "jp") || span_has(image->encoding, "png");
    return is_file ? measure_file(image, error) : 0;
}

int ros_take_image(struct span message, enum ros_type type, struct ros_image *image, struct error *error)
{
    struct cdr_reader cdr = cdr_open(message);
    *image = (struct ros_image){.origin = ros_take_header(&cdr)};
    return type == ROS_IMAGE ? take_raw_image(&cdr, image, error) : take_compressed_image(&cdr, image, error);
}

static int fail_on_encoding(const struct ros_image *image, const char *wanted, struct error *error)
{
    return FAIL(error, EBADMSG, "an image encoded as '%.*s' is no %s", (int)image->encoding.size,
                image->encoding.bytes, wanted);
}

static int decode_file(const struct ros_image *image, enum image_format format, void *pixels,
                       struct error *error)
{
    struct image_shape shape = {image->width, image->height, format};
    return image_decode(image->data.bytes, image->data.size, shape, pixels, error) < 0 ? -EBADMSG : 0;
}

static inline float take_float(const uint8_t *from, int bytes, bool big_endian)
{
    union {
        uint32_t narrow_bits;
        uint64_t wide_bits;
        float narrow;
        double wide;
    } pixel;
    if (bytes == sizeof pixel.narrow) {
        memcpy(&pixel, from, sizeof pixel.narrow);
        pixel.narrow_bits = big_endian ? __builtin_bswap32(pixel.narrow_bits) : pixel.narrow_bits;
        return pixel.narrow;
    }
    memcpy(&pixel, from, sizeof pixel.wide);
    pixel.wide_bits = big_endian ? __builtin_bswap64(pixel.wide_bits) : pixel.wide_bits;
    return (float)pixel.wide;
}

/* Integers stay in their own units. */
static void convert_depth_row(const struct ros_image *image, const uint8_t *from, float mm_per_unit,
                              uint16_t *depth)
{
    const int width = image->width, bytes = image->raw->pixel_bytes;
    const bool big_endian = image->big_endian;
    if (image->is_float) {
        for (int x = 0; x < width; x++)
            depth[x] = depth_from_mm(take_float(from + x * bytes, bytes, big_endian) * mm_per_unit);
        return;
    }
    memcpy(depth, from, width * sizeof *depth);
    for (int x = 0; big_endian && x < width; x++)
        depth[x] = __builtin_bswap16(depth[x]);
}

int ros_image_depth(const struct ros_image *image, double mm_per_unit, uint16_t *depth_mm,
                    struct error *error)
{
    if (image->content != ROS_DEPTH)
        return fail_on_encoding(image, "depth", error);
    if (mm_per_unit == 0)
        mm_per_unit = image->is_float ? MM_PER_M : 1;
    size_t count = (size_t)image->width * image->height;
    if (image->codec == ROS_CODEC_RVL && !rvl_decode(image->data, depth_mm, count))
        return FAIL(error, EBADMSG, "the RVL depth image is damaged");
    if (image->codec == ROS_CODEC_FILE &&
        depth_png_decode(image->data, image->width, image->height, depth_mm, error) < 0)
        return -EBADMSG;
    for (int y = 0; image->codec == ROS_CODEC_NONE && y < image->height; y++)
        convert_depth_row(image, image->data.bytes + y * image->row_bytes, (float)mm_per_unit,
                          depth_mm + y * image->width);
    if (!image->is_float)
        depth_rescale(depth_mm, count, mm_per_unit);
    const float *terms = image->inverse_terms;
    for (size_t i = 0; image->is_float && image->codec != ROS_CODEC_NONE && i < count; i++)
        if (depth_mm[i] != NO_DEPTH)
            depth_mm[i] = depth_from_mm(terms[0] / ((float)depth_mm[i] - terms[1]) * (float)mm_per_unit);
    return 0;
}

/* `from` may be `rgb`. */
static void reorder_channels(const uint8_t *from, int pixel_bytes, const int places[3], int count,
                             uint8_t *rgb)
{
    const int red_place = places[0], green_place = places[1], blue_place = places[2];
    if (pixel_bytes == IMAGE_RGB8 && red_place == 0) {
        memmove(rgb, from, count * IMAGE_RGB8);
        return;
    }
    for (int x = 0; x < count; x++, from += pixel_bytes, rgb += IMAGE_RGB8) {
        uint8_t red = from[red_place], green = from[green_place], blue = from[blue_place];
        rgb[0] = red;
        rgb[1] = green;
        rgb[2] = blue;
    }
}

static struct yuv_row find_yuv_row(const struct ros_raw_encoding *raw, const uint8_t *samples,
                                   size_t row_bytes, int height, int y)
{
    const uint8_t *luma = samples + y * row_bytes;
    const int *places = raw->places;
    if (raw->layout == PACKED_YUV)
        return (struct yuv_row){luma + places[0], luma + places[1], luma + places[2], 2, 4, 2};
    bool is_halved = raw->layout == PLANAR_YUV420;
    const uint8_t *chroma = samples + (height + (is_halved ? y / 2 : 2 * y)) * row_bytes;
    return (struct yuv_row){luma, chroma + places[1], chroma + places[2], 1, 2, is_halved ? 2 : 1};
}

/* From samples of 8 bits, in the image's layout. */
static void convert_colour(const struct ros_image *image, const uint8_t *samples, size_t row_bytes,
                           uint8_t *rgb)
{
    const struct ros_raw_encoding *raw = image->raw;
    if (raw->layout == MOSAIC) {
        bayer_to_rgb(&(struct bayer_mosaic){samples, image->width, image->height, row_bytes, raw->places[0]},
                     rgb);
        return;
    }
    for (int y = 0; y < image->height; y++, rgb += image->width * IMAGE_RGB8)
        if (raw->layout == CHANNELS)
            reorder_channels(samples + y * row_bytes, raw->pixel_bytes >> raw->is_wide, raw->places,
                             image->width, rgb);
        else
            yuv_row_to_rgb(find_yuv_row(raw, samples, row_bytes, image->height, y), image->width, rgb);
}

/* Samples that are wide or compressed become bytes first. */
static int convert_narrowed(const struct ros_image *image, uint8_t *rgb, struct error *error)
{
    size_t row_bytes = (size_t)image->width * image->raw->pixel_bytes >> image->raw->is_wide;
    uint8_t *samples = NEW(uint8_t, row_bytes * image->height);
    int status = image->codec == ROS_CODEC_FILE ? decode_file(image, IMAGE_GREY8, samples, error) : 0;
    for (int y = 0; image->codec == ROS_CODEC_NONE && y < image->height; y++) {
        const uint8_t *high_bytes = image->data.bytes + y * image->row_bytes + !image->big_endian;
        for (size_t i = 0; i < row_bytes; i++)
            samples[y * row_bytes + i] = high_bytes[2 * i];
    }
    if (status == 0)
        convert_colour(image, samples, row_bytes, rgb);
    free(samples);
    return status;
}

int ros_image_rgb(const struct ros_image *image, uint8_t *rgb, struct error *error)
{
    if (image->content != ROS_COLOUR && image->content != ROS_GREY)
        return fail_on_encoding(image, "colour", error);
    if (image->raw && (image->raw->is_wide || image->codec == ROS_CODEC_FILE))
        return convert_narrowed(image, rgb, error);
    if (image->raw) {
        convert_colour(image, image->data.bytes, image->row_bytes, rgb);
        return 0;
    }
    int status = decode_file(image, IMAGE_RGB8, rgb, error);
    /* ROS compresses with OpenCV, which takes whatever it is given for blue, green and red. */
    if (status == 0 && span_has(image->encoding, "compressed rgb"))
        reorder_channels(rgb, IMAGE_RGB8, (int[]){2, 1, 0}, image->width * image->height, rgb);
    return status;
}
