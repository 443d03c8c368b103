#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/random.h"
#include "vision/sensor/inpaint.h"

enum { WIDTH = 640, HEIGHT = 40, MOST_SIDE = 70, NEAR_MM = 1000, FAR_MM = 2500, ROUNDS = 300 };

struct image {
    int width, height;
    uint16_t depth_mm[WIDTH * HEIGHT];
};

static struct inpainter *inpainters[CPU_LEVEL_COUNT];
static struct image given, filled, other;
static struct sensor sensor;

static int start(void **state __attribute__((unused)))
{
    for (enum cpu_level level = 0; level <= cpu_best_level(); level++)
        inpainters[level] = inpainter_create(level);
    return 0;
}

static int finish(void **state __attribute__((unused)))
{
    for (enum cpu_level level = 0; level < CPU_LEVEL_COUNT; level++)
        inpainter_destroy(inpainters[level]);
    return 0;
}

static void paint(int left, int top, int width, int height, int depth_mm)
{
    for (int y = top; y < min_int(top + height, given.height); y++)
        for (int x = left; x < min_int(left + width, given.width); x++)
            given.depth_mm[y * given.width + x] = depth_mm;
}

static void begin(int width, int height, int depth_mm)
{
    sensor = SENSOR_KINECT;
    given.width = width;
    given.height = height;
    paint(0, 0, width, height, depth_mm);
}

/* Fills at every level, and holds them to one result. */
static void fill(int reach_px)
{
    struct camera camera = {.width = given.width, .height = given.height, .fx = CAMERA_KINECT.fx};
    inpainter_fill(inpainters[CPU_REFERENCE], &camera, &sensor, given.depth_mm, reach_px, filled.depth_mm);
    for (enum cpu_level level = CPU_BASELINE; level <= cpu_best_level(); level++) {
        inpainter_fill(inpainters[level], &camera, &sensor, given.depth_mm, reach_px, other.depth_mm);
        assert_memory_equal(filled.depth_mm, other.depth_mm, sizeof(uint16_t) * given.width * given.height);
    }
}

/* Rectangles and specks of holes and of two depths, in an image of any shape. */
static void scatter(struct random *random, int one_mm, int another_mm)
{
    const int values[] = {0, 0, one_mm, another_mm};
    begin(1 + (int)random_below(random, MOST_SIDE), 1 + (int)random_below(random, MOST_SIDE), 0);
    for (int i = (int)random_below(random, 30); i > 0; i--) {
        int most_px = random_below(random, 2) ? 2 : MOST_SIDE / 2;
        int left = (int)random_below(random, given.width), top = (int)random_below(random, given.height);
        int width = 1 + (int)random_below(random, most_px), height = 1 + (int)random_below(random, most_px);
        paint(left, top, width, height, values[random_below(random, COUNT_OF(values))]);
    }
}

static float distance_to_depth_px(int pixel)
{
    float least_px = INFINITY;
    for (int y = 0, row = pixel / given.width; y < given.height; y++)
        for (int x = 0; x < given.width; x++)
            if (given.depth_mm[y * given.width + x])
                least_px = min_float(least_px, hypotf(x - pixel % given.width, y - row));
    return least_px;
}

static void test_no_ramp_is_made_between_two_surfaces(void **state __attribute__((unused)))
{
    struct random random = {1};
    for (int round = 0; round < ROUNDS; round++) {
        int far_mm = round % 5 ? 400 + (int)random_below(&random, 8000) : UINT16_MAX;
        int near_mm = (int)(far_mm * random_between(&random, 0.1F, 0.96F));
        scatter(&random, near_mm, far_mm);
        fill(INPAINT_NO_LIMIT);
        bool has_depth = distance_to_depth_px(0) < INFINITY;
        for (int i = 0; i < given.width * given.height; i++)
            if (given.depth_mm[i] || !has_depth)
                assert_int_equal(filled.depth_mm[i], given.depth_mm[i]);
            else
                assert_true(filled.depth_mm[i] == near_mm || filled.depth_mm[i] == far_mm);
    }
}

static void test_holes_are_filled_to_the_reach_and_no_further(void **state __attribute__((unused)))
{
    const float octagon_slack = 1.12F;
    struct random random = {2};
    for (int round = 0; round < ROUNDS; round++) {
        int reach_px = 1 + (int)random_below(&random, 16);
        scatter(&random, NEAR_MM, FAR_MM);
        fill(reach_px);
        for (int sample = 0; sample < 20; sample++) {
            int pixel = (int)random_below(&random, given.width * given.height);
            float distance_px = distance_to_depth_px(pixel);
            assert_true(filled.depth_mm[pixel] ? distance_px <= octagon_slack * reach_px
                                               : distance_px > reach_px - 1);
        }
    }
}

/* Cuts a hole, and tells whether filling it restores the image. */
static bool restores(int left, int top, int width, int height)
{
    struct image *whole = memory_copy(&given, 1, sizeof given);
    paint(left, top, width, height, 0);
    fill(16);
    bool same = memcmp(filled.depth_mm, whole->depth_mm, sizeof whole->depth_mm) == 0;
    given = *whole;
    free(whole);
    return same;
}

static void test_a_shadow_takes_the_depth_of_the_wall(void **state __attribute__((unused)))
{
    const int left_px = 300, right_px = 400, shadow_px = 23;
    begin(WIDTH, HEIGHT, FAR_MM);
    paint(left_px, 0, right_px - left_px, HEIGHT, NEAR_MM);
    for (enum shadow_side side = SHADOW_NONE; side <= SHADOW_RIGHT; side++) {
        sensor.shadow_side = side;
        assert_int_equal(restores(left_px - shadow_px, 0, shadow_px, HEIGHT), side == SHADOW_LEFT);
        assert_int_equal(restores(right_px, 0, shadow_px, HEIGHT), side == SHADOW_RIGHT);
    }
    sensor.baseline_m /= 2;
    assert_false(restores(right_px, 0, shadow_px, HEIGHT));
}

static void test_a_level_edge_goes_on_through_a_hole(void **state __attribute__((unused)))
{
    begin(WIDTH, HEIGHT, FAR_MM);
    paint(0, 10, WIDTH, HEIGHT, NEAR_MM);
    assert_true(restores(300, 8, 30, 20));
}

static void test_a_long_gap_does_not_cut_what_crosses_it(void **state __attribute__((unused)))
{
    begin(WIDTH, HEIGHT, FAR_MM);
    paint(300, 0, 50, HEIGHT, NEAR_MM);
    assert_true(restores(295, 20, 60, 2));
}

static void test_a_hole_in_a_slope_follows_the_slope(void **state __attribute__((unused)))
{
    const int mm_per_px = 3, side_px = 8;
    begin(HEIGHT, HEIGHT, 0);
    for (int x = 0; x < HEIGHT; x++)
        paint(x, 0, 1, HEIGHT, NEAR_MM + mm_per_px * x);
    paint(16, 16, side_px, side_px, 0);
    fill(INPAINT_NO_LIMIT);
    for (int i = 0; i < HEIGHT * HEIGHT; i++)
        assert_true(abs(filled.depth_mm[i] - NEAR_MM - mm_per_px * (i % HEIGHT)) <= 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_ramp_is_made_between_two_surfaces),
        cmocka_unit_test(test_holes_are_filled_to_the_reach_and_no_further),
        cmocka_unit_test(test_a_shadow_takes_the_depth_of_the_wall),
        cmocka_unit_test(test_a_level_edge_goes_on_through_a_hole),
        cmocka_unit_test(test_a_long_gap_does_not_cut_what_crosses_it),
        cmocka_unit_test(test_a_hole_in_a_slope_follows_the_slope),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
