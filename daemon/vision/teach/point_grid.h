/* The outside of a mesh, as the points of all its views, with a quick test for being near it. */
#pragma once

#include "vision/models/model.h"

struct surface_sample {
    struct vec3 point, normal; /* in the frame of the views' box */
    struct tint tint;
};

struct point_grid {
    int count;
    struct surface_sample *points; /* any beginning covers the whole */
    float radius_m, voxel_m, tolerance_m;
    int32_t *first_in_voxel, *next_in_voxel;
};

struct point_grid point_grid_of_model(const struct object_model *model);
void point_grid_clear(struct point_grid *grid);

/* Whether a point lands on the surface when moved. With `by_colour`, on a part of the same colour. */
bool point_grid_keeps(const struct point_grid *grid, int index, const struct pose *motion, bool by_colour);

/* The share of points that do, or 0 as soon as it is known to be under `least`. */
float point_grid_overlap(const struct point_grid *grid, struct pose motion, bool by_colour, float least);
