#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/random.h"
#include "vision/render/sensor_noise.h"
#include "vision/render/shapes.h"
#include "vision/sensor/ground.h"

enum { WIDTH = 320, HEIGHT = 240, ROOMS = 25, FRAME_NS = NS_PER_S / 30 };

static const struct camera CAMERA = {WIDTH, HEIGHT, 262, 262, 159.5F, 119.5F};
static uint16_t depth_mm[WIDTH * HEIGHT];

/* A room with a table top. The frame's `up` is the truth, but it is not marked as known. */
static struct frame look(struct vec3 eye, struct vec3 target, float roll_rad, uint64_t seed)
{
    struct mesh room = {0};
    shape_add_box(&room, pose_upright(vec3(0, 1.5F, 1.4F), 0), vec3(4, 5, 2.8F), 0);
    shape_add_box(&room, pose_upright(vec3(0.6F, 2.6F, 0.72F), 0), vec3(1.2F, 0.8F, 0.04F), 0);
    struct placed_mesh placed = {&room, camera_looking_at(eye, target, vec3(0, 0, 1))};
    placed.pose = pose_compose((struct pose){.rotation = mat3_rotation(vec3(0, 0, roll_rad))}, placed.pose);
    struct renderer *renderer = renderer_create();
    sensor_measure_depth(&SENSOR_KINECT, render(renderer, &CAMERA, &placed, 1, NULL), seed, depth_mm);
    renderer_destroy(renderer);
    mesh_clear(&room);
    return (struct frame){
        .camera = CAMERA, .depth_mm = depth_mm, .up = mat3_apply(&placed.pose.rotation, vec3(0, 0, 1))};
}

static float degrees_between(struct vec3 a, struct vec3 b)
{
    return vec3_length(vec3_sub(a, b)) / RAD_PER_DEG;
}

static void finds_up_and_the_floor_from_any_height(void **state __attribute__((unused)))
{
    struct random random = {1};
    for (int i = 0; i < ROOMS; i++) {
        float height_m = 0.3F + 2.1F * i / ROOMS, x_m = random_between(&random, -1, 1);
        struct vec3 target = vec3(x_m, random_between(&random, 1.5F, 3), 0.3F);
        struct frame frame = look(vec3(0, 0, height_m), target, random_between(&random, -0.2F, 0.2F), i);
        struct ground ground = ground_find(&frame, cpu_best_level());
        assert_true(ground.has_up && ground.has_floor);
        assert_true(degrees_between(ground.floor.normal, frame.up) < 1);
        assert_float_equal(ground.floor.offset_m, height_m, 0.04F);
    }
}

static void any_roll_gives_the_true_up_or_none(void **state __attribute__((unused)))
{
    int found = 0;
    for (int i = 0; i < ROOMS; i++) {
        struct frame frame = look(vec3(0, 0, 1.4F), vec3(0.7F, 3, 0.4F), 2 * PI_F * i / ROOMS, i);
        struct ground ground = ground_find(&frame, cpu_best_level());
        found += ground.has_up;
        assert_true(!ground.has_up || degrees_between(ground.floor.normal, frame.up) < 1);

        struct vec3 mounted = vec3_unit(vec3_add(frame.up, vec3(0, 0, 20 * RAD_PER_DEG)));
        ground = ground_find_near(&frame, mounted, GROUND_MOUNT_ERROR_RAD, cpu_best_level());
        assert_true(ground.has_floor && degrees_between(ground.floor.normal, frame.up) < 1);
        assert_true(ground.ahead.z > 0.6F);
    }
    assert_true(found > ROOMS * 3 / 4);
}

static void a_table_that_fills_the_view_is_no_floor(void **state __attribute__((unused)))
{
    struct frame frame = look(vec3(0.6F, 2.55F, 1.3F), vec3(0.6F, 2.6F, 0.72F), 0, 1);
    frame.has_up = true;
    struct ground ground = ground_find(&frame, cpu_best_level());
    assert_true(ground.has_level && !ground.has_floor);
}

static void depth_corrects_an_accelerometer(void **state __attribute__((unused)))
{
    struct frame frame = look(vec3(0, 0, 1.2F), vec3(0.5F, 3, 0.4F), 0, 1);
    struct vec3 truth = frame.up;
    frame.has_up = true;
    frame.up = vec3_unit(vec3_add(truth, vec3(4 * RAD_PER_DEG, 0, 0)));
    assert_true(degrees_between(ground_find(&frame, cpu_best_level()).floor.normal, truth) < 2);
}

static void a_bare_wall_and_noise_tell_nothing(void **state __attribute__((unused)))
{
    struct frame frame = look(vec3(0, 3.2F, 1.4F), vec3(0, 4, 1.4F), 0, 1);
    assert_false(ground_find(&frame, cpu_best_level()).has_up);
    frame.has_up = true;
    struct ground ground = ground_find(&frame, cpu_best_level());
    assert_true(ground.has_up && !ground.has_floor);

    frame.has_up = false;
    struct random random = {1};
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
        depth_mm[pixel] = 500 + random_below(&random, 4000);
    assert_false(ground_find(&frame, cpu_best_level()).has_up);
}

static void a_stream_is_steady_but_follows_a_move_and_a_seek(void **state __attribute__((unused)))
{
    struct ground_filter filter = {0};
    struct frame frame = {0};
    struct ground found = {true, true, {{0, -1, 0}, 1.2F}, {0, 0, 1}, true}, moved = found;
    moved.floor.offset_m = 0.5F;
    ground_steady(&filter, &frame, found);
    for (int i = 0; i < 10; i++) {
        frame.stamp_ns += FRAME_NS;
        found.floor.offset_m = i % 2 ? 1.22F : 1.18F;
        assert_float_equal(ground_steady(&filter, &frame, i == 5 ? moved : found).floor.offset_m, 1.2F,
                           0.008F);
    }
    for (int i = 0; i < 10; i++) {
        frame.stamp_ns += FRAME_NS;
        ground_steady(&filter, &frame, moved);
    }
    assert_float_equal(filter.steady.floor.offset_m, 0.5F, 1e-6F);
    frame.stretch++;
    assert_float_equal(ground_steady(&filter, &frame, found).floor.offset_m, found.floor.offset_m, 1e-6F);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_up_and_the_floor_from_any_height),
        cmocka_unit_test(any_roll_gives_the_true_up_or_none),
        cmocka_unit_test(a_table_that_fills_the_view_is_no_floor),
        cmocka_unit_test(depth_corrects_an_accelerometer),
        cmocka_unit_test(a_bare_wall_and_noise_tell_nothing),
        cmocka_unit_test(a_stream_is_steady_but_follows_a_move_and_a_seek),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
