/* The images that a mesh's materials name. */
#pragma once

#include <assimp/scene.h>

#include "protocol/image_codec.h"

enum { TEXTURE_MAX_SIDE_PX = 16384 };

/* Release `texels` with free(). */
struct texture {
    struct image_shape shape;
    uint8_t *texels; /* RGB, from the top row down */
};

/* From within the scene, or from a file near `mesh_path`. One past IMAGE_MAX_SIDE_PX is shrunk. */
int texture_load(const struct aiScene *scene, const char *mesh_path, const char *name,
                 struct texture *texture, struct error *error);
