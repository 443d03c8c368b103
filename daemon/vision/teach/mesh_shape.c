/* A near symmetry is a turn that leaves most of the shape in place but is no symmetry. Templates cannot tell
 * the two poses apart, so the search tries both. They are listed one for each coset of the symmetry. */
#include "vision/teach/mesh_shape.h"

#include "vision/teach/axis_search.h"
#include "vision/teach/symmetry_search.h"

static const float LEAST_NEAR_OVERLAP = 0.7F, LEAST_PRODUCT_OVERLAP = 0.9F;
static const float LEAST_FLIP_OVERLAP = 0.55F; /* a scanned banana keeps 0.92, and a drill 0.5 */
static const float SAME_TURN_RAD = 0.2F;       /* from which ICP converges */
enum { QUARTERS = 4 };
static const float SAME_AXIS = 0.95F; /* a cosine */

/* An axis of odd order, unlike the others, need not pass through the centre of the bounds. */
static bool crosses_odd_axis(const struct found_symmetry *found, int side)
{
    bool crosses = false;
    for (int axis = 0; axis < 3; axis++) {
        int order =
            found->exact.order[axis] == SYMMETRY_NONE ? found->near.order[axis] : found->exact.order[axis];
        crosses |= axis != side && order > SYMMETRY_NONE && order % 2 == 1;
    }
    return crosses;
}

/* The least box that holds the mesh and has the axes of its symmetry, placed about `origin`. */
static struct box bound_mesh(const struct mesh *mesh, struct vec3 origin, const struct found_symmetry *found)
{
    struct box box = {.pose.rotation = mat3_transpose(found->axes)};
    for (int side = 0; side < 3; side++) {
        struct vec3 axis = found->axes.row[side];
        float low_m = INFINITY, high_m = -INFINITY;
        for (int i = 0; i < mesh->vertex_count; i++) {
            float along_m = vec3_dot(axis, vec3_sub(mesh->vertices[i], origin));
            low_m = min_float(low_m, along_m);
            high_m = max_float(high_m, along_m);
        }
        float middle_m =
            crosses_odd_axis(found, side) ? vec3_dot(axis, found->centroid) : (low_m + high_m) / 2;
        box.size_m[side] = 2 * max_float(high_m - middle_m, middle_m - low_m);
        box.pose.position = vec3_add(box.pose.position, vec3_scale(axis, middle_m));
    }
    return box;
}

/* Leaves the centroid and the principal axes in the box's frame. */
static void place_box(const struct mesh *mesh, struct found_symmetry *found, struct object_model *model)
{
    struct vec3 origin = bounds_centre(mesh_bounds(mesh));
    struct box box = bound_mesh(mesh, origin, found);
    model->from_mesh_frame =
        pose_invert((struct pose){box.pose.rotation, vec3_add(box.pose.position, origin)});
    for (struct view *view = model->views; view < model->views + model->view_count; view++) {
        struct pose pose = pose_compose(view->box.pose, box.pose);
        view->box = box;
        view->box.pose = pose;
    }
    found->centroid = mat3_apply(&found->axes, vec3_sub(found->centroid, box.pose.position));
    found->principal = mat3_multiply(found->principal, box.pose.rotation);
}

static bool look_the_same(const struct object_model *model, struct mat3 a, struct mat3 b)
{
    struct mat3 between = symmetry_canonical(&model->symmetry, mat3_multiply(mat3_transpose(a), b));
    return mat3_angle_between_rad(between, MAT3_IDENTITY) < SAME_TURN_RAD;
}

static void offer_turn(const struct point_grid *grid, struct pose turn, float least_overlap,
                       struct object_model *model)
{
    bool is_new = model->near_symmetry_count < MOST_NEAR_SYMMETRIES &&
                  !look_the_same(model, MAT3_IDENTITY, turn.rotation);
    for (int i = 0; i < model->near_symmetry_count && is_new; i++)
        is_new = !look_the_same(model, model->near_symmetries[i].rotation, turn.rotation);
    if (is_new && point_grid_overlap(grid, turn, false, least_overlap) > 0)
        model->near_symmetries[model->near_symmetry_count++] = turn;
}

/* The turns of the shape's own order about each axis, or else quarter turns; and then their products. The
 * turn about an axis of revolution is searched for apart. */
static void list_near_symmetries(const struct point_grid *grid, const struct symmetry *near,
                                 struct object_model *model)
{
    for (int axis = 0; axis < 3; axis++) {
        struct vec3 direction = MAT3_IDENTITY.row[axis];
        bool spins =
            model->revolution.exists && fabsf(vec3_dot(direction, model->revolution.axis)) > SAME_AXIS;
        int steps = near->order[axis] > 2 ? near->order[axis] : QUARTERS;
        for (int step = 1; step < steps && !spins; step++)
            offer_turn(
                grid, turn_about(vec3(0, 0, 0), vec3_scale(direction, 2 * PI_F * (float)step / (float)steps)),
                LEAST_NEAR_OVERLAP, model);
    }
    for (int i = 0; i < model->near_symmetry_count && !model->revolution.exists && !symmetry_is_round(near);
         i++)
        for (int k = 0; k < i; k++)
            offer_turn(grid, pose_compose(model->near_symmetries[i], model->near_symmetries[k]),
                       LEAST_PRODUCT_OVERLAP, model);
}

/* A bent or tapered thing does not lie along its box. */
static void list_flips(const struct point_grid *grid, const struct found_symmetry *found,
                       struct object_model *model)
{
    for (int axis = 0; axis < 3; axis++)
        offer_turn(grid, turn_about(found->centroid, vec3_scale(found->principal.row[axis], PI_F)),
                   LEAST_FLIP_OVERLAP, model);
}

/* The farthest point in each of many directions. */
static void find_hull(const struct point_grid *grid, struct object_model *model)
{
    for (int k = 0; k < HULL_POINTS; k++) {
        struct vec3 direction = sphere_point(k, HULL_POINTS);
        for (int i = 0; i < grid->count; i++)
            if (i == 0 || vec3_dot(grid->points[i].point, direction) > vec3_dot(model->hull[k], direction))
                model->hull[k] = grid->points[i].point;
    }
}

void mesh_shape_analyse(const struct lesson *lesson, const struct mesh *centred, struct object_model *model)
{
    struct point_grid grid = point_grid_of_model(model);
    struct found_symmetry found = symmetry_find(centred, &grid, model->has_colour, &lesson->symmetry);
    point_grid_clear(&grid);
    model->symmetry = found.exact;
    place_box(&lesson->mesh, &found, model);

    struct mat3 frames[SYMMETRY_FRAMES];
    grid = point_grid_of_model(model);
    symmetry_list_frames(&grid, frames);
    if (!symmetry_is_round(&model->symmetry))
        revolution_find(&grid, frames, SYMMETRY_FRAMES, model->has_colour, &model->revolution);
    list_near_symmetries(&grid, &found.near, model);
    if (!symmetry_is_round(&found.near))
        list_flips(&grid, &found, model);
    find_hull(&grid, model);
    point_grid_clear(&grid);
}
