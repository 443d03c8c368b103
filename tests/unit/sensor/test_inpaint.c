#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdbool.h>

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
    given.width = width;
    given.height = height;
    paint(0, 0, width, height, depth_mm);
}

/* Fills at every level, and holds them to one result. */
static void fill(int reach_px)
{
    inpaint(inpainters[CPU_REFERENCE], given.depth_mm, given.width, given.height, reach_px, filled.depth_mm);
    for (enum cpu_level level = CPU_BASELINE; level <= cpu_best_level(); level++) {
        inpaint(inpainters[level], given.depth_mm, given.width, given.height, reach_px, other.depth_mm);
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

static void test_a_shadow_takes_the_depth_of_the_wall(void **state __attribute__((unused)))
{
    const int edge_px = 300, shadow_px = 23;
    begin(WIDTH, HEIGHT, FAR_MM);
    paint(edge_px, 0, 100, HEIGHT, NEAR_MM);
    struct image *whole = memory_copy(&given, 1, sizeof given);
    paint(edge_px - shadow_px, 0, shadow_px, HEIGHT, 0);
    fill(16);
    assert_memory_equal(filled.depth_mm, whole->depth_mm, sizeof whole->depth_mm);
    free(whole);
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
        assert_true(abs(filled.depth_mm[i] - NEAR_MM - mm_per_px * (i % HEIGHT)) <= mm_per_px * side_px / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_ramp_is_made_between_two_surfaces),
        cmocka_unit_test(test_holes_are_filled_to_the_reach_and_no_further),
        cmocka_unit_test(test_a_shadow_takes_the_depth_of_the_wall),
        cmocka_unit_test(test_a_hole_in_a_slope_follows_the_slope),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
