#include "vision/teach/symmetry_search.h"

#include "base/algebra.h"

enum { MOST_ORDER = 8, ROUND_RICHNESS = 100 };
static const float LEAST_KEPT = 0.985F;
static const float ODD_TURN_RAD = 1; /* no whole part of a turn, so only a round object survives it */
static const struct vec3 AXES[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

void symmetry_list_frames(const struct point_grid *grid, struct mat3 frames[SYMMETRY_FRAMES])
{
    struct moments points = {0}, normals = {0};
    for (int i = 0; i < grid->count; i++) {
        moments_add(&points, grid->points[i].point);
        moments_add(&normals, grid->points[i].normal);
    }
    frames[0] = MAT3_IDENTITY;
    frames[1] = moments_axes(&points).axes;
    frames[2] = moments_axes(&normals).axes;
}

static int find_order(const struct point_grid *grid, struct vec3 centre, struct vec3 axis, bool by_colour)
{
    if (point_grid_overlap(grid, turn_about(centre, vec3_scale(axis, ODD_TURN_RAD)), by_colour) >
            LEAST_KEPT &&
        point_grid_overlap(grid, turn_about(centre, vec3_scale(axis, 2 * ODD_TURN_RAD)), by_colour) >
            LEAST_KEPT)
        return SYMMETRY_ROUND;
    for (int order = MOST_ORDER; order > SYMMETRY_NONE; order--) {
        int turn = 1;
        while (2 * turn <= order &&
               point_grid_overlap(grid,
                                  turn_about(centre, vec3_scale(axis, 2 * PI_F * (float)turn / (float)order)),
                                  by_colour) > LEAST_KEPT)
            turn++;
        if (2 * turn > order)
            return order;
    }
    return SYMMETRY_NONE;
}

struct symmetry symmetry_find(const struct point_grid *grid, const struct pose *box, bool by_colour)
{
    struct symmetry symmetry = {0};
    for (int axis = 0; axis < 3; axis++)
        symmetry.order[axis] =
            find_order(grid, box->position, mat3_apply(&box->rotation, AXES[axis]), by_colour);
    return symmetry;
}

int symmetry_richness(const struct symmetry *symmetry)
{
    int richness = 0;
    for (int axis = 0; axis < 3; axis++)
        richness += symmetry->order[axis] == SYMMETRY_ROUND ? ROUND_RICHNESS : symmetry->order[axis];
    return richness;
}
