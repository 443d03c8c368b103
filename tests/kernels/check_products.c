#include <math.h>

#include "check.h"
#include "vision/furniture/products.h"

enum { MOST_ROWS = 150, MOST_BLOCKS = 40 };

struct product {
    struct row_pairs pairs;
    int from_width, to_width;
    const float *from;
};

static float *make_floats(struct check *check, int count)
{
    float *floats = check_input(check, count, sizeof *floats);
    for (int i = 0; i < count; i++)
        floats[i] = random_normal(&check->random);
    return floats;
}

static struct check_output make_sums(struct check *check, int count)
{
    struct check_output sums = check_output(check, count, sizeof(float));
    for (int i = 0; i < count; i++)
        ((float *)sums.expected)[i] = ((float *)sums.actual)[i] = random_normal(&check->random);
    return sums;
}

static struct product make_product(struct check *check)
{
    const int coprime_step = 7;
    int count = check_size(check, MOST_ROWS) - 1;
    uint16_t *from = check_input(check, MOST_ROWS, sizeof *from),
             *to = check_input(check, MOST_ROWS, sizeof *to);
    for (int i = 0; i < count; i++) {
        from[i] %= MOST_ROWS;
        to[i] = i * coprime_step % MOST_ROWS;
    }
    struct product product = {.pairs = {count, from, to},
                              .from_width = PRODUCT_DEPTH_STEP * check_size(check, 4)};
    product.to_width = PRODUCT_WIDTH_STEP * check_size(check, 3);
    product.from = make_floats(check, MOST_ROWS * product.from_width);
    return product;
}

KERNEL_CHECK(products_multiply)
{
    struct product p = make_product(check);
    const float *weights = make_floats(check, p.from_width * p.to_width);
    struct check_output to = make_sums(check, MOST_ROWS * p.to_width);
    products_kernels_reference.multiply(p.pairs, p.from, p.from_width, weights, to.expected, p.to_width);
    products_kernels_for(check->level)
        ->multiply(p.pairs, p.from, p.from_width, weights, to.actual, p.to_width);
}

KERNEL_CHECK(products_correlate)
{
    struct product p = make_product(check);
    const float *to = make_floats(check, MOST_ROWS * p.to_width);
    struct check_output sums = make_sums(check, p.from_width * p.to_width);
    products_kernels_reference.correlate(p.pairs, p.from, p.from_width, to, p.to_width, sums.expected);
    products_kernels_for(check->level)->correlate(p.pairs, p.from, p.from_width, to, p.to_width, sums.actual);
}

static struct quantised_rows make_quantised(struct check *check, int width)
{
    struct quantised_rows rows = {width, check_input(check, MOST_ROWS * width, 1),
                                  make_floats(check, MOST_ROWS)};
    for (int i = 0; i < MOST_ROWS * width; i++)
        rows.bytes[i] &= INT8_MAX;
    return rows;
}

KERNEL_CHECK(products_multiply_bytes)
{
    struct product p = make_product(check);
    struct quantised_rows from = make_quantised(check, PRODUCT_WIDTH_STEP * check_size(check, 3));
    const int8_t *weights = check_input(check, from.width * p.to_width, 1);
    struct check_output to = make_sums(check, MOST_ROWS * p.to_width);
    products_kernels_reference.multiply_bytes(p.pairs, &from, weights, to.expected, p.to_width);
    products_kernels_for(check->level)->multiply_bytes(p.pairs, &from, weights, to.actual, p.to_width);
}

KERNEL_CHECK(products_activate)
{
    int count = check_size(check, MOST_ROWS), width = PRODUCT_WIDTH_STEP * check_size(check, 3);
    float *sums = make_floats(check, count * width);
    sums[0] = NAN;
    sums[1] = count % 2 ? INFINITY : 0;
    const float *scales = make_floats(check, width), *biases = make_floats(check, width);
    struct quantised_rows rows = make_quantised(check, width),
                          *shortcut = random_below(&check->random, 2) ? &rows : NULL;
    struct check_output bytes = check_output(check, count * width, 1), steps = make_sums(check, count);
    products_kernels_reference.activate(sums, count, scales, biases, shortcut,
                                        &(struct quantised_rows){width, bytes.expected, steps.expected});
    products_kernels_for(check->level)
        ->activate(sums, count, scales, biases, shortcut,
                   &(struct quantised_rows){width, bytes.actual, steps.actual});
}

KERNEL_CHECK(products_score_windows)
{
    const int reach = MOST_BLOCKS * PRODUCT_BLOCK_BYTES, size = 2 * reach + PRODUCT_BLOCK_BYTES;
    int block_count = check_size(check, MOST_BLOCKS);
    uint8_t *volume = check_input(check, size, 1);
    for (int i = 0; i < size; i++)
        volume[i] &= INT8_MAX;
    const int8_t *weights = check_input(check, block_count, PRODUCT_BLOCK_BYTES);
    int32_t offsets[MOST_BLOCKS];
    for (int i = 0; i < block_count; i++)
        offsets[i] = (int32_t)random_below(&check->random, reach);
    const uint8_t *windows[PRODUCT_WINDOWS];
    for (int i = 0; i < PRODUCT_WINDOWS; i++)
        windows[i] = volume + random_below(&check->random, reach);
    struct check_output scores = check_output(check, PRODUCT_WINDOWS, sizeof(int32_t));
    products_kernels_reference.score_windows(windows, offsets, weights, block_count, scores.expected);
    products_kernels_for(check->level)->score_windows(windows, offsets, weights, block_count, scores.actual);
}
