/* A time that follows capture stamps, but moves on by one frame where they repeat, run backwards or leap, as
 * they do when a replay loops or the wall clock is set. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

#define TIMELINE_STEP_NS (NS_PER_S / 30)
#define TIMELINE_LEAP_NS (3600 * NS_PER_S)

/* Colour that was captured within this time of a depth image belongs with it. */
#define PAIRING_NS (50 * NS_PER_MS)

/* ROS stamps hold 31 bits of seconds; 32 are accepted. Differences of such stamps cannot overflow. */
#define LATEST_STAMP_S INT64_C(4294967295)

/* Start from zero. */
struct timeline {
    bool started;
    int64_t first_ns, now_ns, stamp_ns;
    uint32_t stretch, breaks;
};

/* A change of `stretch` is a break too. */
static inline void timeline_advance(struct timeline *timeline, int64_t stamp_ns, uint32_t stretch)
{
    int64_t step_ns = stamp_ns - timeline->stamp_ns;
    bool follows = step_ns > 0 && step_ns < TIMELINE_LEAP_NS;
    if (timeline->started) {
        timeline->now_ns += follows ? step_ns : TIMELINE_STEP_NS;
        timeline->breaks += !follows || stretch != timeline->stretch;
    } else {
        timeline->first_ns = timeline->now_ns = stamp_ns;
    }
    timeline->started = true;
    timeline->stamp_ns = stamp_ns;
    timeline->stretch = stretch;
}
