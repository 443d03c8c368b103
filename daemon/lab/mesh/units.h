/* The units that mesh files declare. */
#pragma once

#include <assimp/scene.h>

#include "formats/bytes.h"

/* In metres, or 0 if the file declares none. A COLLADA file's is then set to 1 in `contents`, which must end
 * with a NUL beyond its size, so that assimp leaves the coordinates as they are. */
float unit_take_declared(const char *path, struct byte_buffer *contents);

/* The same for FBX, which only assimp can open. */
float unit_of_scene(const struct aiScene *scene);
