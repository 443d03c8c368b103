/* The rotational symmetry of an object. */
#pragma once

#include "base/geometry.h"

enum { SYMMETRY_NONE = 1, SYMMETRY_ROUND = 0 };

/* Turns that leave a mesh as it was, about each axis of its box:
 * 1 for none, N for every Nth of a turn, 0 for any angle. */
struct symmetry {
    bool declared; /* otherwise it is found from the mesh */
    int order[3];
};

/* An object that was taught from views has no front, so its box is the same when turned end for end. */
static const struct symmetry SYMMETRY_OF_BOX = {.order = {2, 2, 2}};

static inline bool symmetry_is_round(const struct symmetry *symmetry)
{
    return symmetry->order[0] == SYMMETRY_ROUND || symmetry->order[1] == SYMMETRY_ROUND ||
           symmetry->order[2] == SYMMETRY_ROUND;
}

/* Adds the turns that two axes imply about the third. */
void symmetry_close(struct symmetry *symmetry);

/* Of the rotations that look the same, the one nearest to no rotation, so that a still object reports a still
 * pose. */
struct mat3 symmetry_canonical(const struct symmetry *symmetry, struct mat3 rotation);

/* A turn about the line through `centre`. */
struct pose turn_about(struct vec3 centre, struct vec3 axis_rad);
