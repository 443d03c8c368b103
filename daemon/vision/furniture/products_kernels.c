/* The matrix products keep a tile of TILE_ROWS rows by two vectors in registers. Lanes run across columns, so
 * the order of each sum is the same at every width. */
#include "base/numbers.h"
#include "base/vector.h"
#include "vision/furniture/products.h"

enum {
    TILE_ROWS = VECTOR_BYTES == 64 ? 8 : 4,
    TILE_COLUMNS = 2 * LANES_32,
    PAIRS_IN_CACHE = 64,
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared
#define EACH_TILE_ROW(row) _Pragma("GCC unroll 8") for (int row = 0; (row) < TILE_ROWS; (row)++)

struct tile_row {
    f32v left, right;
};

static inline struct tile_row load_row(const float *from)
{
    return (struct tile_row){load_f32(from), load_f32(from + LANES_32)};
}

static inline void store_row(float *to, struct tile_row row)
{
    store_f32(to, row.left);
    store_f32(to + LANES_32, row.right);
}

static inline struct tile_row add_scaled(struct tile_row sum, float scale, struct tile_row row)
{
    return (struct tile_row){sum.left + scale * row.left, sum.right + scale * row.right};
}

static void multiply(struct row_pairs pairs, const float *from, int from_width, const float *weights,
                     float *to, int to_width)
{
    for (int first = 0; first < pairs.count; first += TILE_ROWS) {
        const float *inputs[TILE_ROWS];
        float *outputs[TILE_ROWS];
        /* A short tile repeats its last pair, which stores the same sums twice. */
        EACH_TILE_ROW(row)
        {
            int pair = min_int(first + row, pairs.count - 1);
            inputs[row] = from + pairs.from[pair] * from_width;
            outputs[row] = to + pairs.to[pair] * to_width;
        }
        for (int column = 0; column < to_width; column += TILE_COLUMNS) {
            struct tile_row sums[TILE_ROWS];
            EACH_TILE_ROW(row)
            sums[row] = load_row(outputs[row] + column);
            for (long i = 0; i < from_width; i++) {
                struct tile_row weight = load_row(weights + i * to_width + column);
                EACH_TILE_ROW(row)
                sums[row] = add_scaled(sums[row], inputs[row][i], weight);
            }
            EACH_TILE_ROW(row)
            store_row(outputs[row] + column, sums[row]);
        }
    }
}

static void correlate(struct row_pairs pairs, const float *from, int from_width, const float *to,
                      int to_width, float *sums)
{
    for (int first = 0; first < pairs.count; first += PAIRS_IN_CACHE) {
        int end = min_int(first + PAIRS_IN_CACHE, pairs.count);
        for (int column = 0; column < to_width; column += TILE_COLUMNS)
            for (int i = 0; i < from_width; i += TILE_ROWS) {
                struct tile_row tile[TILE_ROWS];
                EACH_TILE_ROW(row)
                tile[row] = load_row(sums + (i + row) * to_width + column);
                for (int pair = first; pair < end; pair++) {
                    const float *input = from + pairs.from[pair] * from_width + i;
                    struct tile_row output = load_row(to + pairs.to[pair] * to_width + column);
                    EACH_TILE_ROW(row)
                    tile[row] = add_scaled(tile[row], input[row], output);
                }
                EACH_TILE_ROW(row)
                store_row(sums + (i + row) * to_width + column, tile[row]);
            }
    }
}

static void multiply_bytes(struct row_pairs pairs, const struct quantised_rows *from, const int8_t *weights,
                           float *to, int to_width)
{
    const long from_width = from->width;
    for (int first = 0; first < pairs.count; first += TILE_ROWS) {
        const uint8_t *inputs[TILE_ROWS];
        EACH_TILE_ROW(row)
        inputs[row] = from->bytes + pairs.from[min_int(first + row, pairs.count - 1)] * from_width;
        for (int column = 0; column < to_width; column += TILE_COLUMNS) {
            i32v left[TILE_ROWS] = {0}, right[TILE_ROWS] = {0};
            for (long i = 0; i < from_width; i += 4) {
                const int8_t *quads = weights + i * to_width + 4 * column;
                i8v left_weights = load_i8(quads), right_weights = load_i8(quads + VECTOR_BYTES);
                EACH_TILE_ROW(row)
                {
                    left[row] = add_dot_one_quad(left[row], inputs[row] + i, left_weights);
                    right[row] = add_dot_one_quad(right[row], inputs[row] + i, right_weights);
                }
            }
            EACH_TILE_ROW(row)
            if (first + row < pairs.count) {
                float *output = to + pairs.to[first + row] * to_width + column;
                store_row(output, add_scaled(load_row(output), from->scales[pairs.from[first + row]],
                                             (struct tile_row){to_f32(left[row]), to_f32(right[row])}));
            }
        }
    }
}

static inline __attribute__((always_inline)) void activate_rows(int width, const float *restrict sums,
                                                                int count, const float *restrict scales,
                                                                const float *restrict biases,
                                                                const struct quantised_rows *shortcut,
                                                                const struct quantised_rows *out)
{
    for (int row = 0; row < count; row++, sums += width) {
        float values[PRODUCT_MOST_WIDTH];
        for (int j = 0; j < width; j++)
            values[j] = sums[j] * scales[j] + biases[j];
        for (int j = 0; shortcut && j < width; j++)
            values[j] += shortcut->scales[row] * (float)shortcut->bytes[row * width + j];
        f32v largest_lanes = splat_f32(PRODUCT_LEAST_ACTIVATION);
        for (int j = 0; j < width; j += LANES_32) {
            f32v value =
                min_f32(max_f32(load_f32(values + j), splat_f32(0)), splat_f32(PRODUCT_MOST_ACTIVATION));
            store_f32(values + j, value);
            largest_lanes = max_f32(largest_lanes, value);
        }
        const float largest = largest_f32(largest_lanes), steps = INT8_MAX / largest;
        uint8_t *restrict bytes = out->bytes + row * width;
        out->scales[row] = largest * (1.0F / INT8_MAX);
        for (int j = 0; j < width; j++)
            bytes[j] = (uint8_t)(values[j] * steps + 0.5F);
    }
}

/* Each width gets its own loops, which are then unrolled. */
static void activate(const float *sums, int count, const float *scales, const float *biases,
                     const struct quantised_rows *shortcut, const struct quantised_rows *out)
{
    if (out->width == PRODUCT_WIDTH_STEP)
        activate_rows(PRODUCT_WIDTH_STEP, sums, count, scales, biases, shortcut, out);
    else if (out->width == 2 * PRODUCT_WIDTH_STEP)
        activate_rows(2 * PRODUCT_WIDTH_STEP, sums, count, scales, biases, shortcut, out);
    else
        activate_rows(PRODUCT_MOST_WIDTH, sums, count, scales, biases, shortcut, out);
}

static void score_windows(const uint8_t *const windows[PRODUCT_WINDOWS], const int32_t *offsets,
                          const int8_t *weights, int block_count, int32_t scores[PRODUCT_WINDOWS])
{
    i32v sums[PRODUCT_WINDOWS] = {0};
    for (int block = 0; block < block_count; block++)
        for (int i = 0; i < PRODUCT_BLOCK_BYTES; i += VECTOR_BYTES) {
            i8v weight = load_i8(weights + block * PRODUCT_BLOCK_BYTES + i);
#pragma GCC unroll 9
            for (int window = 0; window < PRODUCT_WINDOWS; window++)
                sums[window] =
                    add_dot_quads(sums[window], load_u8(windows[window] + offsets[block] + i), weight);
        }
#pragma GCC unroll 9
    for (int window = 0; window < PRODUCT_WINDOWS; window++)
        scores[window] = sum_i32(sums[window]);
}

const struct products_kernels KERNEL_TABLE(products) = {multiply, correlate, multiply_bytes, activate,
                                                        score_windows};
