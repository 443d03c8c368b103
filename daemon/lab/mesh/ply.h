/* What assimp leaves undone for PLY files. */
#pragma once

#include "formats/bytes.h"
#include "protocol/error.h"
#include "vision/render/mesh.h"

/* Checks that the file holds all that its header promises, and rewrites it in a form that assimp reads
 * rightly. Left alone, assimp makes up the rest of a file that is cut short. */
int ply_tidy(struct byte_buffer *file, struct error *error);

/* Appends a mesh that has colours, as a binary PLY in millimetres. */
void ply_encode(const struct mesh *mesh, struct byte_buffer *file);
