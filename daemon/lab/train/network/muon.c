/* The Muon optimiser: Nesterov momentum, with each layer's step G replaced by the nearest semi-orthogonal
 * matrix, G (G'G)^(-1/2), so that every direction is learned at the same pace. A quintic Newton-Schulz
 * iteration finds the factor; here it runs on the small Gram matrix G'G instead of on G. */
#include "lab/train/network/muon.h"

#include <string.h>

#include "base/memory.h"

enum { ORTHOGONAL_ROUNDS = 5, WIDEST = NETWORK_WIDEST, TALLEST = 27 * WIDEST + 1 };

#define MOMENTUM 0.9F
#define WEIGHT_DECAY 0.035F

struct squares {
    const struct products_kernels *kernels;
    struct row_pairs rows;
    float gram[WIDEST * WIDEST], factor[WIDEST * WIDEST], whitener[WIDEST * WIDEST], product[WIDEST * WIDEST];
};

/* `result` may be `a` or `b`. */
static void multiply_squares(struct squares *squares, const float *a, const float *b, float *result)
{
    int side = squares->rows.count;
    memset(squares->product, 0, sizeof(float) * side * side);
    squares->kernels->multiply(squares->rows, a, side, b, squares->product, side);
    memcpy(result, squares->product, sizeof(float) * side * side);
}

/* Finds W such that X W has singular values near 1, where `gram` is X'X. */
static void find_whitener(struct squares *squares)
{
    const float linear = 3.4445F, cubic = -4.775F, quintic = 2.0315F, tiny = 1e-12F;
    int side = squares->rows.count;
    float trace = tiny;
    for (int i = 0; i < side; i++)
        trace += squares->gram[i * (side + 1)];
    for (int i = 0; i < side * side; i++) {
        squares->gram[i] /= trace;
        squares->whitener[i] = i % (side + 1) == 0 ? 1 / sqrtf(trace) : 0;
    }
    for (int round = 0; round < ORTHOGONAL_ROUNDS; round++) {
        multiply_squares(squares, squares->gram, squares->gram, squares->factor);
        for (int i = 0; i < side * side; i++)
            squares->factor[i] = quintic * squares->factor[i] + cubic * squares->gram[i];
        for (int i = 0; i < side; i++)
            squares->factor[i * (side + 1)] += linear;
        multiply_squares(squares, squares->whitener, squares->factor, squares->whitener);
        multiply_squares(squares, squares->gram, squares->factor, squares->gram);
        multiply_squares(squares, squares->factor, squares->gram, squares->gram);
    }
}

void muon_step(const struct products_kernels *kernels, struct muon *muon, int layer, float *sums, float rate)
{
    int rows = network_fan_in(layer) + 1, width = network_layers[layer].width, start = network_offset(layer);
    float *restrict weights = muon->weights + start, *restrict momentum = muon->momentum + start;
    float *restrict step = sums + start;
    for (int i = 0; i < rows * width; i++) {
        momentum[i] = MOMENTUM * momentum[i] + step[i];
        step[i] += MOMENTUM * momentum[i];
        weights[i] *= 1 - rate * WEIGHT_DECAY;
    }
    uint16_t order[TALLEST];
    for (int i = 0; i < TALLEST; i++)
        order[i] = i;
    struct row_pairs each_row = {rows, order, order};
    struct squares *squares = NEW(struct squares, 1);
    squares->kernels = kernels;
    squares->rows = (struct row_pairs){width, order, order};
    kernels->correlate(each_row, step, width, step, width, squares->gram);
    find_whitener(squares);
    for (int i = 0; i < width * width; i++)
        squares->whitener[i] *= -rate;
    kernels->multiply(each_row, step, width, squares->whitener, weights, width);
    free(squares);
}
