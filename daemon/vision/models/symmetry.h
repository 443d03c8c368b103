/* The rotational symmetry of an object. */
#pragma once

#include "base/geometry.h"

enum { SYMMETRY_NONE = 1, SYMMETRY_ROUND = 0 };

/* Turns that leave a mesh as it was, about each of its own axes through the centre of its bounds:
 * 1 for none, N for every Nth of a turn, 0 for any angle. */
struct symmetry {
    bool declared; /* otherwise it is found from the mesh */
    int order[3];
};

/* An object that was taught from views has no front, so its box is the same when turned end for end. */
static const struct symmetry SYMMETRY_OF_BOX = {.order = {2, 2, 2}};

/* Of the rotations that look the same, the one nearest to no rotation, so that a still object reports a still
 * pose. */
struct mat3 symmetry_canonical(const struct symmetry *symmetry, struct mat3 rotation);

/* A turn about the line through `centre`. */
struct pose turn_about(struct vec3 centre, struct vec3 axis_rad);
