/* Finds the turns that leave a mesh as it was, and picks one pose among those that they make alike. */
#pragma once

#include "vision/objects/teach/skin.h"

/* An object that was taught from views has no front, so its box is the same when turned end for end. */
static const struct symmetry SYMMETRY_OF_BOX = {.order = {2, 2, 2}};

/* A mesh need not lie along its own axes, so its principal axes are tried too. */
enum { SYMMETRY_FRAMES = 3 };

/* Each frame's rows are its axes. The first is the mesh's own. */
void symmetry_list_frames(const struct skin *skin, struct mat3 frames[SYMMETRY_FRAMES]);

/* About the axes of `box`, which is in the skin's frame. By shape and, with `by_colour`, colour. */
struct symmetry symmetry_find(const struct skin *skin, const struct pose *box, bool by_colour);

/* How many turns it allows, with a round axis counted as many. */
int symmetry_richness(const struct symmetry *symmetry);

/* Of the rotations that look the same, the one nearest to no rotation, so that a still object reports a still
 * pose. */
struct mat3 symmetry_settle(const struct symmetry *symmetry, struct mat3 rotation);

/* A turn about the line through `centre`. */
struct pose turn_about(struct vec3 centre, struct vec3 axis_rad);
