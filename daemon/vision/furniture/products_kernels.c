/* Both float products keep a tile of TILE_ROWS rows by two vectors in registers. Lanes run across columns, so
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

static void score_windows(const uint8_t *const windows[PRODUCT_WINDOWS], const int32_t *offsets,
                          const int8_t *weights, int block_count, int32_t scores[PRODUCT_WINDOWS])
{
    i32v sums[PRODUCT_WINDOWS] = {0};
    for (int block = 0; block < block_count; block++)
        for (int i = 0; i < PRODUCT_BLOCK_BYTES; i += VECTOR_BYTES) {
            i8v weight = load_i8(weights + block * PRODUCT_BLOCK_BYTES + i);
#pragma GCC unroll 4
            for (int window = 0; window < PRODUCT_WINDOWS; window++)
                sums[window] =
                    add_dot_quads(sums[window], load_u8(windows[window] + offsets[block] + i), weight);
        }
#pragma GCC unroll 4
    for (int window = 0; window < PRODUCT_WINDOWS; window++)
        scores[window] = sum_i32(sums[window]);
}

const struct products_kernels KERNEL_TABLE(products) = {multiply, correlate, score_windows};
