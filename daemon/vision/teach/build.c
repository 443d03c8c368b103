/* Builds a model: extracted each taught view, or renders a mesh from all round and extracted those. */
#include "vision/teach/teach.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "vision/render/renderer.h"
#include "vision/sensor/inpaint.h"
#include "vision/teach/mesh_shape.h"
#include "vision/teach/view_templates.h"

enum { MESH_VIEWS = 96 }; /* about 21 degrees apart */
static const float MESH_SPACING_M = 0.015F;
static const float VIEW_SPACING_M = 0.011F;
enum { TEMPLATES_A_MODEL = 4500, MOST_PLAIN_TRIANGLES = 50000, INPAINT_REACH_PX = 16 };
static const float RENDER_FOCAL_PX = 262; /* two pixels a cell */
static const float RENDER_DISTANCE_M = 0.85F;
static const float MESH_DETAIL = 200; /* a mesh is simplified to this many cells across */
static const float GOLDEN_ANGLE_RAD = 2.39996323F;

struct builder {
    const struct lesson *lesson;
    enum cpu_level level;
    struct mesh mesh;
    struct bounds bounds;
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
    inpaint(inpainter, taught->depth_mm, taught->camera.width, taught->camera.height, INPAINT_REACH_PX,
            filled_mm);
    struct extraction plan = {builder->level, VIEW_SPACING_M, TEMPLATES_A_MODEL / builder->view_count, false,
                              taught->has_support ? &taught->support : NULL};
    view_templates_extract(&(struct rgbd_image){taught->camera, taught->depth_mm, filled_mm, taught->rgb},
                           taught->mask, &plan, &builder->extracted[index]);
    inpainter_destroy(inpainter);
    free(filled_mm);
}

/* The points of a Fibonacci spiral cover a sphere evenly. */
static struct vec3 view_direction(int index, int count)
{
    float height = 1 - (float)(2 * index + 1) / (float)count, across = sqrtf(1 - height * height);
    float turn_rad = GOLDEN_ANGLE_RAD * (float)index;
    return vec3(across * cosf(turn_rad), across * sinf(turn_rad), height);
}

static void extract_rendering(const struct rendering *rendering, enum cpu_level level, int most_templates,
                              struct view_templates *taken)
{
    size_t pixels = camera_pixels(&rendering->camera);
    uint16_t *depth_mm = NEW(uint16_t, pixels);
    uint8_t *mask = NEW(uint8_t, pixels);
    for (size_t i = 0; i < pixels; i++) {
        depth_mm[i] = round_int(rendering->depth_m[i] * MM_PER_M);
        mask[i] = rendering->ids[i] != 0;
    }
    view_templates_extract(&(struct rgbd_image){rendering->camera, depth_mm, depth_mm, rendering->rgb}, mask,
                           &(struct extraction){level, MESH_SPACING_M, most_templates, true, NULL}, taken);
    free(depth_mm);
    free(mask);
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
    struct vec3 eye = vec3_add(centre, vec3_scale(view_direction(index, builder->view_count), distance_m));
    struct placed_mesh placed = {&builder->mesh, camera_looking_at(eye, centre, vec3(0, 0, 1))};

    struct renderer *renderer = renderer_create();
    struct view_templates *taken = &builder->extracted[index];
    extract_rendering(
        render(renderer, &camera, &placed, 1, builder->mesh.colours ? &LIGHTING_FROM_CAMERA : NULL),
        builder->level, TEMPLATES_A_MODEL / builder->view_count, taken);
    taken->view.box =
        (struct box){{placed.pose.rotation, pose_apply(&placed.pose, centre)}, {size.x, size.y, size.z}};
    renderer_destroy(renderer);
}

static int compare_floats(const void *a, const void *b)
{
    float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

/* A view shows less than the whole, and a poor fit more: the upper quartile is robust to both. */
static void estimate_size(struct object_model *model)
{
    float *lengths_m = NEW(float, model->view_count);
    for (int rank = 0; rank < 3; rank++) {
        for (int i = 0; i < model->view_count; i++)
            lengths_m[i] = box_rank_sides(model->views[i].box).size_m[rank];
        qsort(lengths_m, model->view_count, sizeof *lengths_m, compare_floats);
        model->ranked_size_m[rank] = lengths_m[3 * model->view_count / 4];
    }
    free(lengths_m);
    const float *size_m = model->ranked_size_m;
    model->diameter_m = vec3_length(vec3(size_m[0], size_m[1], size_m[2]));
}

static void sum_up_views(struct object_model *model)
{
    estimate_size(model);
    model->least_area_m2 = INFINITY;
    for (struct view *view = model->views; view < model->views + model->view_count; view++) {
        if (!model->from_mesh)
            view->box = box_complete(view->box, model->ranked_size_m);
        view->box.pose.position = vec3_add(view->box.pose.position, view->eye);
        model->least_area_m2 = min_float(model->least_area_m2, view->area_m2);
        model->most_area_m2 = max_float(model->most_area_m2, view->area_m2);
        histogram_include(&model->colours, &view->histogram);
    }
}

/* NULL if no view showed enough. */
static struct object_model *gather_views(struct builder *builder)
{
    int view_count = 0, template_count = 0;
    for (int i = 0; i < builder->view_count; i++) {
        view_count += builder->extracted[i].template_count > 0;
        template_count += builder->extracted[i].template_count;
    }
    if (view_count == 0)
        return NULL;
    struct object_model *model =
        memory_allocate(1, object_model_bytes(&(struct object_model){.view_count = view_count,
                                                                     .template_count = template_count}));
    struct anchored_template *templates = (struct anchored_template *)(model->views + view_count);
    for (struct view_templates *taken = builder->extracted; taken < builder->extracted + builder->view_count;
         taken++) {
        for (int i = 0; i < taken->template_count; i++) {
            taken->templates[i].view = model->view_count;
            templates[model->template_count++] = taken->templates[i];
        }
        if (taken->template_count > 0)
            model->views[model->view_count++] = taken->view;
        free(taken->templates);
    }
    return model;
}

/* Views without colour would match any colour, so one of them makes the whole model colourless. */
static bool has_colour(const struct lesson *lesson)
{
    for (int i = 0; i < lesson->view_count; i++)
        if (!lesson->views[i].rgb)
            return false;
    return lesson->view_count > 0 || lesson->mesh.colours;
}

/* A coarse mesh stays as it is: merging its vertices would smear their colours across its wide faces. */
static struct mesh simplify(const struct mesh *mesh, struct bounds bounds)
{
    struct mesh copy = {0};
    if (mesh->triangle_count > MOST_PLAIN_TRIANGLES)
        return mesh_decimate(mesh, vec3_length(bounds_size(bounds)) / MESH_DETAIL);
    mesh_append(&copy, mesh, POSE_IDENTITY);
    return copy;
}

int object_model_build(const struct lesson *lesson, enum cpu_level level, struct workers *workers,
                       struct object_model **model, struct error *error)
{
    bool from_mesh = lesson->mesh.triangle_count > 0;
    struct builder builder = {
        .lesson = lesson, .level = level, .view_count = from_mesh ? MESH_VIEWS : lesson->view_count};
    if (from_mesh) {
        builder.bounds = mesh_bounds(&lesson->mesh);
        int result = lesson_check_size(bounds_size(builder.bounds), error);
        if (result < 0)
            return result;
        builder.mesh = simplify(&lesson->mesh, builder.bounds);
    }
    builder.extracted = NEW(struct view_templates, builder.view_count);
    workers_run(workers, builder.view_count, from_mesh ? extract_mesh_view : extract_taught_view, &builder);
    struct object_model *made = *model = gather_views(&builder);
    free(builder.extracted);
    if (made) {
        memcpy(made->label, lesson->label, sizeof made->label);
        made->from_mesh = from_mesh;
        made->has_colour = has_colour(lesson);
        sum_up_views(made);
        if (from_mesh)
            mesh_shape_analyse(&lesson->mesh, &lesson->symmetry, made);
    }
    mesh_clear(&builder.mesh);
    return made ? 0
                : FAIL(error, EINVAL,
                       "the object is too small or too thin: no view of it has enough surface to match");
}
