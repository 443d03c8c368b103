/* Finds the debris that scanners and modellers leave far from an object, which would spoil its size. */
#pragma once

#include "vision/render/mesh.h"

/* Drops such triangles or, of a mesh that has none, such points, and then the vertices that are left unused.
 * Returns how many triangles or points went. */
int mesh_drop_strays(struct mesh *mesh);

/* Drops the vertices that no triangle uses. */
void mesh_drop_unused(struct mesh *mesh);

/* With its colour. */
void mesh_move_vertex(struct mesh *mesh, int from, int to);
