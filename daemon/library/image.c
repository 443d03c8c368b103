#include "library/image.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

enum { RGB_BYTES = 3, SAMPLE_STEP_PX = 16, MATRIX_SIDE = 4 };

/* No depth camera measures this near, and hardly any as far in metres. */
#define NEAREST_MM 30

#define RIGID_TOLERANCE 0.01F  /* lets through a rotation that was printed to three decimals */
#define FARTHEST_ORIGIN_M 1e4F /* a float has steps of a millimetre there */

static const ptrdiff_t PIXEL_BYTES[] = {[KINECTD_UINT16] = sizeof(uint16_t),
                                        [KINECTD_FLOAT32] = sizeof(float),
                                        [KINECTD_RGB] = RGB_BYTES,
                                        [KINECTD_BGR] = RGB_BYTES,
                                        [KINECTD_GREY] = 1};

/* An array's part in an image, and the range of formats that it may have. The first is the usual one. */
struct role {
    const char *name, *formats;
    enum kinectd_format first, last;
};

static const struct role DEPTH = {"depth_mm", "UINT16 or FLOAT32", KINECTD_UINT16, KINECTD_FLOAT32};
static const struct role COLOUR = {"rgb", "RGB, BGR or GREY", KINECTD_RGB, KINECTD_GREY};
static const struct role MASK = {"mask", "GREY", KINECTD_GREY, KINECTD_GREY};

/* Fills in the defaults. Pixels may not overlap, which is what a stride in pixels rather than bytes gives. */
static int complete_array(const struct role *role, const struct camera *camera, struct kinectd_array *array,
                          struct error *error)
{
    array->format = array->format ? array->format : role->first;
    if (!array->data)
        return FAIL(error, EINVAL, "%s: its data is NULL", role->name);
    if (array->format < role->first || array->format > role->last)
        return FAIL(error, EINVAL, "%s: its format must be %s", role->name, role->formats);
    array->channel_stride = array->channel_stride ? array->channel_stride : 1;
    double between_channels = fabs((double)array->channel_stride);
    if (between_channels > INT32_MAX)
        return FAIL(error, EINVAL, "%s: its channel_stride is out of range", role->name);
    bool is_planar = PIXEL_BYTES[array->format] == RGB_BYTES && between_channels > 1;
    ptrdiff_t size = is_planar ? 1 : PIXEL_BYTES[array->format];
    array->pixel_stride = array->pixel_stride ? array->pixel_stride : size;
    double across = fabs((double)array->pixel_stride);
    if (across < (double)size || across > INT32_MAX)
        return FAIL(error, EINVAL, "%s: a pixel_stride of %td bytes does not suit a pixel of %td", role->name,
                    array->pixel_stride, size);
    array->stride = array->stride ? array->stride : camera->width * (ptrdiff_t)across;
    double down = fabs((double)array->stride);
    bool by_rows = down >= across * (camera->width - 1) + (double)size;
    bool by_columns = down >= (double)size && across >= down * (camera->height - 1) + (double)size;
    if ((!by_rows && !by_columns) || down > INT32_MAX)
        return FAIL(error, EINVAL, "%s: a stride of %td bytes does not suit a row of %d pixels of %g bytes",
                    role->name, array->stride, camera->width, across);
    return 0;
}

static const uint8_t *row_of(const struct kinectd_array *array, int y)
{
    return (const uint8_t *)array->data + y * array->stride;
}

static inline float depth_value(const uint8_t *pixel, enum kinectd_format format)
{
    uint16_t whole;
    float real;
    if (format == KINECTD_FLOAT32)
        return *(float *)memcpy(&real, pixel, sizeof real);
    return *(uint16_t *)memcpy(&whole, pixel, sizeof whole);
}

/* Metres that are taken for millimetres would look like an empty room. */
static int check_unit(const struct kinectd_array *depth, const struct camera *camera, struct error *error)
{
    int measured = 0, too_near = 0;
    for (int y = 0; y < camera->height; y += SAMPLE_STEP_PX)
        for (int x = 0; x < camera->width; x += SAMPLE_STEP_PX) {
            float value = depth_value(row_of(depth, y) + x * depth->pixel_stride, depth->format);
            measured += value > 0 && isfinite(value);
            too_near += value > 0 && value < NEAREST_MM;
        }
    if (2 * too_near > measured)
        return FAIL(error, EINVAL,
                    "depth_mm: most values are under %d; if they are metres, set depth_scale to 1000",
                    NEAREST_MM);
    return 0;
}

/* Other libraries' depth_scale is metres a step, or steps a metre. Either would leave no depth in range. */
static int check_scale(double scale, enum kinectd_format format, struct error *error)
{
    const double least = 0.01, most = format == KINECTD_UINT16 ? 10 : 1e5;
    if (!(scale >= least && scale <= most))
        return FAIL(error, EINVAL,
                    "depth_scale is millimetres a step, and %g is outside %g to %g for this depth", scale,
                    least, most);
    return 0;
}

static inline void scale_row(const uint8_t *from, ptrdiff_t step, enum kinectd_format format, float scale,
                             int width, uint16_t *restrict to_mm)
{
    for (int x = 0; x < width; x++) {
        float rounded_mm = depth_value(from + x * step, format) * scale + 0.5F;
        bool fits = (rounded_mm >= 0) & (rounded_mm < UINT16_MAX + 1);
        to_mm[x] = (uint16_t)(int)(fits ? rounded_mm : NO_DEPTH);
    }
}

/* The calls with constant steps are compiled to vectors. */
static void copy_depth(struct kinectd_array depth, float scale, struct frame *frame)
{
    int width = frame->camera.width;
    bool is_packed = depth.pixel_stride == PIXEL_BYTES[depth.format];
    for (int y = 0; y < frame->camera.height; y++) {
        uint16_t *to_mm = frame->depth_mm + (size_t)y * width;
        if (!is_packed)
            scale_row(row_of(&depth, y), depth.pixel_stride, depth.format, scale, width, to_mm);
        else if (depth.format == KINECTD_FLOAT32)
            scale_row(row_of(&depth, y), sizeof(float), KINECTD_FLOAT32, scale, width, to_mm);
        else if (scale != 1)
            scale_row(row_of(&depth, y), sizeof(uint16_t), KINECTD_UINT16, scale, width, to_mm);
        else
            memcpy(to_mm, row_of(&depth, y), width * sizeof *to_mm);
    }
}

static void copy_colour(struct kinectd_array colour, struct frame *frame)
{
    int width = frame->camera.width;
    ptrdiff_t green = colour.format == KINECTD_GREY ? 0 : colour.channel_stride;
    ptrdiff_t red = colour.format == KINECTD_BGR ? 2 * green : 0, blue = 2 * green - red;
    for (int y = 0; y < frame->camera.height; y++) {
        const uint8_t *from = row_of(&colour, y);
        uint8_t *to = frame->rgb + (size_t)y * width * RGB_BYTES;
        if (colour.format == KINECTD_RGB && colour.pixel_stride == RGB_BYTES && colour.channel_stride == 1) {
            memcpy(to, from, (size_t)width * RGB_BYTES);
            continue;
        }
        for (int x = 0; x < width; x++, to += RGB_BYTES) {
            const uint8_t *pixel = from + x * colour.pixel_stride;
            to[0] = pixel[red];
            to[1] = pixel[green];
            to[2] = pixel[blue];
        }
    }
    frame->has_colour = true;
    frame->is_grey = colour.format == KINECTD_GREY;
}

static int take_sensor(const struct kinectd_sensor *given, struct sensor *sensor, struct error *error)
{
    const struct {
        const char *name;
        double value, least, most;
    } limits[] = {{"noise_m", given->noise_m, 1e-5, 0.1},
                  {"noise_m_per_m2", given->noise_m_per_m2, 0, 0.1},
                  {"baseline_m", given->baseline_m, 0, 1},
                  {"shadow_side", given->shadow_side, -1, 1},
                  {"blind_share", given->blind_share, 0, 0.4}};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (!(limits[i].value >= limits[i].least && limits[i].value <= limits[i].most))
            return FAIL(error, EINVAL, "sensor: %s is %g; it must be from %g to %g", limits[i].name,
                        limits[i].value, limits[i].least, limits[i].most);
    static const enum shadow_side sides[] = {SHADOW_LEFT, SHADOW_NONE, SHADOW_RIGHT};
    *sensor = (struct sensor){.noise_m = (float)given->noise_m,
                              .noise_m_per_m2 = (float)given->noise_m_per_m2,
                              .baseline_m = (float)given->baseline_m,
                              .shadow_side = sides[given->shadow_side + 1],
                              .blind_share = (float)given->blind_share};
    return 0;
}

static int take_up(const double *up, struct frame *frame, struct error *error)
{
    if (!isnormal(vec3_length(vec3_from_array(up))))
        return FAIL(error, EINVAL, "up: (%g, %g, %g) is no direction", up[0], up[1], up[2]);
    frame_set_up(frame, vec3_from_array(up));
    return 0;
}

static int take_pose(const double matrix[][MATRIX_SIDE], struct frame *frame, struct error *error)
{
    struct pose pose = {.position = vec3((float)matrix[0][3], (float)matrix[1][3], (float)matrix[2][3])};
    const struct vec3 *rows = pose.rotation.row;
    for (int i = 0; i < 3; i++)
        pose.rotation.row[i] = vec3_from_array(matrix[i]);
    bool is_rigid = vec3_length(vec3_from_array(matrix[3])) + fabs(matrix[3][3] - 1) < RIGID_TOLERANCE;
    for (int i = 0; i < 3; i++)
        is_rigid &= fabsf(vec3_length(rows[i]) - 1) < RIGID_TOLERANCE &&
                    vec3_length(vec3_sub(vec3_cross(rows[(i + 1) % 3], rows[(i + 2) % 3]), rows[i])) <
                        RIGID_TOLERANCE;
    if (!is_rigid)
        return FAIL(error, EINVAL, "camera_to_world: it must be a rotation and a position, over 0 0 0 1");
    if (!(vec3_length(pose.position) < FARTHEST_ORIGIN_M))
        return FAIL(error, EINVAL, "camera_to_world: the position must be within %g m of the origin",
                    FARTHEST_ORIGIN_M);
    frame->camera_to_world = pose;
    frame->has_pose = true;
    return 0;
}

static int fill_frame(const struct kinectd_image *image, struct frame *frame, struct error *error)
{
    struct kinectd_array depth = image->depth_mm, colour = image->rgb;
    double scale = image->depth_scale == 0 ? 1 : image->depth_scale;
    if (complete_array(&DEPTH, &frame->camera, &depth, error) < 0 ||
        check_scale(scale, depth.format, error) < 0 ||
        (image->depth_scale == 0 && check_unit(&depth, &frame->camera, error) < 0) ||
        (colour.data && complete_array(&COLOUR, &frame->camera, &colour, error) < 0) ||
        (image->sensor && take_sensor(image->sensor, &frame->sensor, error) < 0) ||
        (image->up && take_up(image->up, frame, error) < 0) ||
        (image->camera_to_world &&
         take_pose((const double(*)[MATRIX_SIDE])image->camera_to_world, frame, error) < 0))
        return -EINVAL;
    copy_depth(depth, (float)scale, frame);
    if (colour.data)
        copy_colour(colour, frame);
    return 0;
}

int image_to_frame(const struct kinectd_image *image, struct frame_pool *pool, struct frame **frame,
                   struct error *error)
{
    const struct kinectd_camera *given = &image->intrinsics;
    struct camera camera = {given->width,     given->height,    (float)given->fx,
                            (float)given->fy, (float)given->cx, (float)given->cy};
    if (min_int(camera.width, camera.height) < 1 || max_int(camera.width, camera.height) > CAMERA_MAX_SIDE_PX)
        return FAIL(error, EINVAL, "intrinsics: depth_mm of %dx%d is outside the limit of 1 to %d a side",
                    camera.width, camera.height, CAMERA_MAX_SIDE_PX);
    int status = camera_check(&camera, error);
    if (status < 0)
        return status;
    *frame = frame_pool_take(pool, &camera);
    if ((status = fill_frame(image, *frame, error)) < 0)
        frame_release(frame);
    return status;
}

int image_copy_mask(struct kinectd_array mask, const struct camera *camera, uint8_t *bytes,
                    struct error *error)
{
    int status = complete_array(&MASK, camera, &mask, error);
    for (int y = 0; y < camera->height && status == 0; y++)
        for (int x = 0; x < camera->width; x++)
            *bytes++ = row_of(&mask, y)[x * mask.pixel_stride] ? UINT8_MAX : 0;
    return status;
}
