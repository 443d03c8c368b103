/* Turns what assimp makes of a file into one mesh. */
#pragma once

#include "lab/mesh_file.h"

/* As mesh_file_read_with_unit, but a damaged file may crash the process. */
int mesh_import(const char *path, struct mesh *mesh, float *unit_m, struct error *error);
