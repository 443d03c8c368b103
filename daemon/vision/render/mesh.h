/* Triangles, in metres. */
#pragma once

#include <stdint.h>

#include "base/geometry.h"

struct mesh {
    int vertex_count, triangle_count;
    struct vec3 *vertices;
    uint8_t (*colours)[3]; /* RGB for each vertex, or NULL */
    uint32_t (*triangles)[3];
};

/* Frees the arrays and zeroes the struct. */
void mesh_clear(struct mesh *mesh);
