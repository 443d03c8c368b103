#include "formats/ros/decode.h"

#include "base/clock.h"

enum { COVARIANCE_TERMS = 9 };

static struct span take_frame_id(struct cdr_reader *cdr)
{
    struct span id = cdr_take_text(cdr);
    return id.size > 0 && id.bytes[0] == '/' ? (struct span){id.bytes + 1, id.size - 1} : id;
}

struct ros_origin ros_take_header(struct cdr_reader *cdr)
{
    int64_t seconds = cdr_take_u32(cdr), nanoseconds = cdr_take_u32(cdr);
    return (struct ros_origin){seconds * NS_PER_S + nanoseconds % NS_PER_S, take_frame_id(cdr)};
}

struct ros_origin ros_take_origin(struct span message)
{
    struct cdr_reader cdr = cdr_open(message);
    return ros_take_header(&cdr);
}

/* Terms past the twelfth tilt the sensor, which no depth camera's calibration does. */
static struct lens take_lens(struct cdr_reader *cdr)
{
    struct span model = cdr_take_text(cdr);
    struct lens lens = {.is_fisheye = span_has(model, "equidistant") || span_has(model, "fisheye") ||
                                      span_has(model, "kannala")};
    uint32_t count = cdr_take_u32(cdr), kept = count < LENS_TERMS ? count : LENS_TERMS;
    double terms[LENS_TERMS];
    cdr_take_doubles(cdr, terms, kept);
    cdr_take_doubles(cdr, NULL, count - kept);
    for (uint32_t i = 0; i < kept; i++)
        lens.terms[i] = isfinite((float)terms[i]) ? (float)terms[i] : 0;
    return lens;
}

bool ros_take_camera_info(struct span message, struct ros_calibration *calibration)
{
    struct cdr_reader cdr = cdr_open(message);
    struct ros_origin origin = ros_take_header(&cdr);
    uint32_t height = cdr_take_u32(&cdr), width = cdr_take_u32(&cdr);
    struct lens lens = take_lens(&cdr);
    double k[9], p[12];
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
    *calibration = (struct ros_calibration){origin, raw, p[0] != 0 ? rectified : raw, lens,
                                            columns != (int)width || rows != (int)height};
    return true;
}

bool ros_take_acceleration(struct span message, struct vec3 *acceleration_g)
{
    struct cdr_reader cdr = cdr_open(message);
    ros_take_header(&cdr);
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

void ros_take_transforms(struct span message, ros_transform_handler *handler, void *context)
{
    struct cdr_reader cdr = cdr_open(message);
    for (uint32_t left = cdr_take_u32(&cdr); left > 0 && !cdr.cursor.overrun; left--) {
        struct ros_origin origin = ros_take_header(&cdr);
        struct ros_transform transform = {origin.stamp_ns, origin.frame_id, .child = take_frame_id(&cdr)};
        cdr_take_doubles(&cdr, transform.pose.position, COUNT_OF(transform.pose.position));
        cdr_take_doubles(&cdr, transform.pose.orientation, COUNT_OF(transform.pose.orientation));
        if (!cdr.cursor.overrun)
            handler(context, &transform);
    }
}
