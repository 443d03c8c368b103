/* Gives assimp its files, within the size limit and tidied where it would misread them. */
#pragma once

#include <assimp/cimport.h>
#include <assimp/scene.h>

#include "lab/mesh/polygons.h"
#include "lab/mesh_file.h"

/* A file is a scene or, if it holds points alone, may be a cloud. */
struct mesh_input {
    const struct aiScene *scene;
    struct polygons cloud;
    float unit_m; /* that the file declares, or 0. Coordinates are left in it. */
};

/* `steps` are aiPostProcessSteps. Errors name the path. Clear the input even after a failure. */
int mesh_input_read(const char *path, unsigned steps, struct mesh_input *input, struct error *error);
void mesh_input_clear(struct mesh_input *input);

/* The path of a file that a mesh names, or else where it was first sought. Release with free(). */
char *mesh_input_find(const char *mesh_path, const char *name);
