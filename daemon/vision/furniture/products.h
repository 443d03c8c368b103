/* The products that take nearly all of the furniture detector's time, and of its training's. */
#pragma once

#include <stdint.h>

#include "base/cpu.h"

enum {
    PRODUCT_WIDTH_STEP = 32, /* the width of `to` rows is a multiple of this */
    PRODUCT_DEPTH_STEP = 8,  /* and for correlate, that of `from` rows of this */
    PRODUCT_BLOCK_BYTES = 64,
    PRODUCT_WINDOWS = 4,
};

/* Pairs of rows in two matrices. No `to` row occurs twice. */
struct row_pairs {
    int count;
    const uint16_t *from, *to;
};

/* Each sum of floats runs in index order, with products rounded before they are added. */
struct products_kernels {
    /* to[pair.to][j] += from[pair.from][i] * weights[i][j] */
    void (*multiply)(struct row_pairs pairs, const float *from, int from_width, const float *weights,
                     float *to, int to_width);
    /* sums[i][j] += from[pair.from][i] * to[pair.to][j] */
    void (*correlate)(struct row_pairs pairs, const float *from, int from_width, const float *to,
                      int to_width, float *sums);
    /* For each window, the dot product of block k of `weights` with the block at offsets[k] from it, summed
     * over k. The windows' bytes are below 128. */
    void (*score_windows)(const uint8_t *const windows[PRODUCT_WINDOWS], const int32_t *offsets,
                          const int8_t *weights, int block_count, int32_t scores[PRODUCT_WINDOWS]);
};

DECLARE_KERNELS(products)
