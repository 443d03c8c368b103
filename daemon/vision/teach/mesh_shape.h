/* What the views of a mesh tell of it as a whole: its symmetry, the box that shows it, its axis of revolution
 * and its near symmetries. */
#pragma once

#include "vision/models/lesson.h"
#include "vision/models/model.h"

/* `centred` is the mesh as it was rendered, about the centre of its bounds. The views' boxes must be those
 * bounds; they are turned and moved onto the axes of symmetry. */
void mesh_shape_analyse(const struct lesson *lesson, const struct mesh *centred, struct object_model *model);

/* The points of a Fibonacci spiral cover a sphere evenly. */
static inline struct vec3 sphere_point(int index, int count)
{
    const float golden_angle_rad = 2.39996323F;
    float height = 1 - (float)(2 * index + 1) / (float)count, across = sqrtf(1 - height * height);
    float turn_rad = golden_angle_rad * (float)index;
    return vec3(across * cosf(turn_rad), across * sinf(turn_rad), height);
}
