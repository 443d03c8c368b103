/* The rate and the latency of recent events. Start from zero. Its owner does the locking. */
#pragma once

#include <stdint.h>

enum { METER_EVENTS = 512 };

struct meter {
    uint64_t count;
    int64_t times_ns[METER_EVENTS];
    float latencies_ms[METER_EVENTS];
};

struct meter_reading {
    uint64_t count;
    double hz;             /* over the last few seconds */
    double p50_ms, p99_ms; /* percentiles of the last METER_EVENTS */
};

/* Times are on the steady clock. */
void meter_note(struct meter *meter, int64_t now_ns, double latency_ms);
struct meter_reading meter_read(const struct meter *meter, int64_t now_ns);
