/* The poses that look the same as R are R Ra Rb Rc, for the allowed turns about the three axes. Those about
 * two are enumerated, and the best about the third comes from the swing-twist decomposition of the
 * quaternion: twist = 2 atan2(q . axis, w). */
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

/* Whether the turns of one order include all those of another. */
static bool allows(int order, int other)
{
    return order == SYMMETRY_ROUND || (other != SYMMETRY_ROUND && order % other == 0);
}

/* Half turns about two axes make one about the third, and a quarter turn takes one axis onto another. */
void symmetry_close(struct symmetry *symmetry)
{
    int *order = symmetry->order;
    for (int axis = 0; axis < 3; axis++) {
        int a = order[(axis + 1) % 3], b = order[(axis + 2) % 3];
        if (order[axis] == SYMMETRY_NONE && allows(a, 2) && allows(b, 2))
            order[axis] = 2;
    }
    for (int axis = 0; axis < 3; axis++) {
        int *a = &order[(axis + 1) % 3], *b = &order[(axis + 2) % 3];
        if (allows(order[axis], 4) && allows(*a, *b))
            *b = *a;
        else if (allows(order[axis], 4) && allows(*b, *a))
            *a = *b;
    }
}

static struct mat3 turned(struct mat3 rotation, int axis, int step, int order)
{
    float turn_rad = 2 * PI_F * (float)step / (float)order;
    return step == 0 ? rotation
                     : mat3_multiply(rotation, mat3_rotation(vec3_scale(MAT3_IDENTITY.row[axis], turn_rad)));
}

struct mat3 symmetry_canonical(const struct symmetry *symmetry, struct mat3 rotation)
{
    const int *order = symmetry->order;
    int c = 0;
    for (int axis = 1; axis < 3; axis++)
        if (order[c] != SYMMETRY_ROUND && (order[axis] == SYMMETRY_ROUND || order[axis] > order[c]))
            c = axis;
    int a = (c + 1) % 3, b = (c + 2) % 3;
    if (order[c] == SYMMETRY_NONE)
        return rotation;
    if (order[a] == SYMMETRY_ROUND || order[b] == SYMMETRY_ROUND)
        return MAT3_IDENTITY;
    struct mat3 best = rotation;
    float best_trace = -INFINITY;
    for (int i = 0; i < order[a] * order[b]; i++) {
        struct mat3 twin = untwist(
            turned(turned(rotation, a, i % order[a], order[a]), b, i / order[a], order[b]), c, order[c]);
        float trace = twin.row[0].x + twin.row[1].y + twin.row[2].z;
        if (trace > best_trace) {
            best_trace = trace;
            best = twin;
        }
    }
    return best;
}
