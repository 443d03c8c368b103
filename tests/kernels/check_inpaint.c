#include <string.h>

#include "check.h"
#include "vision/sensor/inpaint_kernels.h"

/* Three rows of holes, of one rough surface and of anything else. */
static const uint16_t *make_rows(struct check *check, int stride)
{
    uint16_t *depth = check_input(check, 3 * stride, sizeof *depth);
    uint32_t holes = random_below(&check->random, 8), surface = depth[0];
    for (int i = 0; i < 3 * stride; i++) {
        if (random_below(&check->random, 8) < holes)
            depth[i] = 0;
        else if (random_below(&check->random, 4))
            depth[i] = surface - random_below(&check->random, surface / 16 + 1);
    }
    return depth;
}

KERNEL_CHECK(inpaint_find_front)
{
    int width = check_size(check, 300), stride = width + 2;
    const uint16_t *depth = make_rows(check, stride);
    struct check_output waiting = check_output(check, width + INPAINT_SPARE, 1);
    struct check_output front = check_output(check, width, sizeof(int32_t));
    int expected = inpaint_kernels_reference.find_front(depth, stride, stride + 1, width, waiting.expected,
                                                        front.expected);
    int actual = inpaint_kernels_for(check->level)
                     ->find_front(depth, stride, stride + 1, width, waiting.actual, front.actual);
    CHECK_THAT(actual == expected);
    memcpy((uint8_t *)waiting.expected + width, (uint8_t *)waiting.actual + width, INPAINT_SPARE);
}

KERNEL_CHECK(inpaint_estimate)
{
    int count = check_size(check, 300), stride = count + 2;
    const uint16_t *depth = make_rows(check, stride);
    int32_t *front = check_input(check, count, sizeof *front);
    for (int i = 0; i < count; i++)
        front[i] = stride + 1 + (int)random_below(&check->random, count);
    struct check_output estimates = check_output(check, count + INPAINT_SPARE, sizeof(uint16_t));
    inpaint_kernels_reference.estimate(depth, stride, front, count, estimates.expected);
    inpaint_kernels_for(check->level)->estimate(depth, stride, front, count, estimates.actual);
    memcpy((uint16_t *)estimates.expected + count, (uint16_t *)estimates.actual + count,
           INPAINT_SPARE * sizeof(uint16_t));
}
