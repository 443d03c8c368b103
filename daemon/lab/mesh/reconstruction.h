/* Makes a surface of a scan that is points alone. */
#pragma once

#include "protocol/error.h"
#include "vision/render/mesh.h"

/* Replaces the finite points of a mesh that has no triangles. Triangles face either way. */
int mesh_reconstruct(struct mesh *mesh, struct error *error);
