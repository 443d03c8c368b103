/* Steadies a pose that is still, and keeps up with one that moves. */
#pragma once

#include "base/geometry.h"

/* The filter for position (metres) or for orientation (radians). */
struct pose_channel {
    struct vec3 velocity; /* per second */
    struct vec3 drift;    /* the recent mean of the prediction's error */
    struct vec3 last_error;
    float noise;    /* the typical length of the error in one measurement */
    float memory_s; /* how far back the estimate rests */
    bool surprised; /* by the last measurement */
};

struct pose_filter {
    int count; /* of measurements, while they are few */
    struct pose pose;
    struct pose_channel shift, turn;
};

struct pose_filter pose_filter_start(struct pose seen);

/* `elapsed_s` is the time since the last measurement. */
struct pose pose_filter_predict(const struct pose_filter *filter, float elapsed_s);
void pose_filter_update(struct pose_filter *filter, struct pose seen, float elapsed_s);
