/* The object detector, on rendered tables whose truth is known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/random.h"
#include "sources/simulator/props.h"
#include "vision/objects/objects.h"
#include "vision/render/sensor_noise.h"
#include "vision/render/shapes.h"
#include "vision/sensor/inpaint.h"
#include "vision/teach/teach.h"

enum { MOST_THINGS = 32, WOOD = 0xb08860, SLATE = 0x405060 };
static const double THRESHOLD = 0.5;
static const struct object_options OPTIONS = {{0.3F, 2.5F}, MODALITY_ALL, false, 0, 0};

struct bench {
    struct mesh meshes[PROP_OBJECT_COUNT], table;
    struct object_model *models[PROP_OBJECT_COUNT];
    struct object_set *set;
    struct frame_pool *pool;
    struct frame *frame;
    struct object_detector *detector;
    struct findings findings;
    struct pose viewer;
    int thing_count;
    struct placed_mesh things[MOST_THINGS]; /* in the table's frame */
};

static struct object_model *teach(const char *label, struct mesh mesh)
{
    struct lesson lesson = {.mesh = mesh};
    struct object_model *model = NULL;
    memccpy(lesson.label, label, 0, sizeof lesson.label - 1);
    assert_int_equal(object_model_build(&lesson, cpu_best_level(), NULL, &model, &(struct error){""}), 0);
    return model;
}

static int set_up(void **state)
{
    struct bench *bench = *state = NEW(struct bench, 1);
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++) {
        bench->meshes[prop] = prop_build(prop);
        bench->models[prop] = teach(prop_label(prop), bench->meshes[prop]);
    }
    shape_add_panel(&bench->table, vec3(-1, -1, 0), vec3(2, 0, 0), vec3(0, 2, 0), WOOD);
    bench->set = object_set_create((const struct object_model *const *)bench->models, PROP_OBJECT_COUNT,
                                   cpu_best_level(), NULL);
    bench->pool = frame_pool_create();
    bench->frame = frame_pool_take(bench->pool, &CAMERA_KINECT);
    bench->detector = object_detector_create(cpu_best_level(), NULL);
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    object_detector_destroy(bench->detector);
    object_set_destroy(bench->set);
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++) {
        object_model_destroy(bench->models[prop]);
        mesh_clear(&bench->meshes[prop]);
    }
    mesh_clear(&bench->table);
    frame_release(&bench->frame);
    frame_pool_destroy(bench->pool);
    free(bench);
    return 0;
}

static void place(struct bench *bench, const struct mesh *mesh, float x_m, float y_m, float yaw_rad)
{
    bench->things[bench->thing_count++] =
        (struct placed_mesh){mesh, pose_upright(vec3(x_m, y_m, 0), yaw_rad)};
}

/* A bare table, seen from the -y side. */
static void clear_table(struct bench *bench, float distance_m, float roll_rad)
{
    bench->viewer = camera_looking_at(vec3(0, -0.8F * distance_m, 0.6F * distance_m), vec3(0, 0, 0.05F),
                                      vec3(sinf(roll_rad), 0, cosf(roll_rad)));
    bench->thing_count = 0;
    place(bench, &bench->table, 0, 0, 0);
}

static void look(struct bench *bench)
{
    struct frame *frame = bench->frame;
    struct inpainter *inpainter = inpainter_create(cpu_best_level());
    inpainter_fill(inpainter, &frame->camera, &frame->sensor, frame->depth_mm, 16, frame->filled_mm);
    inpainter_destroy(inpainter);
    bench->findings = (struct findings){0};
    object_detect(bench->detector, bench->set, frame, &OPTIONS, NULL, 0, &bench->findings);
}

static void photograph(struct bench *bench)
{
    struct placed_mesh seen[MOST_THINGS];
    for (int i = 0; i < bench->thing_count; i++)
        seen[i] =
            (struct placed_mesh){bench->things[i].mesh, pose_compose(bench->viewer, bench->things[i].pose)};
    struct renderer *renderer = renderer_create();
    const struct rendering *rendering =
        render(renderer, &bench->frame->camera, seen, bench->thing_count, &LIGHTING_FROM_CAMERA);
    sensor_measure_depth(&SENSOR_KINECT, rendering, 1, bench->frame->depth_mm);
    sensor_measure_colour(rendering, 1, bench->frame->rgb);
    bench->frame->has_colour = true;
    renderer_destroy(renderer);
    look(bench);
}

static int count_accepted(const struct bench *bench)
{
    int count = 0;
    for (int i = 0; i < bench->findings.count; i++)
        count += bench->findings.detections[i].score >= THRESHOLD;
    return count;
}

static const struct kinectd_detection *found_at(const struct bench *bench, int thing, enum prop prop,
                                                float most_rad)
{
    struct pose truth = pose_compose(bench->viewer, bench->things[thing].pose);
    for (const struct kinectd_detection *found = bench->findings.detections;
         found < bench->findings.detections + count_accepted(bench); found++)
        if (strcmp(found->label, prop_label(prop)) == 0 &&
            poses_are_near(pose_from_message(&found->pose), truth, 0.012F, most_rad))
            return found;
    return NULL;
}

static void a_pose_is_right_at_any_distance_and_roll(void **state)
{
    struct bench *bench = *state;
    for (int step = 0; step < 4; step++) {
        clear_table(bench, 0.7F + 0.2F * (float)step, 1.3F * (float)step);
        place(bench, &bench->meshes[PROP_TEAPOT], -0.15F, 0, 0.4F - 0.3F * (float)step);
        place(bench, &bench->meshes[PROP_CARTON], 0.15F, 0, -1);
        photograph(bench);
        assert_int_equal(count_accepted(bench), 2);
        assert_non_null(found_at(bench, 1, PROP_TEAPOT, 6 * RAD_PER_DEG));
        assert_non_null(found_at(bench, 2, PROP_CARTON, 6 * RAD_PER_DEG));
    }
}

static void a_mug_faces_the_way_that_its_handle_says(void **state)
{
    struct bench *bench = *state;
    for (int step = 0; step < 4; step++) {
        clear_table(bench, 0.75F, 0);
        place(bench, &bench->meshes[PROP_MUG], 0, 0, -PI_F * (float)(step + 1) / 3);
        photograph(bench);
        assert_non_null(found_at(bench, 1, PROP_MUG, 10 * RAD_PER_DEG));
    }
}

static void every_copy_is_found_once(void **state)
{
    enum { COLUMNS = 5, COPIES = 3 * COLUMNS };
    struct bench *bench = *state;
    clear_table(bench, 1, 0);
    for (int row = 0; row < COPIES / COLUMNS; row++)
        for (int column = 0; column < COLUMNS; column++)
            place(bench, &bench->meshes[PROP_MUG], 0.16F * (float)(column - 2), 0.2F * (float)(row - 1), 0);
    photograph(bench);
    assert_int_equal(count_accepted(bench), COPIES);
    for (int i = 0; i < COPIES; i++)
        assert_non_null(found_at(bench, 1 + i, PROP_MUG, INFINITY));
}

static void a_half_hidden_object_is_found(void **state)
{
    struct bench *bench = *state;
    struct mesh post = {0};
    shape_add_box(&post, pose_upright(vec3(0, 0, 0.15F), 0), vec3(0.045F, 0.02F, 0.3F), SLATE);
    clear_table(bench, 0.8F, 0);
    place(bench, &bench->meshes[PROP_CARTON], 0, 0, -1.2F);
    place(bench, &post, 0, -0.15F, 0);
    photograph(bench);
    const struct kinectd_detection *found = found_at(bench, 1, PROP_CARTON, 10 * RAD_PER_DEG);
    assert_true(found && found->visible > 0.3 && found->visible < 0.75);
    assert_int_equal(count_accepted(bench), 1);
    mesh_clear(&post);
}

static void a_larger_twin_is_rejected_with_a_reason(void **state)
{
    struct bench *bench = *state;
    struct mesh giant = prop_build(PROP_CARTON);
    struct explanation explanation;
    mesh_scale(&giant, vec3(1.5F, 1.5F, 1.5F));
    clear_table(bench, 1, 0);
    place(bench, &giant, 0, 0, -1);
    photograph(bench);
    object_detector_explain(bench->detector, "carton", THRESHOLD, &explanation);
    assert_int_equal(count_accepted(bench), 0);
    assert_string_equal(explanation.stage, "verify");
    mesh_clear(&giant);
}

static void noise_and_holes_show_nothing(void **state)
{
    struct bench *bench = *state;
    struct random random = {3};
    const int spreads_mm[] = {0, 1, 20, 2000, UINT16_MAX};
    for (size_t trial = 0; trial < COUNT_OF(spreads_mm); trial++) {
        for (size_t i = 0; i < camera_pixels(&bench->frame->camera); i++) {
            bench->frame->depth_mm[i] =
                trial == 0 ? NO_DEPTH : 800 + random_below(&random, spreads_mm[trial]);
            memset(bench->frame->rgb + 3 * i, (int)random_below(&random, UINT8_MAX), 2);
        }
        look(bench);
        assert_int_equal(count_accepted(bench), 0);
    }
}

static int turns_of(struct mesh mesh, int *round_axes)
{
    struct object_model *model = teach("shape", mesh);
    struct symmetry symmetry = object_model_summary(model).symmetry;
    int turns = 0;
    *round_axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        turns += symmetry.order[axis];
        *round_axes += symmetry.order[axis] == SYMMETRY_ROUND;
    }
    object_model_destroy(model);
    mesh_clear(&mesh);
    return turns;
}

static void symmetries_are_found_however_the_mesh_lies(void **state)
{
    struct bench *bench = *state;
    struct mesh brick = {0}, can = {0};
    int round_axes;
    shape_add_box(&brick, (struct pose){mat3_rotation(vec3(0.3F, 0.5F, 0.2F)), {1, 2, 3}},
                  vec3(0.15F, 0.1F, 0.05F), SLATE);
    shape_add_cylinder(&can, vec3(0, 0, 0), vec3(0.08F, 0.05F, 0.1F), 0.035F, 48, SLATE);
    assert_int_equal(turns_of(brick, &round_axes), 2 + 2 + 2);
    assert_int_equal(turns_of(can, &round_axes), 2 + 2);
    assert_int_equal(round_axes, 1);
    assert_int_equal(object_model_summary(bench->models[PROP_BOTTLE]).symmetry.order[2], SYMMETRY_ROUND);
    assert_int_equal(object_model_summary(bench->models[PROP_MUG]).symmetry.order[2], SYMMETRY_NONE);
}

static void moving_the_origin_of_a_mesh_changes_no_detection(void **state)
{
    struct bench *bench = *state;
    const struct pose shift = {MAT3_IDENTITY, {0.7F, -1.3F, 0.4F}};
    struct object_set *usual = bench->set;
    struct object_model *models[PROP_OBJECT_COUNT];
    clear_table(bench, 0.9F, 0);
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++) {
        struct mesh moved = {0};
        mesh_append(&moved, &bench->meshes[prop], shift);
        models[prop] = teach(prop_label(prop), moved);
        mesh_clear(&moved);
        place(bench, &bench->meshes[prop], 0.2F * (float)prop - 0.3F, 0, (float)prop);
    }
    photograph(bench);
    struct findings *before = memcpy(NEW(struct findings, 1), &bench->findings, sizeof *before);
    int count = count_accepted(bench);
    bench->set = object_set_create((const struct object_model *const *)models, PROP_OBJECT_COUNT,
                                   cpu_best_level(), NULL);
    look(bench);
    assert_true(count > 0);
    assert_int_equal(count_accepted(bench), count);
    for (int i = 0; i < count; i++) {
        const struct kinectd_detection *was = &before->detections[i], *is = bench->findings.detections;
        while (is < bench->findings.detections + count - 1 && strcmp(is->label, was->label) != 0)
            is++;
        assert_float_equal(is->score, was->score, 0.02);
        assert_true(poses_are_near(pose_compose(pose_from_message(&is->pose), shift),
                                   pose_from_message(&was->pose), 0.001F, 0.02F));
    }
    object_set_destroy(bench->set);
    bench->set = usual;
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++)
        object_model_destroy(models[prop]);
    free(before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pose_is_right_at_any_distance_and_roll),
        cmocka_unit_test(a_mug_faces_the_way_that_its_handle_says),
        cmocka_unit_test(every_copy_is_found_once),
        cmocka_unit_test(a_half_hidden_object_is_found),
        cmocka_unit_test(a_larger_twin_is_rejected_with_a_reason),
        cmocka_unit_test(noise_and_holes_show_nothing),
        cmocka_unit_test(moving_the_origin_of_a_mesh_changes_no_detection),
        cmocka_unit_test(symmetries_are_found_however_the_mesh_lies),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
