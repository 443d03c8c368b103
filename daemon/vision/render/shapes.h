/* Simple solids, added to a mesh. Colours are 0xRRGGBB, and z is each shape's axis. */
#pragma once

#include "vision/render/mesh.h"

/* A point on the outline of a turned shape. Give a point twice for a sharp change of colour. */
struct lathe_ring {
    float radius_m, height_m;
    uint32_t colour;
};

/* The parallelogram at `corner` with sides u and v. */
void shape_add_panel(struct mesh *mesh, struct vec3 corner, struct vec3 u, struct vec3 v, uint32_t colour);

/* Centred on the pose's origin. */
void shape_add_box(struct mesh *mesh, struct pose pose, struct vec3 size_m, uint32_t colour);

/* Closed at both ends. */
void shape_add_cylinder(struct mesh *mesh, struct vec3 from, struct vec3 to, float radius_m, int sides,
                        uint32_t colour);

/* The outline, turned about the pose's z axis. A ring of radius 0 closes an end. */
void shape_add_lathe(struct mesh *mesh, struct pose pose, const struct lathe_ring *rings, int ring_count,
                     int sides);

/* Standing at `position`, turned about z. */
struct pose pose_upright(struct vec3 position, float yaw_rad);
