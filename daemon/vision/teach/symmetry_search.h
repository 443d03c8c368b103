/* Finds the turns that leave a mesh as it was. */
#pragma once

#include "vision/teach/point_grid.h"

/* A mesh need not lie along its own axes, so its principal axes are tried too. */
enum { SYMMETRY_FRAMES = 3 };

/* Each frame's rows are its axes. The first is the mesh's own. */
void symmetry_list_frames(const struct point_grid *grid, struct mat3 frames[SYMMETRY_FRAMES]);

/* About the axes of `box`, which is in the grid's frame. By shape and, with `by_colour`, colour. */
struct symmetry symmetry_find(const struct point_grid *grid, const struct pose *box, bool by_colour);

/* How many turns it allows, with a round axis counted as many. */
int symmetry_richness(const struct symmetry *symmetry);
