#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/random.h"
#include "sources/kinect/timing.h"

#define WALL_LESS_STEADY_NS (1700000000 * NS_PER_S)
#define PERIOD_NS (KINECT_TICKS_PER_FRAME * NS_PER_S / KINECT_TICKS_PER_S)

enum { FRAMES_AN_HOUR = 108000 };

static struct kinect_moment place(struct kinect_timing *timing, int64_t frame, int64_t steady_ns,
                                  int64_t wall_step_ns)
{
    steady_ns += KINECT_TRANSFER_NS;
    struct host_time arrival = {steady_ns, steady_ns + WALL_LESS_STEADY_NS + wall_step_ns, steady_ns};
    return kinect_timing_place(timing, (uint32_t)(frame * KINECT_TICKS_PER_FRAME), arrival);
}

/* An hour holds fifty wraps, and crystals 200 ppm apart drift by 0.7 s in it. */
static void stamps_follow_capture_through_wraps_drift_and_jitter(void **state)
{
    (void)state;
    for (int drift_ppm = -200; drift_ppm <= 200; drift_ppm += 200) {
        struct kinect_timing timing = {0};
        struct random random = {1};
        int64_t last_ns = 0;
        for (int64_t frame = 0; frame < FRAMES_AN_HOUR; frame++) {
            int64_t capture_ns = frame * (PERIOD_NS + PERIOD_NS * drift_ppm / 1000000);
            float late_ms = frame % 8 ? random_between(&random, 0, 25) : random_between(&random, 0, 1);
            struct kinect_moment moment =
                place(&timing, frame, capture_ns + (int64_t)(late_ms * NS_PER_MS), 0);
            assert_true(llabs(moment.stamp_ns - WALL_LESS_STEADY_NS - capture_ns) < 2 * NS_PER_MS);
            assert_true(moment.stamp_ns > last_ns && moment.periods == 1 && !moment.wall_stepped);
            last_ns = moment.stamp_ns;
        }
    }
}

static void lost_frames_are_counted_across_a_wrap(void **state)
{
    (void)state;
    const int64_t last_before_wrap = UINT32_MAX / KINECT_TICKS_PER_FRAME;
    struct kinect_timing timing = {0};
    place(&timing, last_before_wrap - 1, 0, 0);
    assert_int_equal(place(&timing, last_before_wrap + 3, 4 * PERIOD_NS, 0).periods, 4);
}

static void a_step_of_the_wall_clock_is_followed_at_once_and_told_once(void **state)
{
    (void)state;
    const int64_t step_ns = -3600 * NS_PER_S;
    struct kinect_timing timing = {0};
    int64_t before_ns = place(&timing, 0, 0, 0).stamp_ns;
    struct kinect_moment after = place(&timing, 1, PERIOD_NS, step_ns);
    assert_true(after.wall_stepped && llabs(after.stamp_ns - before_ns - step_ns - PERIOD_NS) < NS_PER_MS);
    assert_false(place(&timing, 2, 2 * PERIOD_NS, step_ns).wall_stepped);
}

static void a_pause_between_clock_readings_is_no_step(void **state)
{
    (void)state;
    struct kinect_timing timing = {0};
    place(&timing, 0, 0, 0);
    const int64_t arrival_ns = PERIOD_NS + KINECT_TRANSFER_NS;
    struct host_time paused = {arrival_ns, arrival_ns + WALL_LESS_STEADY_NS, arrival_ns + NS_PER_S};
    struct kinect_moment moment = kinect_timing_place(&timing, KINECT_TICKS_PER_FRAME, paused);
    assert_false(moment.wall_stepped);
    assert_true(llabs(moment.stamp_ns - WALL_LESS_STEADY_NS - PERIOD_NS) < NS_PER_MS);
}

static void a_device_clock_that_starts_again_keeps_stamps_in_order(void **state)
{
    (void)state;
    struct kinect_timing timing = {0};
    int64_t before_ns = place(&timing, 100, 0, 0).stamp_ns;
    assert_int_equal(place(&timing, 0, PERIOD_NS, 0).stamp_ns - before_ns, PERIOD_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stamps_follow_capture_through_wraps_drift_and_jitter),
        cmocka_unit_test(lost_frames_are_counted_across_a_wrap),
        cmocka_unit_test(a_step_of_the_wall_clock_is_followed_at_once_and_told_once),
        cmocka_unit_test(a_pause_between_clock_readings_is_no_step),
        cmocka_unit_test(a_device_clock_that_starts_again_keeps_stamps_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
