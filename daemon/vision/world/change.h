/* How much of the scene has changed from one frame to the next, apart from the camera's own motion. */
#pragma once

#include "vision/world/odometry.h"

enum { CHANGE_COLUMNS = 40, CHANGE_ROWS = 30 };

/* Start from zero. */
struct change_meter {
    struct pose camera_to_world;
    bool has_brightness;
    int count;
    struct change_sample {
        struct vec3 point;
        float brightness, slack; /* the difference that a small error of place would explain */
    } samples[CHANGE_COLUMNS * CHANGE_ROWS];
};

/* The share of the last call's frame, from 0 to 1, that is different in this one. */
float change_measure(struct change_meter *meter, const struct odometry_input *input,
                     struct pose camera_to_world);
