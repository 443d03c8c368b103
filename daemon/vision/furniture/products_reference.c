#include "base/numbers.h"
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

static void multiply_bytes(struct row_pairs pairs, const struct quantised_rows *from, const int8_t *weights,
                           float *to, int to_width)
{
    for (int pair = 0; pair < pairs.count; pair++)
        for (int j = 0; j < to_width; j++) {
            int32_t sum = 0;
            for (int i = 0; i < from->width; i++)
                sum += from->bytes[pairs.from[pair] * from->width + i] *
                       weights[(i / 4 * to_width + j) * 4 + i % 4];
            to[pairs.to[pair] * to_width + j] += from->scales[pairs.from[pair]] * (float)sum;
        }
}

static void activate(const float *sums, int count, const float *scales, const float *biases,
                     const struct quantised_rows *shortcut, const struct quantised_rows *out)
{
    const int width = out->width;
    for (int row = 0; row < count; row++) {
        float values[PRODUCT_MOST_WIDTH], largest = PRODUCT_LEAST_ACTIVATION;
        for (int j = 0; j < width; j++) {
            values[j] = sums[row * width + j] * scales[j] + biases[j];
            if (shortcut)
                values[j] += shortcut->scales[row] * (float)shortcut->bytes[row * width + j];
            values[j] = clamp_float(values[j], 0, PRODUCT_MOST_ACTIVATION);
            largest = max_float(largest, values[j]);
        }
        out->scales[row] = largest * (1.0F / INT8_MAX);
        for (int j = 0; j < width; j++)
            out->bytes[row * width + j] = (uint8_t)(values[j] * (INT8_MAX / largest) + 0.5F);
    }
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

const struct products_kernels products_kernels_reference = {multiply, correlate, multiply_bytes, activate,
                                                            score_windows};
