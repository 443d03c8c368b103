#include "vision/objects/teach/symmetry.h"

#include "base/algebra.h"

enum { MOST_ORDER = 8, ROUND_RICHNESS = 100 };
static const float LEAST_KEPT = 0.985F;
static const float ODD_TURN_RAD = 1; /* no whole part of a turn, so only a round object survives it */
static const struct vec3 AXES[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

struct pose turn_about(struct vec3 centre, struct vec3 axis_rad)
{
    struct mat3 rotation = mat3_rotation(axis_rad);
    return (struct pose){rotation, vec3_sub(centre, mat3_apply(&rotation, centre))};
}

void symmetry_list_frames(const struct skin *skin, struct mat3 frames[SYMMETRY_FRAMES])
{
    struct moments points = {0}, normals = {0};
    for (int i = 0; i < skin->count; i++) {
        moments_add(&points, skin->points[i].point);
        moments_add(&normals, skin->points[i].normal);
    }
    frames[0] = MAT3_IDENTITY;
    frames[1] = moments_axes(&points).axes;
    frames[2] = moments_axes(&normals).axes;
}

static int find_order(const struct skin *skin, struct vec3 centre, struct vec3 axis, bool by_colour)
{
    if (skin_kept_share(skin, turn_about(centre, vec3_scale(axis, ODD_TURN_RAD)), by_colour) > LEAST_KEPT &&
        skin_kept_share(skin, turn_about(centre, vec3_scale(axis, 2 * ODD_TURN_RAD)), by_colour) > LEAST_KEPT)
        return SYMMETRY_ROUND;
    for (int order = MOST_ORDER; order > SYMMETRY_NONE; order--) {
        int turn = 1;
        while (2 * turn <= order &&
               skin_kept_share(skin,
                               turn_about(centre, vec3_scale(axis, 2 * PI_F * (float)turn / (float)order)),
                               by_colour) > LEAST_KEPT)
            turn++;
        if (2 * turn > order)
            return order;
    }
    return SYMMETRY_NONE;
}

struct symmetry symmetry_find(const struct skin *skin, const struct pose *box, bool by_colour)
{
    struct symmetry symmetry = {0};
    for (int axis = 0; axis < 3; axis++)
        symmetry.order[axis] =
            find_order(skin, box->position, mat3_apply(&box->rotation, AXES[axis]), by_colour);
    return symmetry;
}

int symmetry_richness(const struct symmetry *symmetry)
{
    int richness = 0;
    for (int axis = 0; axis < 3; axis++)
        richness += symmetry->order[axis] == SYMMETRY_ROUND ? ROUND_RICHNESS : symmetry->order[axis];
    return richness;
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
    return mat3_multiply(rotation, mat3_rotation(vec3_scale(AXES[axis], -twist_rad)));
}

struct mat3 symmetry_settle(const struct symmetry *symmetry, struct mat3 rotation)
{
    /* A turn about one axis can open a better one about another, so each is tried twice. */
    for (int step = 0; step < 6; step++)
        if (symmetry->order[step % 3] != SYMMETRY_NONE)
            rotation = untwist(rotation, step % 3, symmetry->order[step % 3]);
    return rotation;
}
