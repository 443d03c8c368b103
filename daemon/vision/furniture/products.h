/* The products that take nearly all of the furniture detector's time, and of its training's. */
#pragma once

#include <stdint.h>

#include "base/cpu.h"

enum {
    PRODUCT_WIDTH_STEP = 32, /* the width of `to` rows is a multiple of this */
    PRODUCT_DEPTH_STEP = 8,  /* and for correlate, that of `from` rows of this */
    PRODUCT_MOST_WIDTH = 96,
    PRODUCT_BLOCK_BYTES = 64,
    PRODUCT_WINDOWS = 9,
};

/* What `activate` clamps a row's largest value to, so that absurd weights stay finite. */
#define PRODUCT_LEAST_ACTIVATION 1e-6F
#define PRODUCT_MOST_ACTIVATION 1e6F

/* Pairs of rows in two matrices. No `to` row occurs twice. */
struct row_pairs {
    int count;
    const uint16_t *from, *to;
};

/* Row r stands for scales[r] times its bytes, which are below 128. The width is a multiple of
 * PRODUCT_WIDTH_STEP, and at most PRODUCT_MOST_WIDTH. */
struct quantised_rows {
    int width;
    uint8_t *bytes;
    float *scales;
};

/* Each sum of floats runs in index order, with products rounded before they are added. */
struct products_kernels {
    /* to[pair.to][j] += from[pair.from][i] * weights[i][j] */
    void (*multiply)(struct row_pairs pairs, const float *from, int from_width, const float *weights,
                     float *to, int to_width);
    /* sums[i][j] += from[pair.from][i] * to[pair.to][j] */
    void (*correlate)(struct row_pairs pairs, const float *from, int from_width, const float *to,
                      int to_width, float *sums);
    /* to[pair.to][j] += scales[pair.from] * the sum over i of bytes[pair.from][i] * weights[i / 4][j][i % 4]
     */
    void (*multiply_bytes)(struct row_pairs pairs, const struct quantised_rows *from, const int8_t *weights,
                           float *to, int to_width);
    /* Quantises max(0, sums[row][j] * scales[j] + biases[j] + shortcut[row][j]). The shortcut may be NULL. */
    void (*activate)(const float *sums, int count, const float *scales, const float *biases,
                     const struct quantised_rows *shortcut, const struct quantised_rows *out);
    /* For each window, the dot product of block k of `weights` with the block at offsets[k] from it, summed
     * over k. The windows' bytes are below 128. */
    void (*score_windows)(const uint8_t *const windows[PRODUCT_WINDOWS], const int32_t *offsets,
                          const int8_t *weights, int block_count, int32_t scores[PRODUCT_WINDOWS]);
};

DECLARE_KERNELS(products)
