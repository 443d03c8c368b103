#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/memory.h"
#include "sources/simulator/props.h"
#include "vision/render/sensor_noise.h"
#include "vision/render/shapes.h"
#include "vision/teach/lesson_check.h"
#include "vision/teach/showing.h"

enum thing { NOTHING, TABLE, WALL, MUG, CARTON, DIE, ARM, PLATTER, CARD, MAT, JAR, THING_COUNT };
enum { MOST_PLACED = 4 };

#define PLATTER_HEIGHT_M 0.04F

/* On a table whose top is z = 0, seen from -y. */
struct placing {
    enum thing thing;
    struct vec3 position;
    float yaw_deg;
};

static const struct camera camera = {320, 240, 262.5F, 262.5F, 159.5F, 119.5F};
static struct mesh meshes[THING_COUNT];
static struct renderer *renderer;
static struct frame_pool *pool;
static struct showing *showing;
static struct lesson lesson;
static struct error error;
static uint64_t frame_count;
static uint8_t true_mask[320 * 240];

static int start(void **state __attribute__((unused)))
{
    shape_add_box(&meshes[TABLE], pose_upright(vec3(0, 0, -0.01F), 0), vec3(3, 2, 0.02F), 0xc0a070);
    shape_add_panel(&meshes[WALL], vec3(-2, 0.5F, -2), vec3(4, 0, 0), vec3(0, 0, 4), 0xe0e0e0);
    meshes[MUG] = prop_build(PROP_MUG);
    meshes[CARTON] = prop_build(PROP_CARTON);
    shape_add_box(&meshes[DIE], pose_upright(vec3(0, 0, 0.012F), 0), vec3(0.02F, 0.02F, 0.024F), 0xffffff);
    shape_add_cylinder(&meshes[ARM], vec3(0, 0, 0), vec3(0.8F, -0.2F, 0.2F), 0.035F, 12, 0xd0a080);
    shape_add_cylinder(&meshes[PLATTER], vec3(0, 0, 0), vec3(0, 0, PLATTER_HEIGHT_M), 0.16F, 32, 0x404040);
    shape_add_box(&meshes[CARD], pose_upright(vec3(0, 0, 0.001F), 0), vec3(0.16F, 0.1F, 0.002F), 0x2040c0);
    shape_add_box(&meshes[MAT], pose_upright(vec3(0, 0, 0), 0), vec3(0.3F, 0.3F, 0.002F), 0x208040);
    shape_add_cylinder(&meshes[JAR], vec3(0, 0, 0), vec3(0, 0, 0.1F), 0.04F, 24, 0x101010);
    renderer = renderer_create();
    pool = frame_pool_create();
    showing = showing_create(NULL, cpu_best_level());
    frame_count = 0;
    return 0;
}

static int finish(void **state __attribute__((unused)))
{
    for (int i = 0; i < THING_COUNT; i++)
        mesh_clear(&meshes[i]);
    renderer_destroy(renderer);
    frame_pool_destroy(pool);
    showing_destroy(showing);
    lesson_clear(&lesson);
    return 0;
}

static void use_box(struct kinectd_box2d box)
{
    showing_destroy(showing);
    showing = showing_create(&box, cpu_best_level());
}

/* The jar gives no depth. `first` receives the first thing's mask. */
static struct frame *photograph(const struct placing placings[MOST_PLACED], uint8_t *first)
{
    struct pose to_camera = camera_looking_at(vec3(0, -0.65F, 0.5F), vec3(0, 0, 0.05F), vec3(0, 0, 1));
    struct placed_mesh placed[MOST_PLACED];
    for (int i = 0; i < MOST_PLACED; i++)
        placed[i] = (struct placed_mesh){
            &meshes[placings[i].thing],
            pose_compose(to_camera, pose_upright(placings[i].position, placings[i].yaw_deg * RAD_PER_DEG))};
    const struct rendering *rendering = render(renderer, &camera, placed, MOST_PLACED, &LIGHTING_FROM_CAMERA);
    struct frame *frame = frame_pool_take(pool, &camera);
    frame->has_colour = true;
    sensor_measure_depth(&SENSOR_KINECT, rendering, ++frame_count, frame->depth_mm);
    sensor_measure_colour(rendering, frame_count, frame->rgb);
    for (size_t pixel = 0; pixel < camera_pixels(&camera); pixel++) {
        first[pixel] = rendering->ids[pixel] == 1;
        if (first[pixel] && placings[0].thing == JAR)
            frame->depth_mm[pixel] = NO_DEPTH;
    }
    return frame;
}

/* Whatever is found must be the first thing that was placed, and nearly all of it. */
static int show(const struct placing placings[MOST_PLACED])
{
    struct frame *frame = photograph(placings, true_mask);
    int status = showing_offer(showing, frame, &lesson, &error), both = 0, either = 0;
    const uint8_t *mask = showing_mask(showing);
    assert_int_equal(mask != NULL, status == 0);
    for (size_t pixel = 0; mask && pixel < camera_pixels(&camera); pixel++) {
        both += true_mask[pixel] && mask[pixel];
        either += true_mask[pixel] || mask[pixel];
    }
    assert_true(both >= 0.8 * either);
    frame_release(&frame);
    return status;
}

#define SHOW(...) show((struct placing[MOST_PLACED]){__VA_ARGS__, {.thing = TABLE}})

static void assert_refused(int status, const char *reason)
{
    assert_true(status < 0);
    if (!strstr(error.text, reason))
        fail_msg("%s", error.text);
}

static void test_a_still_object_gives_one_view(void **state __attribute__((unused)))
{
    for (int i = 0; i < 20; i++)
        assert_int_equal(SHOW({CARTON, .yaw_deg = -60}), 0);
    assert_int_equal(lesson.view_count, 1);
}

static void test_a_second_turn_adds_nothing(void **state __attribute__((unused)))
{
    for (int step = 0; step < 24; step++)
        assert_int_equal(SHOW({CARTON, .yaw_deg = 15 * step}), 0);
    int views = lesson.view_count;
    assert_in_range(views, 12, 24);
    for (int step = 0; step < 24; step++)
        assert_int_equal(SHOW({CARTON, .yaw_deg = 15 * step}), 0);
    assert_int_equal(lesson.view_count, views);
}

static void test_a_boxed_object_is_followed_and_its_neighbour_never_taken(void **state
                                                                          __attribute__((unused)))
{
    const struct placing neighbour = {CARTON, {0, 0.2F, 0}, -90};
    use_box((struct kinectd_box2d){65, 105, 60, 70});
    for (int step = 0; step < 12; step++)
        assert_int_equal(SHOW({MUG, {-0.19F + 0.03F * step, -0.08F, 0}, 30 * step}, neighbour), 0);
    assert_true(lesson.view_count >= 4);
    assert_refused(SHOW({.thing = NOTHING}, neighbour), "out of sight");
    assert_int_equal(SHOW({MUG, {-0.05F, -0.05F, 0}, 0}, neighbour), 0);
}

static void test_frames_with_a_hand_in_them_are_skipped(void **state __attribute__((unused)))
{
    assert_int_equal(SHOW({CARTON, .yaw_deg = -90}), 0);
    assert_true(SHOW({CARTON, .yaw_deg = -60}, {ARM, {0.04F, 0, 0.15F}, 0}) < 0);
    assert_true(SHOW({CARTON, .yaw_deg = -60}, {ARM, {-0.1F, -0.17F, 0.2F}, 0}) < 0);
    assert_int_equal(lesson.view_count, 1);
    assert_int_equal(SHOW({CARTON, .yaw_deg = -30}), 0);
    assert_int_equal(lesson.view_count, 2);
}

static void test_a_turntable_is_not_part_of_the_object(void **state __attribute__((unused)))
{
    assert_int_equal(SHOW({MUG, {0, 0, PLATTER_HEIGHT_M}, 0}, {.thing = PLATTER}), 0);
    assert_int_equal(lesson.view_count, 1);
}

static void test_each_failure_names_its_cause(void **state __attribute__((unused)))
{
    assert_refused(SHOW({CARTON, {0, -0.4F, 0.22F}, -90}), "too near");
    assert_refused(SHOW({DIE, {0, -0.1F, 0}, 0}), "too small");
    assert_refused(SHOW({.thing = NOTHING}), "no object");
    assert_refused(SHOW({MUG, {-0.1F, 0, 0}, 0}, {CARTON, {0.1F, 0, 0}, 0}), "several objects");
    assert_refused(show((struct placing[MOST_PLACED]){{CARTON, {0, -0.12F, 0.03F}, -90}, {.thing = WALL}}),
                   "no surface");
    use_box((struct kinectd_box2d){90, 20, 140, 200});
    assert_refused(SHOW({CARTON, {0, -0.4F, 0.22F}, -90}), "too near");
    use_box((struct kinectd_box2d){300, 100, 50, 50});
    assert_refused(SHOW({.thing = MUG}), "does not lie within");
    assert_int_equal(lesson.view_count, 0);
}

static void start_again(void)
{
    lesson_clear(&lesson);
    showing_destroy(showing);
    showing = showing_create(NULL, cpu_best_level());
}

static struct object_model *build(void)
{
    struct object_model *model;
    assert_int_equal(object_model_build(&lesson, cpu_best_level(), NULL, &model, &error), 0);
    return model;
}

static int check(const struct object_model *model)
{
    return lesson_check_detection(&lesson, model, cpu_best_level(), NULL, &(struct error){""}, &error);
}

static void test_flat_and_depthless_things_are_taught(void **state __attribute__((unused)))
{
    for (enum thing thing = CARD; thing <= JAR; thing += JAR - CARD) {
        start_again();
        for (int step = 0; step < 3; step++)
            assert_int_equal(SHOW({thing, {0.02F * step, 0.03F, 0}, 40 * step}), 0);
        struct object_model *model = build();
        assert_int_equal(check(model), 0);
        object_model_destroy(model);
    }
}

static void test_a_mat_is_not_part_of_the_object(void **state __attribute__((unused)))
{
    assert_int_equal(SHOW({.thing = MUG}, {.thing = MAT}), 0);
    start_again();
    use_box((struct kinectd_box2d){130, 90, 65, 65});
    assert_int_equal(SHOW({.thing = MUG}, {.thing = MAT}), 0);
}

static void test_a_box_may_cut_the_object_a_little(void **state __attribute__((unused)))
{
    assert_int_equal(SHOW({CARTON, .yaw_deg = -60}), 0);
    struct kinectd_box2d box = lesson.frames[0].box;
    start_again();
    use_box((struct kinectd_box2d){box.x + 2, box.y + 2, box.width - 4, box.height - 4});
    assert_int_equal(SHOW({CARTON, .yaw_deg = -60}), 0);
    assert_in_range(lesson.frames[0].box.width, box.width - 1, box.width + 1);
    assert_int_equal(SHOW({CARTON, .yaw_deg = -45}), 0);
}

static void test_only_another_thing_looks_nothing_like_the_model(void **state __attribute__((unused)))
{
    struct error warning;
    assert_int_equal(SHOW({CARTON, .yaw_deg = -90}), 0);
    struct object_model *carton = build();
    for (int yaw_deg = 0; yaw_deg < 270; yaw_deg += 45) {
        start_again();
        assert_int_equal(SHOW({CARTON, .yaw_deg = yaw_deg}), 0);
        lesson_compare(&lesson, carton, cpu_best_level(), NULL, &warning);
        assert_string_equal(warning.text, "");
    }
    start_again();
    assert_int_equal(SHOW({.thing = MUG}), 0);
    lesson_compare(&lesson, carton, cpu_best_level(), NULL, &warning);
    assert_non_null(strstr(warning.text, "nothing like"));
    assert_refused(check(carton), "not found again");
    object_model_destroy(carton);
}

static void test_a_bad_mask_does_not_spoil_the_model(void **state __attribute__((unused)))
{
    for (int view = 0; view < 4; view++) {
        struct frame *frame = photograph(
            (struct placing[MOST_PLACED]){{MUG, .yaw_deg = 90 * view}, {.thing = TABLE}, {.thing = WALL}},
            true_mask);
        if (view == 0) /* strays on the wall */
            for (int y = 30; y < 34; y++)
                memset(true_mask + y * camera.width + 150, 1, 20);
        if (view == 1) /* half of the table */
            memset(true_mask + 130 * camera.width, 1, 60 * camera.width);
        assert_int_equal(lesson_add_view(&lesson, frame, true_mask, cpu_best_level(), &error), 0);
        frame_release(&frame);
    }
    struct object_model *model = build();
    struct object_summary summary = object_model_summary(model);
    assert_int_equal(summary.view_count, 3);
    assert_true(summary.size_m.x < 0.15F);
    object_model_destroy(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_still_object_gives_one_view, start, finish),
        cmocka_unit_test_setup_teardown(test_a_second_turn_adds_nothing, start, finish),
        cmocka_unit_test_setup_teardown(test_a_boxed_object_is_followed_and_its_neighbour_never_taken, start,
                                        finish),
        cmocka_unit_test_setup_teardown(test_frames_with_a_hand_in_them_are_skipped, start, finish),
        cmocka_unit_test_setup_teardown(test_a_turntable_is_not_part_of_the_object, start, finish),
        cmocka_unit_test_setup_teardown(test_each_failure_names_its_cause, start, finish),
        cmocka_unit_test_setup_teardown(test_flat_and_depthless_things_are_taught, start, finish),
        cmocka_unit_test_setup_teardown(test_a_mat_is_not_part_of_the_object, start, finish),
        cmocka_unit_test_setup_teardown(test_a_box_may_cut_the_object_a_little, start, finish),
        cmocka_unit_test_setup_teardown(test_only_another_thing_looks_nothing_like_the_model, start, finish),
        cmocka_unit_test_setup_teardown(test_a_bad_mask_does_not_spoil_the_model, start, finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
