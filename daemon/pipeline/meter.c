#include "pipeline/meter.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

#define RATE_WINDOW_NS (3 * NS_PER_S)

void meter_note(struct meter *meter, int64_t now_ns, double latency_ms)
{
    meter->times_ns[meter->count % METER_EVENTS] = now_ns;
    meter->latencies_ms[meter->count % METER_EVENTS] = (float)latency_ms;
    meter->count++;
}

/* A silence that is longer than the usual interval counts too, so the rate falls when events stop. */
static double recent_hz(const struct meter *meter, int kept, int64_t now_ns)
{
    int intervals = -1;
    int64_t first_ns = now_ns, last_ns = 0;
    for (int i = 0; i < kept; i++) {
        int64_t time_ns = meter->times_ns[i];
        if (now_ns - time_ns > RATE_WINDOW_NS)
            continue;
        intervals++;
        first_ns = time_ns < first_ns ? time_ns : first_ns;
        last_ns = time_ns > last_ns ? time_ns : last_ns;
    }
    if (intervals < 1 || last_ns == first_ns)
        return 0;
    int64_t overdue_ns = now_ns - last_ns - (last_ns - first_ns) / intervals;
    return (double)intervals * NS_PER_S / (double)(last_ns - first_ns + (overdue_ns > 0 ? overdue_ns : 0));
}

static int compare_floats(const void *first, const void *second)
{
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

struct meter_reading meter_read(const struct meter *meter, int64_t now_ns)
{
    int kept = meter->count < METER_EVENTS ? (int)meter->count : METER_EVENTS;
    float sorted_ms[METER_EVENTS];
    memcpy(sorted_ms, meter->latencies_ms, sizeof sorted_ms);
    qsort(sorted_ms, kept, sizeof *sorted_ms, compare_floats);
    return (struct meter_reading){meter->count, recent_hz(meter, kept, now_ns), sorted_ms[kept / 2],
                                  sorted_ms[kept * 99 / 100]};
}
