/* Tight, turned boxes round pieces of surface. */
#pragma once

#include "vision/sensor/surface.h"

struct box {
    struct pose pose; /* from the box's own frame, whose origin is its centre */
    float size_m[3];
};

/* The box with its z axis along `axis` that has the least footprint. There must be a point. */
struct box box_fit(const struct vec3 *points, int count, struct vec3 axis);

/* An axis for box_fit: the commonest normal, which is a face of a box and lies across a cylinder. */
struct vec3 box_face_normal(const struct surface *surface, const int *cells, int count);

/* The same box, with its longest side along x and its shortest along z. */
struct box box_rank_sides(struct box box);

/* Grows each side to the length of the same rank, on the face that a camera at the origin cannot see. */
struct box box_complete(struct box box, const float ranked_size_m[3]);

/* `to_box` is the inverse of the box's pose. */
static inline bool box_holds(const struct box *box, const struct pose *to_box, struct vec3 point,
                             float margin_m)
{
    struct vec3 inside = pose_apply(to_box, point);
    return (fabsf(inside.x) <= box->size_m[0] / 2 + margin_m) &
           (fabsf(inside.y) <= box->size_m[1] / 2 + margin_m) &
           (fabsf(inside.z) <= box->size_m[2] / 2 + margin_m);
}

/* Of its lowest corner. */
static inline float box_height_m(const struct box *box, const struct plane *plane)
{
    struct mat3 axes = mat3_transpose(box->pose.rotation);
    float height_m = plane_height_m(plane, box->pose.position);
    for (int side = 0; side < 3; side++)
        height_m -= fabsf(vec3_dot(axes.row[side], plane->normal)) * box->size_m[side] / 2;
    return height_m;
}
