#include "sources/kinect/timing.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/numbers.h"

#define WALL_STEP_NS (10 * NS_PER_MS)

struct host_time host_time_now(void)
{
    struct host_time now;
    now.before_ns = clock_steady_ns();
    now.wall_ns = clock_wall_ns();
    now.after_ns = clock_steady_ns();
    return now;
}

/* A frame can arrive late but never early, so the least recent lag is the truest. Forgetting old lags
 * follows the drift between the two crystals. */
static int64_t fit_to_steady_ns(struct kinect_timing *timing, int64_t arrival_ns)
{
    int64_t device_ns = timing->total_ticks * 1000 / (KINECT_TICKS_PER_S / 1000000);
    timing->lag_ns[timing->count % KINECT_FIT_FRAMES] = arrival_ns - device_ns;
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i <= timing->count && i < KINECT_FIT_FRAMES; i++)
        if (timing->lag_ns[i] < least_ns)
            least_ns = timing->lag_ns[i];
    return device_ns + least_ns;
}

/* The two clocks keep their distance except at a step. Moving it only as far as a reading proves keeps a
 * pause between the readings out of the stamps. Returns how far it moved. */
static int64_t follow_wall_clock(struct kinect_timing *timing, struct host_time now)
{
    int64_t before_ns = timing->wall_less_steady_ns;
    if (timing->wall_less_steady_ns < now.wall_ns - now.after_ns)
        timing->wall_less_steady_ns = now.wall_ns - now.after_ns;
    if (timing->wall_less_steady_ns > now.wall_ns - now.before_ns)
        timing->wall_less_steady_ns = now.wall_ns - now.before_ns;
    return llabs(timing->wall_less_steady_ns - before_ns);
}

struct kinect_moment kinect_timing_place(struct kinect_timing *timing, uint32_t ticks,
                                         struct host_time arrival)
{
    int64_t elapsed_ticks = timing->count ? kinect_ticks_between(timing->last_ticks, ticks) : 0;
    /* A device clock that runs backwards has started again, and the old fit says nothing of it. */
    if (elapsed_ticks < 0)
        timing->count = elapsed_ticks = 0;
    timing->last_ticks = ticks;
    timing->total_ticks += elapsed_ticks;

    struct kinect_moment moment;
    moment.periods = max_int(1, (int)((elapsed_ticks + KINECT_TICKS_PER_FRAME / 2) / KINECT_TICKS_PER_FRAME));
    moment.wall_stepped = follow_wall_clock(timing, arrival) > WALL_STEP_NS && timing->count;
    moment.stamp_ns =
        fit_to_steady_ns(timing, arrival.after_ns) - KINECT_TRANSFER_NS + timing->wall_less_steady_ns;
    timing->count++;
    return moment;
}
