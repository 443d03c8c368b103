/* Finds the turns that leave a mesh as it was, and picks one pose among those that they make alike. */
#pragma once

#include "vision/objects/lesson.h"

/* By shape and, if the mesh has any, colour. */
struct symmetry symmetry_find(const struct mesh *mesh);

/* Of the rotations that look the same, the one nearest to no rotation, so that a still object reports a still
 * pose. */
struct mat3 symmetry_settle(const struct symmetry *symmetry, struct mat3 rotation);
