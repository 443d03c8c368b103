/* The optimiser is Muon: momentum, with each layer's step made orthogonal by Newton-Schulz iteration, so that
 * every direction is learned at the same pace. The iteration runs on the step's small Gram matrix. */
#include "lab/train/descent.h"

#include <string.h>

#include "base/memory.h"

enum { ORTHOGONAL_ROUNDS = 5, WIDEST = 96, TALLEST = 27 * WIDEST + 1 };

#define MOMENTUM 0.9F
#define WEIGHT_DECAY 0.035F

static int input_width(int layer)
{
    return network_layers[network_layers[layer].input].width;
}

void descent_randomise(float *weights, struct random *random)
{
    const float occupied_neighbours = 12, quiet = 0.3F;
    for (int index = 1; index < NETWORK_LAYERS; index++) {
        const struct layer *layer = &network_layers[index];
        float taps = layer->reach == REACH_AROUND     ? occupied_neighbours
                     : layer->reach == REACH_CHILDREN ? 4
                                                      : 1;
        float spread = sqrtf(2 / (taps * input_width(index)));
        if (layer->shortcut != NO_LAYER || index == NETWORK_LAYERS - 1)
            spread *= quiet;
        for (int i = 0; i < network_fan_in(index) * layer->width; i++)
            weights[network_offset(index) + i] = spread * random_normal(random);
    }
}

void descent_forget_classes(float *weights)
{
    const int last = NETWORK_LAYERS - 1;
    for (int row = 0; row <= network_fan_in(last); row++)
        memset(weights + network_offset(last) + row * NETWORK_OUTPUTS, 0, OUTPUT_CLASSES * sizeof *weights);
}

void descent_transpose(const float *weights, float *transposed)
{
    for (int layer = 1; layer < NETWORK_LAYERS; layer++) {
        int rows = input_width(layer), columns = network_layers[layer].width;
        for (int tap = 0; tap < reach_taps(network_layers[layer].reach); tap++) {
            int start = network_offset(layer) + tap * rows * columns;
            for (int column = 0; column < columns; column++)
                for (int row = 0; row < rows; row++)
                    transposed[start + column * rows + row] = weights[start + row * columns + column];
        }
    }
}

static void add_to(float *restrict sums, const float *restrict values, int count)
{
    for (int i = 0; i < count; i++)
        sums[i] += values[i];
}

void descent_backward(const struct products_kernels *kernels, const float *transposed,
                      const struct lattice *lattice, const struct activations *activations,
                      struct activations *slopes, float *sums)
{
    const int last = NETWORK_LAYERS - 1;
    for (int index = 1; index < last; index++)
        memset(slopes->rows[index], 0,
               sizeof(float) * lattice_count(lattice, network_layers[index].level) *
                   network_layers[index].width);
    for (int index = last; index > 0; index--) {
        const struct layer *layer = &network_layers[index];
        int count = lattice_count(lattice, layer->level), width = layer->width, inputs = input_width(index);
        float *restrict slope = slopes->rows[index];
        const float *restrict rows = activations->rows[index];
        for (int i = 0; index < last && i < count * width; i++)
            slope[i] = rows[i] > 0 ? slope[i] : 0;
        if (layer->shortcut != NO_LAYER)
            add_to(slopes->rows[layer->shortcut], slope, count * width);
        float *bias_sums = sums + network_offset(index) + network_fan_in(index) * width;
        for (int row = 0; row < count; row++)
            add_to(bias_sums, slope + row * width, width);
        for (int tap = 0; tap < reach_taps(layer->reach); tap++) {
            struct row_pairs pairs = lattice_pairs(lattice, layer->level, layer->reach, tap);
            int start = network_offset(index) + tap * inputs * width;
            kernels->correlate(pairs, activations->rows[layer->input], inputs, slope, width, sums + start);
            if (layer->input > 0)
                kernels->multiply((struct row_pairs){pairs.count, pairs.to, pairs.from}, slope, width,
                                  transposed + start, slopes->rows[layer->input], inputs);
        }
    }
}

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

void descent_step(const struct products_kernels *kernels, struct descent *descent, int layer, float *sums,
                  float rate)
{
    int rows = network_fan_in(layer) + 1, width = network_layers[layer].width, start = network_offset(layer);
    float *restrict weights = descent->weights + start, *restrict momentum = descent->momentum + start;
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
