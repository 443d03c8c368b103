#include "vision/world/change.h"

/* Both let the noise and blur of a Kinect in the hand pass. */
#define BRIGHTNESS_SLACK 20.0F
#define PLACE_SLACK_RAD 0.012F

enum { PATCH_SAMPLES = 3 }; /* of a square of four: a thing about 3 degrees across */

struct change_map {
    bool changed[CHANGE_ROWS][CHANGE_COLUMNS];
};

static bool has_patch(const struct change_map *map)
{
    for (int row = 1; row < CHANGE_ROWS; row++)
        for (int column = 1; column < CHANGE_COLUMNS; column++) {
            const bool *upper = &map->changed[row - 1][column], *lower = &map->changed[row][column];
            if (upper[-1] + upper[0] + lower[-1] + lower[0] >= PATCH_SAMPLES)
                return true;
        }
    return false;
}

static struct change compare(const struct change_meter *meter, const struct odometry_input *input,
                             struct pose to_camera)
{
    const struct sight_tolerance tolerance = {.along_m = 0.02F, .across_m = 0.015F};
    struct change_map map = {0};
    int compared = 0, changed = 0;
    for (const struct change_sample *sample = meter->samples; sample < meter->samples + meter->count;
         sample++) {
        struct vec3 point = pose_apply(&to_camera, sample->point);
        enum sight sight = sight_point(input->frame, point, &tolerance).sight;
        bool differs = sight == SIGHT_HIDDEN || sight == SIGHT_EMPTY;
        if (sight == SIGHT_PRESENT && input->brightness && meter->has_brightness)
            differs = fabsf(brightness_at(input->brightness, point) - sample->brightness) > sample->slack;
        map.changed[sample->row][sample->column] = differs;
        compared += sight != SIGHT_UNKNOWN;
        changed += differs;
    }
    return (struct change){compared > 0 ? (float)changed / (float)compared : 1, has_patch(&map)};
}

static void take_samples(struct change_meter *meter, const struct odometry_input *input)
{
    const struct camera *camera = &input->frame->camera;
    meter->count = 0;
    meter->has_brightness = input->brightness;
    for (int row = 0; row < CHANGE_ROWS; row++)
        for (int column = 0; column < CHANGE_COLUMNS; column++) {
            int x = (2 * column + 1) * camera->width / (2 * CHANGE_COLUMNS),
                y = (2 * row + 1) * camera->height / (2 * CHANGE_ROWS);
            uint16_t depth_mm = input->frame->depth_mm[(size_t)y * camera->width + x];
            if (depth_mm == NO_DEPTH)
                continue;
            struct change_sample *sample = &meter->samples[meter->count++];
            sample->column = column;
            sample->row = row;
            sample->point = camera_lift(camera, (float)x, (float)y, depth_mm / MM_PER_M);
            if (!input->brightness)
                continue;
            float slope = vec3_length(brightness_gradient(input->brightness, sample->point));
            sample->brightness = brightness_at(input->brightness, sample->point);
            sample->slack = BRIGHTNESS_SLACK + slope * sample->point.z * PLACE_SLACK_RAD;
        }
}

struct change change_measure(struct change_meter *meter, const struct odometry_input *input,
                             struct pose camera_to_world)
{
    struct change change =
        compare(meter, input, pose_compose(pose_invert(camera_to_world), meter->camera_to_world));
    take_samples(meter, input);
    meter->camera_to_world = camera_to_world;
    return change;
}
