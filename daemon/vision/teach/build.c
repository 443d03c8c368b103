/* Builds a model: extracts templates from each taught view, or from renderings of a mesh from all round. */
#include "vision/teach/teach.h"

#include <errno.h>
#include <string.h>

#include "base/algebra.h"
#include "base/memory.h"
#include "vision/render/renderer.h"
#include "vision/sensor/inpaint.h"
#include "vision/teach/mesh_shape.h"
#include "vision/teach/outliers.h"
#include "vision/teach/summary.h"
#include "vision/teach/view_templates.h"

enum { MESH_VIEWS = 96 }; /* about 21 degrees apart */
static const float MESH_SPACING_M = 0.015F;
static const float VIEW_SPACING_M = 0.011F;
enum { TEMPLATES_A_MODEL = 4500, MOST_PLAIN_TRIANGLES = 50000 };
static const float RENDER_FOCAL_PX = 262; /* two pixels a cell */
static const float RENDER_DISTANCE_M = 0.85F;
static const float MESH_DETAIL = 200; /* a mesh is simplified to this many cells across */
static const float MOST_SHEET_M = 0.022F, LEAST_SHEET_FACING = 0.8F;

struct builder {
    const struct lesson *lesson;
    enum cpu_level level;
    struct mesh mesh;
    struct bounds bounds;
    struct vec3 middle, thin_axis;
    float thickness_m;
    bool has_colour;
    int view_count;
    struct view_templates *extracted;
};

static void extract_taught_view(void *context, int index, int worker)
{
    (void)worker;
    struct builder *builder = context;
    const struct taught_view *taught = &builder->lesson->views[index];
    uint16_t *filled_mm = NEW(uint16_t, camera_pixels(&taught->camera));
    struct inpainter *inpainter = inpainter_create(builder->level);
    inpainter_fill(inpainter, &taught->camera, &SENSOR_KINECT, taught->depth_mm, DEFAULT_INPAINT_REACH_PX,
                   filled_mm);
    uint8_t *mask = outliers_trim_mask(taught);
    struct extraction plan = {builder->level, VIEW_SPACING_M, TEMPLATES_A_MODEL / builder->view_count, false,
                              taught->has_support ? &taught->support : NULL};
    view_templates_extract(
        &(struct rgbd_image){taught->camera, taught->depth_mm, filled_mm, taught->rgb, SENSOR_KINECT}, mask,
        &plan, &builder->extracted[index]);
    inpainter_destroy(inpainter);
    free(filled_mm);
    free(mask);
}

static void extract_rendering(const struct rendering *rendering, const struct extraction *plan,
                              struct view_templates *taken)
{
    size_t pixels = camera_pixels(&rendering->camera);
    uint16_t *depth_mm = NEW(uint16_t, pixels);
    uint8_t *mask = NEW(uint8_t, pixels);
    for (size_t i = 0; i < pixels; i++) {
        depth_mm[i] = round_int(rendering->depth_m[i] * MM_PER_M);
        mask[i] = rendering->ids[i] != 0;
    }
    view_templates_extract(
        &(struct rgbd_image){rendering->camera, depth_mm, depth_mm, rendering->rgb, SENSOR_KINECT}, mask,
        plan, taken);
    free(depth_mm);
    free(mask);
}

/* A sheet that is seen from near its normal is taken to lie on a table, so that it can be found by its
 * outline. */
static bool lies_flat(const struct builder *builder, struct pose to_camera, struct plane *table)
{
    struct vec3 normal = mat3_apply(&to_camera.rotation, builder->thin_axis);
    normal = vec3_scale(normal, normal.z < 0 ? 1 : -1);
    *table = (struct plane){normal, builder->thickness_m / 2 -
                                        vec3_dot(normal, pose_apply(&to_camera, builder->middle))};
    return builder->thickness_m < MOST_SHEET_M && -normal.z > LEAST_SHEET_FACING;
}

static void extract_mesh_view(void *context, int index, int worker)
{
    (void)worker;
    struct builder *builder = context;
    struct vec3 centre = bounds_centre(builder->bounds), size = bounds_size(builder->bounds);
    float radius_m = vec3_length(size) / 2;
    float distance_m = clamp_float(RENDER_DISTANCE_M, 3 * radius_m, 16 * radius_m);
    int half_px = round_int(RENDER_FOCAL_PX * (radius_m + PATCH_RADIUS_M) / (distance_m - radius_m));
    struct camera camera = {2 * half_px,     2 * half_px,    RENDER_FOCAL_PX,
                            RENDER_FOCAL_PX, (float)half_px, (float)half_px};
    struct vec3 eye = vec3_add(centre, vec3_scale(sphere_point(index, builder->view_count), distance_m));
    struct placed_mesh placed = {&builder->mesh, camera_looking_at(eye, centre, vec3(0, 0, 1))};

    struct renderer *renderer = renderer_create();
    struct view_templates *taken = &builder->extracted[index];
    struct plane table;
    struct extraction plan = {builder->level, MESH_SPACING_M, TEMPLATES_A_MODEL / builder->view_count, true,
                              lies_flat(builder, placed.pose, &table) ? &table : NULL};
    extract_rendering(
        render(renderer, &camera, &placed, 1, builder->has_colour ? &LIGHTING_FROM_CAMERA : NULL), &plan,
        taken);
    taken->view.box =
        (struct box){{placed.pose.rotation, pose_apply(&placed.pose, centre)}, {size.x, size.y, size.z}};
    renderer_destroy(renderer);
}

/* NULL if no view showed enough. */
static struct object_model *gather_views(struct builder *builder)
{
    int view_count = 0, template_count = 0;
    for (int i = 0; i < builder->view_count; i++) {
        view_count += builder->extracted[i].is_usable;
        template_count += builder->extracted[i].template_count;
    }
    struct anchored_template *templates = NEW(struct anchored_template, template_count);
    struct patch_key *keys = NEW(struct patch_key, template_count);
    for (int i = 0, view = 0, count = 0; i < builder->view_count; i++) {
        struct view_templates *taken = &builder->extracted[i];
        for (int k = 0; k < taken->template_count; k++, count++) {
            templates[count] = taken->templates[k];
            templates[count].view = view;
            keys[count] = taken->keys[k];
        }
        view += taken->is_usable;
        free(taken->templates);
        free(taken->keys);
    }
    struct object_model *model =
        view_count > 0 ? object_model_create(view_count, builder->has_colour, templates, keys, template_count)
                       : NULL;
    for (int i = 0, view = 0; view < view_count; i++)
        if (builder->extracted[i].is_usable)
            model->views[view++] = builder->extracted[i].view;
    free(templates);
    free(keys);
    return model;
}

/* A mesh of one colour has a placeholder more often than the object's own, so it counts as having none. */
static bool mesh_has_colour(const struct mesh *mesh)
{
    for (int i = 1; mesh->colours && i < mesh->vertex_count; i++)
        if (memcmp(mesh->colours[i], mesh->colours[0], sizeof mesh->colours[0]) != 0)
            return true;
    return false;
}

/* Views without colour would match any colour, so one of them makes the whole model colourless. */
static bool has_colour(const struct lesson *lesson)
{
    for (int i = 0; i < lesson->view_count; i++)
        if (!lesson->views[i].rgb)
            return false;
    return lesson->view_count > 0 || mesh_has_colour(&lesson->mesh);
}

/* About the centre of its bounds and on a fine grid, so that where its origin lies changes nothing. A coarse
 * mesh is not simplified: merging its vertices would smear their colours across its wide faces. */
static struct mesh normalise(const struct mesh *mesh, struct bounds bounds)
{
    const float steps_per_m = 65536;
    struct mesh copy = {0};
    mesh_append(&copy, mesh, (struct pose){MAT3_IDENTITY, vec3_scale(bounds_centre(bounds), -1)});
    for (struct vec3 *vertex = copy.vertices; vertex < copy.vertices + copy.vertex_count; vertex++) {
        struct vec3 steps = vec3_scale(*vertex, steps_per_m);
        *vertex = vec3_scale(vec3(rintf(steps.x), rintf(steps.y), rintf(steps.z)), 1 / steps_per_m);
    }
    if (copy.triangle_count <= MOST_PLAIN_TRIANGLES)
        return copy;
    struct mesh simpler = mesh_decimate(&copy, vec3_length(bounds_size(bounds)) / MESH_DETAIL);
    mesh_clear(&copy);
    return simpler;
}

static void measure_thickness(struct builder *builder)
{
    const struct mesh *mesh = &builder->mesh;
    struct moments moments = {0};
    float low_m = INFINITY, high_m = -INFINITY;
    for (int i = 0; i < mesh->vertex_count; i++)
        moments_add(&moments, mesh->vertices[i]);
    builder->thin_axis = moments_axes(&moments).axes.row[2];
    for (int i = 0; i < mesh->vertex_count; i++) {
        low_m = min_float(low_m, vec3_dot(mesh->vertices[i], builder->thin_axis));
        high_m = max_float(high_m, vec3_dot(mesh->vertices[i], builder->thin_axis));
    }
    builder->thickness_m = high_m - low_m;
    builder->middle = vec3_scale(builder->thin_axis, (low_m + high_m) / 2);
}

int object_model_build(const struct lesson *lesson, enum cpu_level level, struct workers *workers,
                       struct object_model **model, struct error *error)
{
    bool from_mesh = lesson->mesh.triangle_count > 0;
    struct builder builder = {.lesson = lesson,
                              .level = level,
                              .has_colour = has_colour(lesson),
                              .view_count = from_mesh ? MESH_VIEWS : lesson->view_count};
    if (from_mesh) {
        builder.bounds = mesh_bounds(&lesson->mesh);
        int result = lesson_check_size(bounds_size(builder.bounds), error);
        if (result < 0)
            return result;
        builder.mesh = normalise(&lesson->mesh, builder.bounds);
        builder.bounds = mesh_bounds(&builder.mesh);
        measure_thickness(&builder);
    }
    builder.extracted = NEW(struct view_templates, builder.view_count);
    workers_run(workers, builder.view_count, from_mesh ? extract_mesh_view : extract_taught_view, &builder);
    if (!from_mesh)
        outliers_drop_views(builder.extracted, builder.view_count);
    struct object_model *made = *model = gather_views(&builder);
    free(builder.extracted);
    if (made) {
        memcpy(made->label, lesson->label, sizeof made->label);
        made->from_mesh = from_mesh;
        model_sum_up(made);
        if (from_mesh)
            mesh_shape_analyse(lesson, &builder.mesh, made);
    }
    mesh_clear(&builder.mesh);
    return made ? 0
                : FAIL(error, EINVAL,
                       "the object is too small or too thin: no view of it has enough surface to match");
}
