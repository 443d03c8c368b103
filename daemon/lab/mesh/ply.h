/* Writes PLY files. polygons.h has their reader. */
#pragma once

#include "formats/bytes.h"
#include "vision/render/mesh.h"

/* Appends a mesh that has colours, as a binary PLY in millimetres. */
void ply_encode(const struct mesh *mesh, struct byte_buffer *file);
