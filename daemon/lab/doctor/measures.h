/* What one frame shows of the sensor that took it. Each call is false where the scene does not tell. */
#pragma once

#include "base/frame.h"

struct plane_noise {
    float share;      /* of the image, that the largest plane covers */
    float distance_m; /* its mean depth */
    float noise_m;    /* root mean square, across the plane */
};

bool measure_plane_noise(const struct frame *frame, struct plane_noise *noise);

/* How far colour edges lie to the right of depth edges, or with `downwards` below them. */
bool measure_misalignment(const struct frame *frame, bool downwards, float *shift_px);
