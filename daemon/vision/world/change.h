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
        uint8_t column, row;
        float brightness, slack; /* the difference that a small error of place would explain */
    } samples[CHANGE_COLUMNS * CHANGE_ROWS];
};

struct change {
    float share;    /* of the picture, from 0 to 1 */
    bool has_patch; /* some of it lies together, as a thing does and noise does not */
};

/* Between the last call's frame and this one. */
struct change change_measure(struct change_meter *meter, const struct odometry_input *input,
                             struct pose camera_to_world);
