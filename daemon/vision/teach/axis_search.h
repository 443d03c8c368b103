/* Finds the axis about which most of a mesh is round. */
#pragma once

#include "vision/teach/point_grid.h"

/* Tries the axes of these frames. */
void revolution_find(const struct point_grid *grid, const struct mat3 *frames, int frame_count,
                     bool has_colour, struct revolution *revolution);
