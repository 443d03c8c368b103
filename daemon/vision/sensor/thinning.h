/* Depth at a lower resolution, chosen by angle so that every camera gives about the same picture. */
#pragma once

#include "base/frame.h"

struct thin_depth {
    struct camera camera;
    uint16_t *depth_mm;
};

/* Pixels of `camera` to a side of one thin pixel: for about `focal_px`, and at most `most_pixels`. */
int thinning_step(const struct camera *camera, float focal_px, int most_pixels);

struct camera thinning_camera(const struct camera *camera, int step);

/* Each pixel is the mean of the measured pixels of its block that lie on one surface: the centre's if that
 * was measured. `thin->depth_mm` must hold a pixel for each whole block. */
void thinning_apply(const struct frame *frame, int step, struct thin_depth *thin);

/* The normal at a pixel that is not on the border, from `points` on the same grid. It has length 1 and, in a
 * right-handed frame, faces the camera. Zero where the pixel lacks neighbours on its surface. */
struct vec3 thin_normal(const struct thin_depth *thin, const struct vec3 *points, int pixel);
