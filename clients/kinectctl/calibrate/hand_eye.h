/* Where a camera is on a robot, from an arm's poses and the poses in which the camera then saw one object. */
#pragma once

#include "clients/kinectctl/calibrate/rigid.h"
#include "protocol/error.h"

enum { HAND_EYE_LEAST_SAMPLES = 6, HAND_EYE_MOST_SAMPLES = 200 };

/* A fixed camera watches an object that the arm holds; one on the wrist, an object that stands still. */
enum placement { PLACEMENT_FIXED, PLACEMENT_WRIST, PLACEMENT_COUNT };

struct sample {
    struct rigid arm;    /* takes the tool's frame to the base's */
    struct rigid object; /* takes the frame of its box to the optical frame */
    int symmetry[3];
};

/* In metres for positions, and radians for orientations. */
enum aspect { ASPECT_POSITION, ASPECT_ORIENTATION, ASPECT_COUNT };

struct hand_eye {
    struct rigid camera; /* takes the optical frame to the base's or, on the wrist, to the tool's */
    struct rigid object; /* takes its box's frame to the tool's or, with a wrist camera, to the base's */

    double residual[ASPECT_COUNT];    /* root mean square, without the outliers */
    double uncertainty[ASPECT_COUNT]; /* of `camera`: the root of its three variances' sum */
    double errors[HAND_EYE_MOST_SAMPLES][ASPECT_COUNT];
    bool is_outlier[HAND_EYE_MOST_SAMPLES][ASPECT_COUNT];
};

/* -EINVAL if no mount fits the samples, and -ERANGE if they do not determine one. */
int hand_eye_solve(const struct sample *samples, int count, enum placement placement, struct hand_eye *fit,
                   struct error *error);
