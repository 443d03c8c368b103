#pragma once

#include <time.h>

/* CLOCK_MONOTONIC for deadlines; CLOCK_REALTIME to compare with a daemon's stamps. */
static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
