#include "vision/world/change.h"

/* Both let the noise of a Kinect in the hand pass: see the figures for odometry. */
#define BRIGHTNESS_SLACK 20.0F
#define PLACE_SLACK_RAD 0.012F

static float compare(const struct change_meter *meter, const struct odometry_input *input,
                     struct pose to_camera)
{
    const struct sight_tolerance tolerance = {.along_m = 0.02F, .across_m = 0.015F};
    int compared = 0, changed = 0;
    for (const struct change_sample *sample = meter->samples; sample < meter->samples + meter->count;
         sample++) {
        struct vec3 point = pose_apply(&to_camera, sample->point);
        enum sight sight = sight_point(input->frame, point, &tolerance).sight;
        compared += sight != SIGHT_UNKNOWN;
        if (sight == SIGHT_PRESENT && input->brightness && meter->has_brightness)
            changed += fabsf(brightness_at(input->brightness, point) - sample->brightness) > sample->slack;
        else
            changed += sight == SIGHT_HIDDEN || sight == SIGHT_EMPTY;
    }
    return compared > 0 ? (float)changed / (float)compared : 1;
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
            sample->point = camera_lift(camera, (float)x, (float)y, depth_mm / MM_PER_M);
            if (!input->brightness)
                continue;
            float slope = vec3_length(brightness_gradient(input->brightness, sample->point));
            sample->brightness = brightness_at(input->brightness, sample->point);
            sample->slack = BRIGHTNESS_SLACK + slope * sample->point.z * PLACE_SLACK_RAD;
        }
}

float change_measure(struct change_meter *meter, const struct odometry_input *input,
                     struct pose camera_to_world)
{
    float share = compare(meter, input, pose_compose(pose_invert(camera_to_world), meter->camera_to_world));
    take_samples(meter, input);
    meter->camera_to_world = camera_to_world;
    return share;
}
