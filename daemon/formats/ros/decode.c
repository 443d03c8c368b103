#include "formats/ros/decode.h"

#include <errno.h>
#include <zstd.h>

#include "base/clock.h"
#include "formats/images/frame_parts.h"
#include "formats/ros/cdr.h"

enum { RATIONAL_TERMS = 8, COVARIANCE_TERMS = 9 };

static const double MOST_OFFSET_M = 1e6, QUATERNION_TOLERANCE = 0.1;

static const struct ros_raw_encoding {
    const char *name;
    enum ros_content content;
    int pixel_bytes;
    int red, green, blue; /* places within a pixel */
} RAW_ENCODINGS[] = {
    {"16UC1", ROS_DEPTH, .pixel_bytes = 2}, {"mono16", ROS_DEPTH, .pixel_bytes = 2},
    {"32FC1", ROS_DEPTH, .pixel_bytes = 4}, {"rgb8", ROS_COLOUR, 3, 0, 1, 2},
    {"bgr8", ROS_COLOUR, 3, 2, 1, 0},       {"rgba8", ROS_COLOUR, 4, 0, 1, 2},
    {"bgra8", ROS_COLOUR, 4, 2, 1, 0},      {"mono8", ROS_GREY, 1, 0, 0, 0},
};

bool ros_channel_is(const struct mcap_channel *channel, enum ros_type type)
{
    return strcmp(channel->encoding, "cdr") == 0 && strcmp(channel->schema.name, ros_schema(type).name) == 0;
}

static struct span take_frame_id(struct cdr_reader *cdr)
{
    struct span id = cdr_take_text(cdr);
    return id.size > 0 && id.bytes[0] == '/' ? (struct span){id.bytes + 1, id.size - 1} : id;
}

static struct ros_origin take_header(struct cdr_reader *cdr)
{
    int64_t seconds = cdr_take_u32(cdr), nanoseconds = cdr_take_u32(cdr);
    return (struct ros_origin){seconds * NS_PER_S + nanoseconds % NS_PER_S, take_frame_id(cdr)};
}

struct ros_origin ros_take_origin(struct span message)
{
    struct cdr_reader cdr = cdr_open(message);
    return take_header(&cdr);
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
    if (width < 1 || height < 1 || width > IMAGE_MAX_SIDE_PX || height > IMAGE_MAX_SIDE_PX)
        return FAIL(error, EBADMSG, "an image of %ux%u pixels is outside the limit of 1 to %d a side", width,
                    height, IMAGE_MAX_SIDE_PX);
    image->width = (int)width;
    image->height = (int)height;
    for (size_t i = 0; i < COUNT_OF(RAW_ENCODINGS); i++)
        if (span_is(image->encoding, RAW_ENCODINGS[i].name))
            image->raw = &RAW_ENCODINGS[i];
    if (!image->raw)
        return 0;
    if (image->row_bytes < (size_t)width * image->raw->pixel_bytes ||
        image->data.size < image->row_bytes * height)
        return FAIL(error, EBADMSG, "the image has too few bytes for %ux%u pixels", width, height);
    image->content = image->raw->content;
    return 0;
}

/* The format reads as "rgb8; jpeg compressed bgr8" or "32FC1; compressedDepth png", or just "jpeg". */
static int take_compressed_image(struct cdr_reader *cdr, struct ros_image *image, struct error *error)
{
    image->encoding = cdr_take_text(cdr);
    struct byte_cursor data = {.left = cdr_take_bytes(cdr)};
    if (span_has(image->encoding, "compressedDepth")) {
        take_u32(&data);
        uint32_t terms[2];
        terms[0] = take_u32(&data);
        terms[1] = take_u32(&data);
        memcpy(image->inverse_terms, terms, sizeof terms);
        image->inverse_depth = span_has(image->encoding, "32FC1");
    }
    image->data = data.left;
    if (cdr->cursor.overrun || data.overrun)
        return FAIL(error, EBADMSG, "the image message is damaged");
    bool is_known = span_has(image->encoding, "jp") || span_has(image->encoding, "png") ||
                    (span_has(image->encoding, "compressedDepth") && !span_has(image->encoding, "rvl"));
    if (!is_known || span_has(image->encoding, "bayer"))
        return 0;
    struct image_shape shape;
    if (image_measure(image->data.bytes, image->data.size, &shape, error) < 0)
        return -EBADMSG;
    image->width = shape.width;
    image->height = shape.height;
    image->content = shape.format == IMAGE_GREY16 ? ROS_DEPTH
                     : shape.format == IMAGE_RGB8 ? ROS_COLOUR
                                                  : ROS_GREY;
    return 0;
}

int ros_take_image(struct span message, enum ros_type type, struct ros_image *image, struct error *error)
{
    struct cdr_reader cdr = cdr_open(message);
    *image = (struct ros_image){.origin = take_header(&cdr)};
    if (take_u32(&(struct byte_cursor){.left = message}) == ZSTD_MAGICNUMBER)
        return FAIL(error, EBADMSG,
                    "its messages are compressed one by one; 'ros2 bag convert' can unpack them");
    return type == ROS_IMAGE ? take_raw_image(&cdr, image, error) : take_compressed_image(&cdr, image, error);
}

static int fail_on_encoding(const struct ros_image *image, const char *wanted, struct error *error)
{
    return FAIL(error, EBADMSG, "an image encoded as '%.*s' is no %s", (int)image->encoding.size,
                image->encoding.bytes, wanted);
}

static int decompress(const struct ros_image *image, enum image_format format, void *pixels,
                      struct error *error)
{
    struct image_shape shape = {image->width, image->height, format};
    return image_decode(image->data.bytes, image->data.size, shape, pixels, error) < 0 ? -EBADMSG : 0;
}

static void convert_depth_row(const struct ros_image *image, const uint8_t *from, uint16_t *depth_mm)
{
    if (image->raw->pixel_bytes == sizeof *depth_mm) {
        memcpy(depth_mm, from, image->width * sizeof *depth_mm);
        for (int x = 0; image->big_endian && x < image->width; x++)
            depth_mm[x] = __builtin_bswap16(depth_mm[x]);
        return;
    }
    for (int x = 0; x < image->width; x++) {
        union {
            uint32_t bits;
            float metres;
        } pixel;
        memcpy(&pixel, from + x * sizeof pixel, sizeof pixel);
        pixel.bits = image->big_endian ? __builtin_bswap32(pixel.bits) : pixel.bits;
        depth_mm[x] = depth_from_mm(pixel.metres * MM_PER_M);
    }
}

int ros_image_depth(const struct ros_image *image, uint16_t *depth_mm, struct error *error)
{
    if (image->content != ROS_DEPTH)
        return fail_on_encoding(image, "depth", error);
    if (image->raw) {
        for (int y = 0; y < image->height; y++)
            convert_depth_row(image, image->data.bytes + y * image->row_bytes, depth_mm + y * image->width);
        return 0;
    }
    int status = decompress(image, IMAGE_GREY16, depth_mm, error);
    const float *terms = image->inverse_terms;
    for (int i = 0; status == 0 && image->inverse_depth && i < image->width * image->height; i++)
        if (depth_mm[i] != NO_DEPTH)
            depth_mm[i] = depth_from_mm(terms[0] / ((float)depth_mm[i] - terms[1]) * MM_PER_M);
    return status;
}

static void convert_colour_row(struct ros_raw_encoding raw, const uint8_t *from, int count, uint8_t *rgb)
{
    if (raw.pixel_bytes == IMAGE_RGB8 && raw.red == 0) {
        memcpy(rgb, from, count * IMAGE_RGB8);
        return;
    }
    for (int x = 0; x < count; x++, from += raw.pixel_bytes, rgb += IMAGE_RGB8) {
        uint8_t red = from[raw.red], green = from[raw.green], blue = from[raw.blue];
        rgb[0] = red;
        rgb[1] = green;
        rgb[2] = blue;
    }
}

int ros_image_rgb(const struct ros_image *image, uint8_t *rgb, struct error *error)
{
    if (image->content != ROS_COLOUR && image->content != ROS_GREY)
        return fail_on_encoding(image, "colour", error);
    if (image->raw) {
        for (int y = 0; y < image->height; y++)
            convert_colour_row(*image->raw, image->data.bytes + y * image->row_bytes, image->width,
                               rgb + y * image->width * IMAGE_RGB8);
        return 0;
    }
    int status = decompress(image, IMAGE_RGB8, rgb, error);
    /* ROS compresses with OpenCV, which takes whatever it is given for blue, green and red. */
    if (status == 0 && span_has(image->encoding, "compressed rgb"))
        convert_colour_row((struct ros_raw_encoding){.pixel_bytes = IMAGE_RGB8, .red = 2, .green = 1}, rgb,
                           image->width * image->height, rgb);
    return status;
}

/* The radial part of the usual lens models, whose terms are k1, k2, p1, p2, k3, k4, k5, k6. */
static float corner_shift(const struct camera *camera, const double terms[RATIONAL_TERMS])
{
    double corner_px = hypot(camera->width, camera->height) / 2, r2 = pow(corner_px / camera->fx, 2);
    double scale = (1 + r2 * (terms[0] + r2 * (terms[1] + r2 * terms[4]))) /
                   (1 + r2 * (terms[5] + r2 * (terms[6] + r2 * terms[7])));
    return (float)(fabs(scale - 1) * corner_px / camera->width);
}

bool ros_take_camera_info(struct span message, struct ros_calibration *calibration)
{
    struct cdr_reader cdr = cdr_open(message);
    struct ros_origin origin = take_header(&cdr);
    uint32_t height = cdr_take_u32(&cdr), width = cdr_take_u32(&cdr);
    cdr_take_text(&cdr); /* the lens model */
    double terms[RATIONAL_TERMS] = {0}, k[9], p[12];
    uint32_t term_count = cdr_take_u32(&cdr);
    cdr_take_doubles(&cdr, term_count <= RATIONAL_TERMS ? terms : NULL, term_count);
    cdr_take_doubles(&cdr, k, COUNT_OF(k));
    cdr_take_doubles(&cdr, NULL, COUNT_OF(k)); /* the turn that rectifies a stereo pair */
    cdr_take_doubles(&cdr, p, COUNT_OF(p));
    cdr_take_u32(&cdr); /* binning, which the image's size shows as well */
    cdr_take_u32(&cdr);
    double left = cdr_take_u32(&cdr), top = cdr_take_u32(&cdr);
    uint32_t region_height = cdr_take_u32(&cdr), region_width = cdr_take_u32(&cdr);
    if (cdr.cursor.overrun)
        return false;
    int columns = (int)(region_width ? region_width : width),
        rows = (int)(region_height ? region_height : height);
    struct camera raw = {columns, rows, k[0], k[4], k[2] - left, k[5] - top};
    struct camera rectified = {columns, rows, p[0], p[5], p[2] - left, p[6] - top};
    *calibration =
        (struct ros_calibration){origin, raw, p[0] != 0 ? rectified : raw, corner_shift(&raw, terms)};
    return true;
}

bool ros_take_acceleration(struct span message, struct vec3 *acceleration_g)
{
    struct cdr_reader cdr = cdr_open(message);
    take_header(&cdr);
    cdr_take_doubles(&cdr, NULL, 4 + COVARIANCE_TERMS); /* orientation */
    cdr_take_doubles(&cdr, NULL, 3 + COVARIANCE_TERMS); /* angular velocity */
    double acceleration[3];
    cdr_take_doubles(&cdr, acceleration, COUNT_OF(acceleration));
    for (size_t axis = 0; axis < COUNT_OF(acceleration); axis++)
        acceleration[axis] /= STANDARD_GRAVITY_M_S2;
    *acceleration_g = vec3_from_array(acceleration);
    return !cdr.cursor.overrun;
}

char *ros_take_string(struct span message)
{
    struct cdr_reader cdr = cdr_open(message);
    struct span text = cdr_take_text(&cdr);
    return cdr.cursor.overrun ? NULL : span_to_text(text);
}

static bool is_rigid_motion(const struct kinectd_pose *pose)
{
    const double *q = pose->orientation, *p = pose->position;
    return fabs(hypot(hypot(q[0], q[1]), hypot(q[2], q[3])) - 1) < QUATERNION_TOLERANCE &&
           hypot(hypot(p[0], p[1]), p[2]) < MOST_OFFSET_M;
}

void ros_take_transforms(struct span message, ros_transform_handler *handler, void *context)
{
    struct cdr_reader cdr = cdr_open(message);
    for (uint32_t left = cdr_take_u32(&cdr); left > 0 && !cdr.cursor.overrun; left--) {
        struct span parent = take_header(&cdr).frame_id, child = take_frame_id(&cdr);
        struct kinectd_pose pose;
        cdr_take_doubles(&cdr, pose.position, COUNT_OF(pose.position));
        cdr_take_doubles(&cdr, pose.orientation, COUNT_OF(pose.orientation));
        if (!cdr.cursor.overrun && is_rigid_motion(&pose))
            handler(context, parent, child, pose_from_message(&pose));
    }
}
