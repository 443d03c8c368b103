/* Steadies a pose that is still, and keeps up with one that moves. */
#pragma once

#include "base/geometry.h"

/* The filter for position (metres) or for orientation (radians). */
struct smoother_channel {
    struct vec3 velocity; /* per second */
    struct vec3 drift;    /* the recent mean of the prediction's error */
    struct vec3 last_error;
    float noise;    /* the typical length of the error in one measurement */
    float memory_s; /* how far back the estimate rests */
};

/* Start from zero. */
struct smoother {
    int count; /* of measurements */
    struct pose pose;
    struct smoother_channel shift, turn;
    int outliers; /* in a row */
};

/* Takes a measurement, made elapsed_s after the last, and returns the smoothed pose. */
struct pose smoother_update(struct smoother *smoother, struct pose seen, float elapsed_s);
