#include "vision/teach/mesh_shape.h"

#include "vision/teach/axis_search.h"
#include "vision/teach/symmetry_search.h"

static const float LEAST_NEAR_OVERLAP = 0.7F;
static const float SAME_AXIS = 0.95F; /* a cosine */

/* The mesh's bounds along the rows of `axes`, placed about `origin`. */
static struct box bound_mesh(const struct mesh *mesh, struct vec3 origin, struct mat3 axes)
{
    struct bounds bounds = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int i = 0; i < mesh->vertex_count; i++) {
        struct vec3 point = mat3_apply(&axes, vec3_sub(mesh->vertices[i], origin));
        bounds = (struct bounds){vec3_min(bounds.low, point), vec3_max(bounds.high, point)};
    }
    struct mat3 rotation = mat3_transpose(axes);
    struct vec3 size_m = bounds_size(bounds);
    return (struct box){{rotation, mat3_apply(&rotation, bounds_centre(bounds))},
                        {size_m.x, size_m.y, size_m.z}};
}

static void choose_box(const struct mesh *mesh, const struct symmetry *declared, struct object_model *model)
{
    struct point_grid grid = point_grid_of_model(model);
    struct mat3 frames[SYMMETRY_FRAMES];
    struct vec3 origin = bounds_centre(mesh_bounds(mesh));
    struct box best = bound_mesh(mesh, origin, MAT3_IDENTITY);
    symmetry_list_frames(&grid, frames);
    model->symmetry = declared->declared ? *declared : symmetry_find(&grid, &best.pose, model->has_colour);
    for (int i = 1; i < SYMMETRY_FRAMES && !declared->declared; i++) {
        struct box box = bound_mesh(mesh, origin, frames[i]);
        struct symmetry symmetry = symmetry_find(&grid, &box.pose, model->has_colour);
        if (symmetry_richness(&symmetry) > symmetry_richness(&model->symmetry)) {
            model->symmetry = symmetry;
            best = box;
        }
    }
    point_grid_clear(&grid);
    model->from_mesh_frame =
        pose_invert((struct pose){best.pose.rotation, vec3_add(best.pose.position, origin)});
    for (struct view *view = model->views; view < model->views + model->view_count; view++) {
        struct pose pose = pose_compose(view->box.pose, best.pose);
        view->box = best;
        view->box.pose = pose;
    }
}

/* Quarter turns about the box's axes. */
static void list_near_symmetries(const struct point_grid *grid, struct object_model *model)
{
    enum { QUARTERS = 4 };
    for (int axis = 0; axis < 3; axis++) {
        struct vec3 direction = MAT3_IDENTITY.row[axis];
        bool spins =
            model->revolution.exists && fabsf(vec3_dot(direction, model->revolution.axis)) > SAME_AXIS;
        for (int quarters = 1; quarters < QUARTERS && !spins; quarters++) {
            struct pose turn =
                turn_about(vec3(0, 0, 0), vec3_scale(direction, 2 * PI_F * (float)quarters / QUARTERS));
            if (quarters * model->symmetry.order[axis] % QUARTERS != 0 &&
                point_grid_overlap(grid, turn, false) > LEAST_NEAR_OVERLAP)
                model->near_symmetries[model->near_symmetry_count++] = turn.rotation;
        }
    }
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

void mesh_shape_analyse(const struct mesh *mesh, const struct symmetry *declared, struct object_model *model)
{
    struct mat3 frames[SYMMETRY_FRAMES];
    choose_box(mesh, declared, model);
    const int *order = model->symmetry.order;
    struct point_grid grid = point_grid_of_model(model);
    symmetry_list_frames(&grid, frames);
    if (order[0] != SYMMETRY_ROUND && order[1] != SYMMETRY_ROUND && order[2] != SYMMETRY_ROUND)
        revolution_find(&grid, frames, SYMMETRY_FRAMES, model->has_colour, &model->revolution);
    list_near_symmetries(&grid, model);
    find_hull(&grid, model);
    point_grid_clear(&grid);
}
