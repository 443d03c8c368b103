/* Gives assimp its files, within the size limit and tidied where it would misread them. */
#pragma once

#include <assimp/cimport.h>
#include <assimp/scene.h>

#include "protocol/error.h"

#define MESH_HAS_NO_FACES "it has no faces; a point cloud must be made into a mesh first"

/* `steps` are aiPostProcessSteps. Errors name the path. Release the scene with aiReleaseImport. */
int mesh_input_read(const char *path, unsigned steps, const struct aiScene **scene, struct error *error);
