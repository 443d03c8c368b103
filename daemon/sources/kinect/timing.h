/* From the Kinect's clock, 32 bits at 60 MHz that wrap every 72 s, to frame numbers and the host's time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { KINECT_TICKS_PER_S = 60000000, KINECT_TICKS_PER_FRAME = 2002155, KINECT_FIT_FRAMES = 64 };

/* The sensor's rows are sent as they are read out, in 242 packets of 125 us. The start of that transfer is
 * taken as the exposure: the middle row is read 15 ms later, and has then been exposed for up to a period. */
enum { KINECT_TRANSFER_NS = 242 * 125000 };

/* The host's two clocks, with the wall clock read between two readings of the steady one. */
struct host_time {
    int64_t before_ns, wall_ns, after_ns;
};

/* Zeroed at each open. */
struct kinect_timing {
    int64_t count; /* of frames seen */
    uint32_t last_ticks;
    int64_t total_ticks;
    int64_t lag_ns[KINECT_FIT_FRAMES]; /* steady clock less device clock, at the latest arrivals */
    int64_t wall_less_steady_ns;
};

struct kinect_moment {
    int64_t stamp_ns;  /* of the exposure */
    int periods;       /* since the frame before: 1 unless frames were lost */
    bool wall_stepped; /* so stamps before and after do not compare */
};

struct host_time host_time_now(void);

/* Right across a wrap, for stamps that are under 35 s apart. */
static inline int64_t kinect_ticks_between(uint32_t earlier, uint32_t later)
{
    return (int32_t)(later - earlier);
}

/* Takes each depth image, in order, with the time at which its last packet arrived. */
struct kinect_moment kinect_timing_place(struct kinect_timing *timing, uint32_t ticks,
                                         struct host_time arrival);
