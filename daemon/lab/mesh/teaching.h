/* Readies a mesh file for teaching, and logs each choice that it makes for the user. */
#pragma once

#include "lab/mesh_file.h"

/* Gives the mesh in metres, without debris, and without colours that are only an exporter's. `units` is mm,
 * cm, m, in or NULL. It forks, as mesh_file_read does. */
int mesh_read_for_teaching(const char *path, const char *units, bool ignores_colour, struct mesh *mesh,
                           struct error *error);
