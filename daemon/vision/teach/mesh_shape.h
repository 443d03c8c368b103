/* What the views of a mesh tell of it as a whole: its symmetry, the box that shows it, its revolution and its
 * near_symmetries. */
#pragma once

#include "vision/models/model.h"
#include "vision/render/mesh.h"

/* The views' boxes must be the mesh's bounds, along its own axes. They are turned if another frame has more
 * symmetry. */
void mesh_shape_analyse(const struct mesh *mesh, const struct symmetry *declared, struct object_model *model);
