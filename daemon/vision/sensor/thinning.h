/* Depth at a lower resolution, chosen by angle so that every camera gives about the same picture. */
#pragma once

#include <stdlib.h>

#include "base/cpu.h"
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
void thinning_apply(const struct frame *frame, int step, enum cpu_level level, struct thin_depth *thin);

/* The neighbour if it is on the pixel's surface, or else the pixel. */
static inline int along_surface(const uint16_t *depth_mm, int pixel, int offset)
{
    const int step_shift = 3; /* a step of over an eighth of the depth is an edge */
    return abs(depth_mm[pixel + offset] - depth_mm[pixel]) < depth_mm[pixel] >> step_shift ? pixel + offset
                                                                                           : pixel;
}

/* The normal at a pixel that is not on the border, from `points` on the same grid. It has length 1 and, in a
 * right-handed frame, faces the camera. Zero where the pixel lacks neighbours on its surface. */
static inline struct vec3 thin_normal(const struct thin_depth *thin, const struct vec3 *points, int pixel)
{
    const uint16_t *depth_mm = thin->depth_mm;
    int width = thin->camera.width;
    struct vec3 across =
        vec3_sub(points[along_surface(depth_mm, pixel, 1)], points[along_surface(depth_mm, pixel, -1)]);
    struct vec3 down = vec3_sub(points[along_surface(depth_mm, pixel, width)],
                                points[along_surface(depth_mm, pixel, -width)]);
    return vec3_unit(vec3_cross(down, across));
}
