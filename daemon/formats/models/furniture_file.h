/* Furniture models on disk: a model archive of kind "furniture", with one or more classes. */
#pragma once

#include "formats/models/model_archive.h"
#include "vision/furniture/furniture.h"

int furniture_file_read(const char *path, struct furniture_model **model, struct error *error);

/* What a model was trained from. It is kept so that it can be trained again, and is not read back. */
struct furniture_origin {
    int seed, views;
    const struct model_member *meshes;
    int mesh_count;
};

/* Replaces what is at `path`. The network's weights are rounded to 16 bits. */
int furniture_file_write(const char *path, const char *label, const struct furniture_model *model,
                         const struct furniture_origin *origin, struct error *error);
