/* Hypothesise and test. Every axis of symmetry passes through the centroid of the surface, and is a principal
 * axis of its second moments. Where those are equal, as for a cube, the mesh's own axes and the normal of its
 * largest face are tried. A turn is a symmetry if it takes nearly all sampled points onto the surface.
 *
 * About an n-fold axis, take the moment M = integral of (x + iy)^n over the surface. A half turn about the
 * direction a maps M to conj(M) e^(2ina), so such axes can lie only at a = (arg M + k pi) / n. */
#include "vision/teach/symmetry_search.h"

#include "base/algebra.h"
#include "base/memory.h"

enum { MOST_ORDER = 24, ROUND_RICHNESS = 100, NEAR_RICHNESS_RANGE = 4 * ROUND_RICHNESS };
static const float LEAST_EXACT = 0.985F, LEAST_NEAR = 0.95F; /* overlaps; a mug's handle is over 0.05 */
static const float LEAST_ROUND_COLOUR =
    0.96F;                                 /* so that a stamp or a stain does not count, and a label does */
static const float LEAST_CONTRAST = 0.01F; /* in overlap, between a step and half a step */
static const float ODD_TURNS_RAD[] = {1, 2, 2.8F}; /* no whole parts of a turn */
static const float SAME_CENTRE_M = 0.0005F, SAME_FRAME_RAD = 0.01F;
static const float QUADRATURE_STEP_RADII = 0.05F;

struct search {
    const struct mesh *mesh;
    const struct point_grid *grid;
    bool has_colour;
    struct vec3 centroid;
    struct mat3 principal;
};

struct triangle {
    struct vec3 corner, u, v, normal;
    float area_m2;
};

static struct triangle triangle_of(const struct mesh *mesh, int index)
{
    const uint32_t *corners = mesh->triangles[index];
    struct vec3 corner = mesh->vertices[corners[0]], u = vec3_sub(mesh->vertices[corners[1]], corner),
                v = vec3_sub(mesh->vertices[corners[2]], corner), across = vec3_cross(u, v);
    return (struct triangle){corner, u, v, vec3_unit(across), vec3_length(across) / 2};
}

static struct vec3 triangle_point(const struct triangle *triangle, float u, float v)
{
    return vec3_add(triangle->corner, vec3_add(vec3_scale(triangle->u, u), vec3_scale(triangle->v, v)));
}

/* The middles of a triangle's edges integrate any quadratic exactly. */
static struct principal_axes measure_surface(const struct mesh *mesh, struct vec3 *widest_normal)
{
    const float middles[3][2] = {{0.5F, 0}, {0, 0.5F}, {0.5F, 0.5F}};
    struct moments moments = {0};
    float widest_m2 = 0;
    for (int i = 0; i < mesh->triangle_count; i++) {
        struct triangle triangle = triangle_of(mesh, i);
        if (triangle.area_m2 > widest_m2) {
            widest_m2 = triangle.area_m2;
            *widest_normal = triangle.normal;
        }
        for (size_t k = 0; k < COUNT_OF(middles); k++) {
            double point[3];
            vec3_to_array(triangle_point(&triangle, middles[k][0], middles[k][1]), point);
            moments.count += triangle.area_m2;
            for (int row = 0; row < 3; row++) {
                moments.sum[row] += triangle.area_m2 * point[row];
                for (int column = 0; column < 3; column++)
                    moments.products[row][column] += triangle.area_m2 * point[row] * point[column];
            }
        }
    }
    return moments_axes(&moments);
}

static void add_power(double moment[2], double weight, double x, double y, int order)
{
    double real = weight, imaginary = 0;
    for (int i = 0; i < order; i++) {
        double next = real * x - imaginary * y;
        imaginary = real * y + imaginary * x;
        real = next;
    }
    moment[0] += real;
    moment[1] += imaginary;
}

/* The `a` of the formula above, from `x` towards `y`. Each triangle is cut into steps^2 equal ones. */
static float half_turn_direction_rad(const struct search *search, struct vec3 x, struct vec3 y, int order)
{
    const float radius_m = search->grid->radius_m, third = 1.0F / 3;
    double moment[2] = {0};
    for (int i = 0; i < search->mesh->triangle_count; i++) {
        struct triangle triangle = triangle_of(search->mesh, i);
        int steps = 1 + (int)(max_float(vec3_length(triangle.u), vec3_length(triangle.v)) /
                              (QUADRATURE_STEP_RADII * radius_m));
        for (int row = 0; row < steps; row++)
            for (int k = 0; k < 2 * (steps - row) - 1; k++) {
                int column = k / 2;
                float inset = (float)(1 + k % 2) * third;
                struct vec3 arm = vec3_sub(triangle_point(&triangle, ((float)column + inset) / (float)steps,
                                                          ((float)row + inset) / (float)steps),
                                           search->centroid);
                add_power(moment, triangle.area_m2 / square((float)steps), vec3_dot(arm, x) / radius_m,
                          vec3_dot(arm, y) / radius_m, order);
            }
    }
    double scale = copysign(fabs(moment[0]) + fabs(moment[1]), moment[0]);
    return scale == 0 ? 0
                      : arc_tangent((float)(moment[1] / scale), (float)(moment[0] / scale)) / (float)order;
}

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

/* An axis, and what a turn about it must keep. */
struct trial {
    const struct point_grid *grid;
    struct vec3 centre, axis;
    bool by_colour;
    float least_overlap;
};

static float overlap_at(const struct trial *trial, float turn_rad, bool by_colour, float least)
{
    return point_grid_overlap(trial->grid, turn_about(trial->centre, vec3_scale(trial->axis, turn_rad)),
                              by_colour, least);
}

static bool is_round(const struct trial *trial)
{
    for (size_t i = 0; i < COUNT_OF(ODD_TURNS_RAD); i++)
        if (overlap_at(trial, ODD_TURNS_RAD[i], false, trial->least_overlap) == 0 ||
            (trial->by_colour && overlap_at(trial, ODD_TURNS_RAD[i], true, LEAST_ROUND_COLOUR) == 0))
            return false;
    return true;
}

/* A thing that is barely round passes at some turns by chance. It then fits as well between them. */
static int find_order(const struct trial *trial)
{
    if (is_round(trial))
        return SYMMETRY_ROUND;
    for (int order = MOST_ORDER; order > SYMMETRY_NONE; order--) {
        float step_rad = 2 * PI_F / (float)order, overlap = 1;
        /* From near a quarter turn, where a wrong order fails soonest. */
        for (int i = 0, turns = order / 2; i < turns && overlap > 0; i++) {
            int turn = (order / 5 + i) % turns + 1;
            overlap = min_float(
                overlap, overlap_at(trial, step_rad * (float)turn, trial->by_colour, trial->least_overlap));
        }
        if (overlap == 0)
            continue;
        int middle_step = (order - 1) / 2;
        return order > 2 && overlap_at(trial, step_rad * ((float)middle_step - 0.5F), trial->by_colour,
                                       overlap - LEAST_CONTRAST) > 0
                   ? SYMMETRY_ROUND
                   : order;
    }
    return SYMMETRY_NONE;
}

static int order_richness(int order)
{
    return order == SYMMETRY_ROUND ? ROUND_RICHNESS : order;
}

/* The centre of the bounds is tried too, since a scan's surface may be open or doubled in places. */
static int order_about(const struct search *search, struct vec3 axis, bool by_colour, float least_overlap)
{
    int order = find_order(&(struct trial){search->grid, search->centroid, axis, by_colour, least_overlap});
    if (order == SYMMETRY_ROUND || vec3_length(vec3_cross(search->centroid, axis)) < SAME_CENTRE_M)
        return order;
    int other = find_order(&(struct trial){search->grid, {0, 0, 0}, axis, by_colour, least_overlap});
    return other % 2 == 0 && order_richness(other) > order ? other : order;
}

static void test_axis(const struct search *search, int axis, struct found_symmetry *found)
{
    int near = found->near.order[axis] = order_about(search, found->axes.row[axis], false, LEAST_NEAR);
    found->exact.order[axis] =
        near == SYMMETRY_NONE ? near
                              : order_about(search, found->axes.row[axis], search->has_colour, LEAST_EXACT);
}

static struct found_symmetry test_frame(const struct search *search, struct mat3 axes)
{
    struct found_symmetry found = {
        .axes = axes, .principal = search->principal, .centroid = search->centroid};
    for (int axis = 0; axis < 3; axis++)
        test_axis(search, axis, &found);
    symmetry_close(&found.exact);
    symmetry_close(&found.near);
    return found;
}

/* Near symmetry breaks the ties of exact symmetry. */
static int axis_richness(const struct found_symmetry *found, int axis)
{
    return NEAR_RICHNESS_RANGE * order_richness(found->exact.order[axis]) +
           order_richness(found->near.order[axis]);
}

/* Names the axes as the mesh's own that they lie nearest to, and keeps them if they show more symmetry. */
static void try_frame(const struct search *search, struct mat3 axes, struct found_symmetry *best)
{
    const struct symmetry cube = {.order = {4, 4, 4}};
    axes = mat3_transpose(symmetry_canonical(&cube, mat3_transpose(axes)));
    if (mat3_angle_between_rad(axes, best->axes) < SAME_FRAME_RAD)
        return;
    struct found_symmetry other = test_frame(search, axes);
    int lead = 0;
    for (int axis = 0; axis < 3; axis++)
        lead += axis_richness(&other, axis) - axis_richness(best, axis);
    if (lead > 0)
        *best = other;
}

/* Tests the mesh's own frame, turned the least that puts one of its axes along `direction`, and then about
 * that axis to where half turns may lie. */
static void try_direction(const struct search *search, struct vec3 direction, struct found_symmetry *best)
{
    int axis = 0;
    for (int other = 1; other < 3; other++)
        if (fabsf(vec3_dot(direction, MAT3_IDENTITY.row[other])) >
            fabsf(vec3_dot(direction, MAT3_IDENTITY.row[axis])))
            axis = other;
    direction = vec3_scale(direction, copysignf(1, vec3_dot(direction, MAT3_IDENTITY.row[axis])));
    struct found_symmetry found = {.axes = mat3_rotation_between(direction, MAT3_IDENTITY.row[axis])};
    test_axis(search, axis, &found);
    if (found.near.order[axis] == SYMMETRY_NONE)
        return;
    try_frame(search, found.axes, best);
    int order = found.exact.order[axis] > SYMMETRY_NONE ? found.exact.order[axis] : found.near.order[axis];
    if (order == SYMMETRY_ROUND)
        return;
    float first_rad = half_turn_direction_rad(search, found.axes.row[(axis + 1) % 3],
                                              found.axes.row[(axis + 2) % 3], order);
    for (int k = 0; k < 2; k++) {
        struct vec3 turn_rad =
            vec3_scale(MAT3_IDENTITY.row[axis], -first_rad - PI_F * (float)k / (float)order);
        try_frame(search, mat3_multiply(mat3_rotation(turn_rad), found.axes), best);
    }
}

struct found_symmetry symmetry_find(const struct mesh *mesh, const struct point_grid *grid, bool has_colour,
                                    const struct symmetry *declared)
{
    struct vec3 widest_normal = MAT3_IDENTITY.row[2];
    struct principal_axes surface = measure_surface(mesh, &widest_normal);
    struct search search = {mesh, grid, has_colour, surface.mean, surface.axes};
    struct found_symmetry best = test_frame(&search, MAT3_IDENTITY);
    if (declared->declared) {
        best.exact = *declared;
        symmetry_close(&best.exact);
        return best;
    }
    const struct vec3 directions[] = {surface.axes.row[0], surface.axes.row[1], surface.axes.row[2],
                                      widest_normal};
    for (size_t i = 0; i < COUNT_OF(directions) && !symmetry_is_round(&best.exact); i++)
        try_direction(&search, directions[i], &best);
    return best;
}
