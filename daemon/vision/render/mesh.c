#include "vision/render/mesh.h"

#include <string.h>

#include "base/memory.h"

void mesh_clear(struct mesh *mesh)
{
    free(mesh->vertices);
    free(mesh->colours);
    free(mesh->triangles);
    *mesh = (struct mesh){0};
}

struct bounds mesh_bounds(const struct mesh *mesh)
{
    struct bounds bounds = {mesh->vertices[0], mesh->vertices[0]};
    for (int i = 1; i < mesh->vertex_count; i++) {
        bounds.low = vec3_min(bounds.low, mesh->vertices[i]);
        bounds.high = vec3_max(bounds.high, mesh->vertices[i]);
    }
    return bounds;
}

void mesh_grow(struct mesh *mesh, int vertex_count, int triangle_count)
{
    mesh->vertex_count += vertex_count;
    mesh->triangle_count += triangle_count;
    RESIZE(mesh->vertices, mesh->vertex_count);
    RESIZE(mesh->triangles, mesh->triangle_count);
    if (mesh->colours)
        RESIZE(mesh->colours, mesh->vertex_count);
}

void mesh_paint_vertex(struct mesh *mesh, int vertex, uint32_t colour)
{
    memcpy(mesh->colours[vertex], (uint8_t[]){colour >> 16, colour >> 8, colour}, sizeof *mesh->colours);
}

void mesh_paint(struct mesh *mesh, uint32_t colour)
{
    RESIZE(mesh->colours, mesh->vertex_count);
    for (int i = 0; i < mesh->vertex_count; i++)
        mesh_paint_vertex(mesh, i, colour);
}

void mesh_transform(struct mesh *mesh, struct pose pose)
{
    for (int i = 0; i < mesh->vertex_count; i++)
        mesh->vertices[i] = pose_apply(&pose, mesh->vertices[i]);
}

void mesh_scale(struct mesh *mesh, struct vec3 factors)
{
    mesh_transform(mesh,
                   (struct pose){.rotation = {{{factors.x, 0, 0}, {0, factors.y, 0}, {0, 0, factors.z}}}});
}

void mesh_append(struct mesh *mesh, const struct mesh *part, struct pose pose)
{
    int first_vertex = mesh->vertex_count, first_triangle = mesh->triangle_count;
    if (part->colours && !mesh->colours)
        mesh_paint(mesh, MESH_PLAIN_GREY * 0x010101);
    mesh_grow(mesh, part->vertex_count, part->triangle_count);

    for (int i = 0; i < part->vertex_count; i++)
        mesh->vertices[first_vertex + i] = pose_apply(&pose, part->vertices[i]);
    for (int i = 0; i < part->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            mesh->triangles[first_triangle + i][corner] = part->triangles[i][corner] + first_vertex;
    if (!mesh->colours)
        return;
    if (part->colours)
        memcpy(mesh->colours + first_vertex, part->colours, part->vertex_count * sizeof *mesh->colours);
    else
        memset(mesh->colours + first_vertex, MESH_PLAIN_GREY, part->vertex_count * sizeof *mesh->colours);
}
