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

/* The grey of a mesh that has no colours, where it must have some. */
enum { MESH_PLAIN_GREY = 200 };

struct bounds {
    struct vec3 low, high;
};

static inline struct vec3 bounds_centre(struct bounds bounds)
{
    return vec3_scale(vec3_add(bounds.low, bounds.high), 0.5F);
}

static inline struct vec3 bounds_size(struct bounds bounds)
{
    return vec3_sub(bounds.high, bounds.low);
}

/* The mesh must have a vertex. */
struct bounds mesh_bounds(const struct mesh *mesh);

/* Makes room for more vertices and triangles, which the caller then sets. Colours grow if there are any. */
void mesh_grow(struct mesh *mesh, int vertex_count, int triangle_count);

/* Colours are 0xRRGGBB. Painting one vertex needs a mesh that has colours. */
void mesh_paint(struct mesh *mesh, uint32_t colour);
void mesh_paint_vertex(struct mesh *mesh, int vertex, uint32_t colour);

/* The pose's matrix may also scale or mirror. */
void mesh_transform(struct mesh *mesh, struct pose pose);
void mesh_scale(struct mesh *mesh, struct vec3 factors);

/* Adds a moved copy of `part`. A zeroed mesh is an empty one. */
void mesh_append(struct mesh *mesh, const struct mesh *part, struct pose pose);

/* A new mesh with one vertex for each cube of side cell_m that holds any. Triangles that collapse or repeat
 * are dropped, so a mesh within one cell gives none. */
struct mesh mesh_decimate(const struct mesh *mesh, float cell_m);
