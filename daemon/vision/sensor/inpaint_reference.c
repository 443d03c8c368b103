#include <stdlib.h>

#include "base/numbers.h"
#include "vision/sensor/inpaint_kernels.h"

static int find_front(const uint16_t *depth, int stride, int first, int width, uint8_t *waiting,
                      int32_t *front)
{
    int count = 0;
    for (int x = 0; x < width; x++) {
        const uint16_t *at = depth + first + x;
        int beside = at[-1] | at[1] | at[-stride] | at[stride];
        waiting[x] = !*at && !beside;
        if (!*at && beside)
            front[count++] = first + x;
    }
    return count;
}

static int estimate_pixel(const uint16_t *at, int stride)
{
    const int around[8] = {at[-1],          at[1],           at[-stride],    at[stride],
                           at[-stride - 1], at[-stride + 1], at[stride - 1], at[stride + 1]};
    int surface = 0, sum = 0, total_weight = 0;
    for (int i = 0; i < 8 && !((i == 2 || i == 4) && surface); i++)
        surface = max_int(surface, around[i]);
    for (int i = 0; i < 8; i++)
        if (abs(around[i] - surface) * INPAINT_SURFACE_DIVISOR <= surface) {
            int weight = i < 4 ? INPAINT_SIDE_WEIGHT : INPAINT_CORNER_WEIGHT;
            sum += weight * around[i];
            total_weight += weight;
        }
    return (2 * sum + total_weight) / max_int(2 * total_weight, 1);
}

static void estimate(const uint16_t *depth, int stride, const int32_t *front, int count, uint16_t *estimates)
{
    for (int i = 0; i < count; i++)
        estimates[i] = depth[front[i]] ? depth[front[i]] : estimate_pixel(depth + front[i], stride);
}

const struct inpaint_kernels inpaint_kernels_reference = {find_front, estimate};
