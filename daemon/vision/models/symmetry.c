#include "vision/models/symmetry.h"

struct pose turn_about(struct vec3 centre, struct vec3 axis_rad)
{
    struct mat3 rotation = mat3_rotation(axis_rad);
    return (struct pose){rotation, vec3_sub(centre, mat3_apply(&rotation, centre))};
}

/* Removes as much of the rotation's twist about one of the object's own axes as the order allows. */
static struct mat3 untwist(struct mat3 rotation, int axis, int order)
{
    double quaternion[4];
    mat3_to_quaternion(rotation, quaternion);
    float twist_rad = 2 * arc_tangent((float)quaternion[axis], (float)quaternion[3]);
    if (order != SYMMETRY_ROUND) {
        float step_rad = 2 * PI_F / (float)order;
        twist_rad = step_rad * roundf(twist_rad / step_rad);
    }
    return mat3_multiply(rotation, mat3_rotation(vec3_scale(MAT3_IDENTITY.row[axis], -twist_rad)));
}

struct mat3 symmetry_canonical(const struct symmetry *symmetry, struct mat3 rotation)
{
    /* A turn about one axis can open a better one about another, so each is tried twice. */
    for (int step = 0; step < 6; step++)
        if (symmetry->order[step % 3] != SYMMETRY_NONE)
            rotation = untwist(rotation, step % 3, symmetry->order[step % 3]);
    return rotation;
}
