/* What the views of a mesh tell of it as a whole: its symmetry, the box that shows it, its spindle and its
 * twins. */
#pragma once

#include "vision/objects/model.h"

/* The views' boxes must be the mesh's bounds, along its own axes. They are turned if another frame has more
 * symmetry. */
void mesh_shape_study(const struct mesh *mesh, const struct symmetry *declared, struct object_model *model);
