/* Finds the rotations that leave a mesh as it was. */
#pragma once

#include "vision/render/mesh.h"
#include "vision/teach/point_grid.h"

/* A mesh need not lie along its own axes, so its principal axes are tried too. */
enum { SYMMETRY_FRAMES = 3 };

/* Each frame's rows are its axes. The first is the mesh's own. */
void symmetry_list_frames(const struct point_grid *grid, struct mat3 frames[SYMMETRY_FRAMES]);

struct found_symmetry {
    struct mat3 axes;      /* rows */
    struct mat3 principal; /* of the surface; rows */
    struct vec3 centroid;  /* of the surface, which lies on every axis of symmetry */
    struct symmetry exact; /* of shape and colour */
    struct symmetry near;  /* of most of the shape */
};

/* The mesh is in the grid's frame. A declared symmetry is about the mesh's own axes. */
struct found_symmetry symmetry_find(const struct mesh *mesh, const struct point_grid *grid, bool has_colour,
                                    const struct symmetry *declared);
