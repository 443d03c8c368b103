/* Time, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* For durations and deadlines. */
static inline int64_t clock_steady_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

/* For stamps. It may step. */
static inline int64_t clock_wall_ns(void)
{
    return clock_read_ns(CLOCK_REALTIME);
}

static inline struct timespec clock_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}

/* Safe for any two stamps, however far apart. */
static inline double clock_seconds_between(int64_t earlier_ns, int64_t later_ns)
{
    return (double)(int64_t)((uint64_t)later_ns - (uint64_t)earlier_ns) / NS_PER_S;
}

/* Milliseconds since *mark_ns, which moves to now. */
static inline double clock_lap_ms(int64_t *mark_ns)
{
    int64_t before_ns = *mark_ns;
    *mark_ns = clock_steady_ns();
    return (double)(*mark_ns - before_ns) / NS_PER_MS;
}
