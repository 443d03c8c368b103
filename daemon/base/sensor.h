/* What vision needs to know of a depth sensor, besides its intrinsics. */
#pragma once

#include "base/numbers.h"

enum shadow_side { SHADOW_NONE, SHADOW_LEFT, SHADOW_RIGHT };

struct sensor {
    /* The depth error at a distance z is noise_m + noise_m_per_m2 * z^2. */
    float noise_m, noise_m_per_m2;
    float baseline_m;             /* from the projector to the camera; 0 for time of flight */
    enum shadow_side shadow_side; /* of an object in the image, where the projector's shadow falls */
    float blind_share;            /* of the image's width, at each side, that never has depth */
};

/* A Kinect v1. Its error grows with the square of depth (Khoshelham and Elberink, "Accuracy and resolution of
 * Kinect depth data", 2012); these terms also cover the bending of planes and the steps of disparity. */
#define SENSOR_KINECT ((struct sensor){0.0018F, 0.0012F, 0.075F, SHADOW_LEFT, 0.016F})

static inline float sensor_noise_m(const struct sensor *sensor, float depth_m)
{
    return sensor->noise_m + sensor->noise_m_per_m2 * square(depth_m);
}
