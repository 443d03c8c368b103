/* A disparity is the shift of the projected pattern against a reference plane, in quarter pixels.
 * Registration adds to each pixel a cubic field, which the unit stores as fixed-point forward differences,
 * and a shift along the row that depends on the depth. */
#include "formats/folders/disparity.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "protocol/json.h"
#include "vision/sensor/registration.h"

enum { MAX_JSON_BYTES = 1 << 20 };
enum { SUBPIXELS = 256, STEPS_PER_PIXEL = 4, SENSOR_PIXELS_PER_PIXEL = 2, MM_PER_CM = 10 };
enum { OFFSET_BITS = 19, SLOPE_BITS = 21, CURVATURE_BITS = 24, OFFSET_FRACTION_BITS = 17 };

static const double HALF_STEP_PX = 0.375;

struct optics {
    double zero_shift; /* the disparity of the reference plane, in pixels */
    float emitter_cm, colour_cm, reference_cm, pixel_cm;
};

static const struct optics TYPICAL_OPTICS = {200, 7.5F, 2.4F, 120, 0.1042F};

struct disparity_model {
    struct optics optics;
    uint16_t depth_mm[KINECT_DISPARITIES];
    struct registration *registration;
};

/* A value along a line of pixels, with its first, second and third differences. */
struct cubic {
    int64_t value, slope, curvature, jerk;
};

/* One axis of the field, down the first column: its value, and its slope and curvature along the row. */
struct field {
    struct cubic value, slope, curvature;
    int64_t jerk;
};

static void advance(struct cubic *cubic)
{
    cubic->value += cubic->slope >> 6;
    cubic->slope += cubic->curvature >> 8;
    cubic->curvature += cubic->jerk;
}

static struct cubic begin_row(struct field *field)
{
    advance(&field->value);
    advance(&field->slope);
    advance(&field->curvature);
    return (struct cubic){field->value.value, field->slope.slope, field->curvature.curvature, field->jerk};
}

/* Registers are stored as they were read: a signed number in the low bits. */
static int64_t read_register(const cJSON *json, const char *format, char axis, int bits, int *status,
                             struct error *error)
{
    char key[sizeof "dxdxdx_start"];
    snprintf(key, sizeof key, "%s", format);
    *strchr(key, '?') = axis;
    int64_t stored = 0, sign = INT64_C(1) << (bits - 1);
    if (*status == 0)
        *status = json_get_int64(json, key, INT32_MIN, UINT32_MAX, &stored, error);
    return ((stored & (2 * sign - 1)) ^ sign) - sign;
}

static int read_field(const cJSON *json, char axis, struct field *field, struct error *error)
{
    enum { WHOLE_BITS = 32, OFFSET_SCALE = 512, SCALE = 256 };
    int status = 0;
    field->value.value = OFFSET_SCALE * read_register(json, "d?_start", axis, OFFSET_BITS, &status, error);
    field->value.slope = SCALE * read_register(json, "dyd?_start", axis, SLOPE_BITS, &status, error);
    field->value.curvature =
        SCALE * read_register(json, "dydyd?_start", axis, CURVATURE_BITS, &status, error);
    field->value.jerk = read_register(json, "b?", axis, WHOLE_BITS, &status, error);
    field->slope.slope = SCALE * read_register(json, "dxd?_start", axis, SLOPE_BITS, &status, error);
    field->slope.curvature =
        SCALE * read_register(json, "dydxd?_start", axis, CURVATURE_BITS, &status, error);
    field->slope.jerk = read_register(json, "d?", axis, WHOLE_BITS, &status, error);
    field->curvature.curvature =
        SCALE * read_register(json, "dxdxd?_start", axis, CURVATURE_BITS, &status, error);
    field->curvature.jerk = read_register(json, "c?", axis, WHOLE_BITS, &status, error);
    field->jerk = read_register(json, "a?", axis, WHOLE_BITS, &status, error);
    return status;
}

static void tabulate_places(int32_t (*place)[2], struct field across, struct field down)
{
    for (int y = 0; y < KINECT_HEIGHT; y++) {
        struct cubic dx = begin_row(&across), dy = begin_row(&down);
        for (int x = 0; x < KINECT_WIDTH; x++, place++, advance(&dx), advance(&dy)) {
            double to_x = x + 1 + (double)dx.value / (1 << OFFSET_FRACTION_BITS);
            double to_y = y + 1 + (double)dy.value / (1 << OFFSET_FRACTION_BITS);
            bool is_inside = to_x >= 0 && to_y >= 0 && to_x < KINECT_WIDTH && to_y < KINECT_HEIGHT;
            (*place)[0] = is_inside ? (int32_t)(to_x * SUBPIXELS) : 0;
            (*place)[1] = is_inside ? (int32_t)to_y : KINECT_HEIGHT;
        }
    }
}

static void prepare_registration(struct disparity_model *model, struct field across, struct field down,
                                 int start_lines)
{
    const struct optics *optics = &model->optics;
    double baseline_px = optics->colour_cm / ((double)optics->pixel_cm * SENSOR_PIXELS_PER_PIXEL);
    int32_t *shifts = NEW(int32_t, KINECT_FARTHEST_MM),
            (*places)[2] = memory_allocate(KINECT_PIXELS, sizeof *places);
    for (int mm = 1; mm < KINECT_FARTHEST_MM; mm++) {
        double shift_px = baseline_px * (1 - (double)MM_PER_CM * optics->reference_cm / mm) + HALF_STEP_PX;
        shifts[mm] = (int32_t)(SUBPIXELS * fmax(shift_px, -KINECT_WIDTH));
    }
    tabulate_places(places, across, down);
    model->registration =
        registration_create(&(struct registration_tables){model->depth_mm, shifts, places, start_lines});
    free(places);
    free(shifts);
}

static void tabulate_depths(struct disparity_model *model)
{
    const struct optics *optics = &model->optics;
    for (int raw = 0; raw < KINECT_DISPARITIES - 1; raw++) {
        double shift_cm =
            ((double)raw / STEPS_PER_PIXEL - optics->zero_shift - HALF_STEP_PX) * optics->pixel_cm;
        double mm = MM_PER_CM * (shift_cm * optics->reference_cm / (optics->emitter_cm - shift_cm) +
                                 optics->reference_cm);
        model->depth_mm[raw] = mm > 0 && mm < KINECT_FARTHEST_MM ? (uint16_t)mm : NO_DEPTH;
    }
}

static int read_length(const cJSON *json, const char *key, float *length_cm, struct error *error)
{
    const double least_cm = 0.01, most_cm = 1000;
    double value = 0;
    int status = json_get_number(json, key, least_cm, most_cm, &value, error);
    *length_cm = (float)value;
    return status;
}

static int parse_device(const cJSON *root, struct disparity_model *model, struct error *error)
{
    const cJSON *registers, *plane;
    struct optics *optics = &model->optics;
    struct field across = {0}, down = {0};
    if (json_get_number(root, "const_shift", 0, KINECT_DISPARITIES, &optics->zero_shift, error) < 0 ||
        json_get_object(root, "reg_info", &registers, error) < 0 ||
        json_get_object(registers, "zero_plane_info", &plane, error) < 0 ||
        read_length(plane, "dcmos_emitter_distance", &optics->emitter_cm, error) < 0 ||
        read_length(plane, "dcmos_rcmos_distance", &optics->colour_cm, error) < 0 ||
        read_length(plane, "reference_distance", &optics->reference_cm, error) < 0 ||
        read_length(plane, "reference_pixel_size", &optics->pixel_cm, error) < 0 ||
        read_field(registers, 'x', &across, error) < 0 || read_field(registers, 'y', &down, error) < 0)
        return -EINVAL;
    const cJSON *padding = json_member(registers, "pad_info");
    int start_lines = 0;
    if (json_member(padding, "start_lines") &&
        json_get_int(padding, "start_lines", 0, UINT16_MAX, &start_lines, error) < 0)
        return -EINVAL;
    tabulate_depths(model);
    prepare_registration(model, across, down, start_lines);
    return 0;
}

static int read_device(const char *path, struct disparity_model *model, struct error *error)
{
    char *text;
    size_t size;
    int status = file_read(path, MAX_JSON_BYTES, &text, &size, error);
    if (status < 0)
        return status;
    cJSON *root = NULL;
    status = json_parse(text, size, &root, error);
    if (status == 0)
        status = parse_device(root, model, error);
    if (status < 0)
        error_prefix(error, "%s", path);
    cJSON_Delete(root);
    free(text);
    return status;
}

int disparity_model_create(const char *path, struct disparity_model **model, struct error *error)
{
    struct disparity_model *made = NEW(struct disparity_model, 1);
    made->optics = TYPICAL_OPTICS;
    tabulate_depths(made);
    int status = path ? read_device(path, made, error) : 0;
    if (status < 0) {
        disparity_model_destroy(made);
        return status;
    }
    *model = made;
    return 0;
}

void disparity_model_destroy(struct disparity_model *model)
{
    if (model)
        free(model->registration);
    free(model);
}

struct camera disparity_camera(const struct disparity_model *model)
{
    struct camera camera = CAMERA_KINECT;
    camera.fx = camera.fy = model->optics.reference_cm / (model->optics.pixel_cm * SENSOR_PIXELS_PER_PIXEL);
    return camera;
}

static void read_row(const void *raw, int y, uint16_t disparities[KINECT_WIDTH])
{
    memcpy(disparities, (const uint8_t *)raw + y * KINECT_WIDTH * sizeof *disparities,
           KINECT_WIDTH * sizeof *disparities);
    for (int x = 0; x < KINECT_WIDTH; x++)
        disparities[x] = min_int(disparities[x], KINECT_DISPARITIES - 1);
}

void disparity_to_depth(const struct disparity_model *model, const void *raw, uint16_t *depth_mm)
{
    for (int y = 0; y < KINECT_HEIGHT; y++, depth_mm += KINECT_WIDTH) {
        read_row(raw, y, depth_mm);
        for (int x = 0; x < KINECT_WIDTH; x++)
            depth_mm[x] = model->depth_mm[depth_mm[x]];
    }
}

void disparity_to_registered_depth(const struct disparity_model *model, const void *raw, uint16_t *depth_mm)
{
    memset(depth_mm, NO_DEPTH, KINECT_PIXELS * sizeof *depth_mm);
    for (int y = 0; y < KINECT_HEIGHT; y++) {
        uint16_t disparities[KINECT_WIDTH];
        read_row(raw, y, disparities);
        registration_add_row(model->registration, y, disparities, depth_mm);
    }
}
