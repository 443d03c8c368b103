/* A view's silhouette. Depth alone lets a face slide in its own plane; the silhouette says where it ends. */
#pragma once

#include "vision/objects/surface.h"

enum { RIM_POINTS = 48 };

struct rim_point {
    struct vec3 point;
    struct vec3 outwards; /* length 1, across the line of sight */
};

/* Only where the object was not hidden by something else. */
struct rim {
    int count;
    struct rim_point points[RIM_POINTS];
};

/* `on_object` has a byte for each cell, and `cells` lists those that have measured depth. Points are in the
 * camera's frame. */
void rim_trace(const struct surface *surface, const uint8_t *on_object, const int *cells, int count,
               struct rim *rim);

/* How far a rim point, in the camera's frame, hangs over the edge of the measured surface; 0 if it does not.
 */
float rim_overhang_m(const struct rgbd_image *image, struct rim_point placed, float gate_m);

static inline struct rim_point rim_place(const struct pose *pose, struct rim_point point)
{
    return (struct rim_point){pose_apply(pose, point.point), mat3_apply(&pose->rotation, point.outwards)};
}
