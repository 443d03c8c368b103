#include "vision/render/shapes.h"

#include <string.h>

/* Adds a grid of rows by columns vertices, two triangles to a square, and returns its first vertex. */
static int add_grid(struct mesh *mesh, int rows, int columns)
{
    int first = mesh->vertex_count, triangle = mesh->triangle_count;
    if (!mesh->colours)
        mesh_paint(mesh, MESH_PLAIN_GREY * 0x010101);
    mesh_grow(mesh, rows * columns, 2 * (rows - 1) * (columns - 1));
    for (int row = 0; row + 1 < rows; row++)
        for (int column = 0; column + 1 < columns; column++, triangle += 2) {
            uint32_t here = first + row * columns + column, above = here + columns;
            uint32_t square[2][3] = {{here, here + 1, above + 1}, {here, above + 1, above}};
            memcpy(mesh->triangles + triangle, square, sizeof square);
        }
    return first;
}

static void set_vertex(struct mesh *mesh, int vertex, struct vec3 point, uint32_t colour)
{
    mesh->vertices[vertex] = point;
    mesh_paint_vertex(mesh, vertex, colour);
}

void shape_add_panel(struct mesh *mesh, struct vec3 corner, struct vec3 u, struct vec3 v, uint32_t colour)
{
    int first = add_grid(mesh, 2, 2);
    set_vertex(mesh, first, corner, colour);
    set_vertex(mesh, first + 1, vec3_add(corner, u), colour);
    set_vertex(mesh, first + 2, vec3_add(corner, v), colour);
    set_vertex(mesh, first + 3, vec3_add(corner, vec3_add(u, v)), colour);
}

void shape_add_box(struct mesh *mesh, struct pose pose, struct vec3 size_m, uint32_t colour)
{
    struct mat3 axes = mat3_transpose(pose.rotation);
    struct vec3 sides[] = {vec3_scale(axes.row[0], size_m.x), vec3_scale(axes.row[1], size_m.y),
                           vec3_scale(axes.row[2], size_m.z)};
    struct vec3 low = pose_apply(&pose, vec3_scale(size_m, -0.5F));
    for (int axis = 0; axis < 3; axis++) {
        struct vec3 u = sides[(axis + 1) % 3], v = sides[(axis + 2) % 3];
        shape_add_panel(mesh, low, v, u, colour);
        shape_add_panel(mesh, vec3_add(low, sides[axis]), u, v, colour);
    }
}

void shape_add_cylinder(struct mesh *mesh, struct vec3 from, struct vec3 to, float radius_m, int sides,
                        uint32_t colour)
{
    struct vec3 axis = vec3_sub(to, from);
    float length_m = vec3_length(axis);
    struct lathe_ring rings[] = {
        {0, 0, colour}, {radius_m, 0, colour}, {radius_m, length_m, colour}, {0, length_m, colour}};
    shape_add_lathe(mesh, (struct pose){mat3_rotation_between(vec3(0, 0, 1), vec3_unit(axis)), from}, rings,
                    4, sides);
}

void shape_add_lathe(struct mesh *mesh, struct pose pose, const struct lathe_ring *rings, int ring_count,
                     int sides)
{
    int first = add_grid(mesh, ring_count, sides + 1);
    for (int side = 0; side <= sides; side++) {
        float angle_rad = 2 * PI_F * (side % sides) / sides, x = cosf(angle_rad), y = sinf(angle_rad);
        for (int i = 0; i < ring_count; i++) {
            struct vec3 point = vec3(rings[i].radius_m * x, rings[i].radius_m * y, rings[i].height_m);
            set_vertex(mesh, first + i * (sides + 1) + side, pose_apply(&pose, point), rings[i].colour);
        }
    }
}

struct pose pose_upright(struct vec3 position, float yaw_rad)
{
    return (struct pose){mat3_rotation(vec3(0, 0, yaw_rad)), position};
}
