#include "bench.h"

#include <string.h>

#include "base/memory.h"
#include "vision/render/sensor_noise.h"
#include "vision/sensor/inpaint.h"
#include "vision/teach/teach.h"

int bench_set_up(void **state)
{
    struct bench *bench = *state = NEW(struct bench, 1);
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++)
        bench->props[prop] = prop_build(prop);
    shape_add_panel(&bench->table, vec3(-1, -1, 0), vec3(2, 0, 0), vec3(0, 2, 0), WOOD);
    bench->renderer = renderer_create();
    bench->pool = frame_pool_create();
    bench->frame = frame_pool_take(bench->pool, &CAMERA_KINECT);
    bench->detector = object_detector_create(cpu_best_level(), NULL);
    return 0;
}

int bench_set_up_taught(void **state)
{
    bench_set_up(state);
    struct bench *bench = *state;
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++)
        bench_teach_mesh(bench, prop_label(prop), bench->props[prop]);
    return 0;
}

int bench_tear_down(void **state)
{
    struct bench *bench = *state;
    object_detector_destroy(bench->detector);
    object_set_destroy(bench->set);
    for (int i = 0; i < bench->model_count; i++)
        object_model_destroy(bench->models[i]);
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++)
        mesh_clear(&bench->props[prop]);
    for (int i = 0; i < bench->shape_count; i++)
        mesh_clear(&bench->shapes[i]);
    mesh_clear(&bench->table);
    renderer_destroy(bench->renderer);
    frame_release(&bench->frame);
    frame_pool_destroy(bench->pool);
    free(bench);
    return 0;
}

static void teach(struct bench *bench, const char *label, struct lesson *lesson)
{
    struct error error;
    memccpy(lesson->label, label, 0, sizeof lesson->label - 1);
    if (object_model_build(lesson, cpu_best_level(), NULL, &bench->models[bench->model_count++], &error) < 0)
        fail_msg("%s", error.text);
    object_set_destroy(bench->set);
    bench->set = object_set_create((const struct object_model *const *)bench->models, bench->model_count);
}

void bench_teach_mesh(struct bench *bench, const char *label, struct mesh mesh)
{
    teach(bench, label, &(struct lesson){.mesh = mesh});
}

void bench_teach_view(struct bench *bench, const char *label, int thing)
{
    struct lesson lesson = {0};
    struct error error;
    size_t pixels = camera_pixels(&bench->frame->camera);
    uint8_t *mask = NEW(uint8_t, pixels);
    for (size_t i = 0; i < pixels; i++)
        mask[i] = bench->rendering->ids[i] == thing + 1;
    if (lesson_add_view(&lesson, bench->frame, mask, cpu_best_level(), &error) < 0)
        fail_msg("%s", error.text);
    teach(bench, label, &lesson);
    lesson_clear(&lesson);
    free(mask);
}

void bench_clear_table(struct bench *bench, float distance_m, float roll_rad)
{
    bench->viewer = camera_looking_at(vec3(0, -0.8F * distance_m, 0.6F * distance_m), vec3(0, 0, 0.05F),
                                      vec3(sinf(roll_rad), 0, cosf(roll_rad)));
    bench->thing_count = 0;
    bench_place(bench, &bench->table, 0, 0, 0);
}

struct mesh *bench_block(struct bench *bench, struct vec3 size_m, uint32_t colour)
{
    struct mesh *mesh = &bench->shapes[bench->shape_count++];
    shape_add_box(mesh, pose_upright(vec3(0, 0, size_m.z / 2), 0), size_m, colour);
    return mesh;
}

struct mesh *bench_can(struct bench *bench, float radius_m, float height_m, uint32_t colour)
{
    struct mesh *mesh = &bench->shapes[bench->shape_count++];
    shape_add_cylinder(mesh, vec3(0, 0, 0), vec3(0, 0, height_m), radius_m, 48, colour);
    return mesh;
}

int bench_place(struct bench *bench, const struct mesh *mesh, float x_m, float y_m, float yaw_rad)
{
    bench->things[bench->thing_count] =
        (struct placed_mesh){mesh, pose_compose(bench->viewer, pose_upright(vec3(x_m, y_m, 0), yaw_rad))};
    return bench->thing_count++;
}

void bench_photograph(struct bench *bench)
{
    struct frame *frame = bench->frame;
    bench->rendering =
        render(bench->renderer, &frame->camera, bench->things, bench->thing_count, &LIGHTING_FROM_CAMERA);
    sensor_measure_depth(&SENSOR_KINECT, bench->rendering, 1, frame->depth_mm);
    sensor_measure_colour(bench->rendering, 1, frame->rgb);
    frame->has_colour = true;
}

void bench_cut_hole(struct bench *bench, int thing)
{
    for (size_t i = 0; i < camera_pixels(&bench->frame->camera); i++)
        if (bench->rendering->ids[i] == thing + 1)
            bench->frame->depth_mm[i] = NO_DEPTH;
}

void bench_search(struct bench *bench)
{
    const struct object_options options = {.range = {0.3F, 2.5F}, .modalities = MODALITY_ALL};
    struct frame *frame = bench->frame;
    struct inpainter *inpainter = inpainter_create(cpu_best_level());
    inpainter_fill(inpainter, &frame->camera, &frame->sensor, frame->depth_mm, DEFAULT_INPAINT_REACH_PX,
                   frame->filled_mm);
    inpainter_destroy(inpainter);
    bench->findings = (struct findings){0};
    object_detect(bench->detector, bench->set, frame, &options, NULL, 0, &bench->findings);
}

void bench_look(struct bench *bench)
{
    bench_photograph(bench);
    bench_search(bench);
}

int bench_count_published(const struct bench *bench)
{
    int count = 0;
    for (int i = 0; i < bench->findings.count; i++)
        count += bench->findings.detections[i].score >= DEFAULT_MIN_SCORE;
    return count;
}

int bench_cell(const struct bench *bench, int thing, struct vec3 point)
{
    int cell =
        surface_cell_at(&bench->detector->scene.surface, pose_apply(&bench->things[thing].pose, point));
    assert_int_not_equal(cell, OUTSIDE_CELL);
    return cell;
}

int bench_thing_at(const struct bench *bench, int cell)
{
    return bench->rendering->ids[surface_pixel(&bench->detector->scene.surface, cell)] - 1;
}

struct hypothesis bench_hypothesis(const struct bench *bench, int model, struct pose mesh_pose)
{
    const struct scene *scene = &bench->detector->scene;
    const struct object_model *taught = bench->models[model];
    struct pose box = pose_compose(mesh_pose, pose_invert(taught->from_mesh_frame));
    struct hypothesis best = {.origin = FROM_TEMPLATE,
                              .model = model,
                              .segment = scene->segments.ids[surface_cell_at(&scene->surface, box.position)]};
    float best_facing = -INFINITY;
    for (int view = 0; view < taught->view_count; view++) {
        struct pose pose = pose_compose(box, pose_invert(taught->views[view].box.pose));
        struct vec3 to_eye = vec3_sub(pose_apply(&pose, taught->views[view].eye), box.position);
        float facing = -vec3_dot(vec3_unit(to_eye), box.position);
        if (facing > best_facing) {
            best_facing = facing;
            best.view = view;
            best.pose = pose;
        }
    }
    return best;
}

bool bench_is_near(const struct bench *bench, const struct hypothesis *hypothesis, int thing, float most_m,
                   float most_rad)
{
    struct pose truth = pose_compose(bench->things[thing].pose,
                                     pose_invert(bench->models[hypothesis->model]->from_mesh_frame));
    return poses_are_near(hypothesis_box_pose(&bench->detector->query, hypothesis), truth, most_m, most_rad);
}
