#include "vision/furniture/products.h"

static void multiply(struct row_pairs pairs, const float *from, int from_width, const float *weights,
                     float *to, int to_width)
{
    for (int pair = 0; pair < pairs.count; pair++)
        for (int i = 0; i < from_width; i++)
            for (int j = 0; j < to_width; j++)
                to[pairs.to[pair] * to_width + j] +=
                    from[pairs.from[pair] * from_width + i] * weights[i * to_width + j];
}

static void correlate(struct row_pairs pairs, const float *from, int from_width, const float *to,
                      int to_width, float *sums)
{
    for (int pair = 0; pair < pairs.count; pair++)
        for (int i = 0; i < from_width; i++)
            for (int j = 0; j < to_width; j++)
                sums[i * to_width + j] +=
                    from[pairs.from[pair] * from_width + i] * to[pairs.to[pair] * to_width + j];
}

static void score_windows(const uint8_t *const windows[PRODUCT_WINDOWS], const int32_t *offsets,
                          const int8_t *weights, int block_count, int32_t scores[PRODUCT_WINDOWS])
{
    for (int window = 0; window < PRODUCT_WINDOWS; window++) {
        int32_t sum = 0;
        for (int block = 0; block < block_count; block++)
            for (int i = 0; i < PRODUCT_BLOCK_BYTES; i++)
                sum += windows[window][offsets[block] + i] * weights[block * PRODUCT_BLOCK_BYTES + i];
        scores[window] = sum;
    }
}

const struct products_kernels products_kernels_reference = {multiply, correlate, score_windows};
