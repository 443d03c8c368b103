/* Meshes from files, most of them through assimp. docs/meshes.md lists the formats. */
#pragma once

#include "protocol/error.h"
#include "vision/render/mesh.h"

enum {
    MESH_FILE_MAX_MB = 512,
    MESH_FILE_MAX_TRIANGLES = 10 * 1000 * 1000,
    MESH_FILE_MAX_MEMORY_MB = 6144, /* to read one */
    MESH_FILE_MAX_SECONDS = 120,    /* of CPU time */
};

/* Whether the name ends as that of a file that can be read. */
bool mesh_file_is_named(const char *path);

/* Every triangle in the file, with node transforms applied, in the file's own units and axes. Points
 * alone are made into a surface. Vertex, material and texture colours become vertex colours; `colours` is
 * NULL if it has none. The mesh has at least one triangle, and finite coordinates. Release it with
 * mesh_clear. It forks, so call it while no other thread is at work. */
int mesh_file_read(const char *path, struct mesh *mesh, struct error *error);

/* Also gives the unit that the file declares, or 0. */
int mesh_file_read_with_unit(const char *path, struct mesh *mesh, float *unit_m, struct error *error);
