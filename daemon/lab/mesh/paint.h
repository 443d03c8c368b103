/* Turns a scene's vertex colours, materials and textures into the vertex colours of one mesh. */
#pragma once

#include <assimp/scene.h>

#include "vision/render/mesh.h"

struct mesh_painter;

/* `path` is the scene's file, beside which textures are sought. Both must outlive the painter. */
struct mesh_painter *mesh_painter_create(const struct aiScene *scene, const char *path);
void mesh_painter_destroy(struct mesh_painter *painter);

/* Says where the mesh's next vertex came from. */
void mesh_painter_note(struct mesh_painter *painter, const struct aiMesh *part, unsigned vertex);

/* Splits textured triangles until vertices can carry their pattern, and sets the colours. A texture that
 * cannot be read is logged and left out. */
void mesh_painter_paint(struct mesh_painter *painter, struct mesh *mesh);

enum { COLOUR_TOLERANCE = 8 }; /* between values that still count as the same: JPEG's noise */

/* The mesh must have colours. */
bool mesh_has_one_colour(const struct mesh *mesh);
