/* Backpropagation through the sparse convolutions. For each tap's pairs of rows (from, to), with d the loss's
 * gradient at a layer's output:  dW[tap] += x[from]' d[to]  and  dx[from] += d[to] W[tap]'. */
#include "lab/train/network/backprop.h"

#include <string.h>

#include "base/memory.h"

static int input_width(int layer)
{
    return network_layers[network_layers[layer].input].width;
}

void network_randomise(float *weights, struct random *random)
{
    const float occupied_neighbours = 12, quiet = 0.3F;
    for (int index = 1; index < NETWORK_LAYERS; index++) {
        const struct layer *layer = &network_layers[index];
        float taps = layer->kind == CONV_SUBMANIFOLD ? occupied_neighbours : layer->kind == CONV_DOWN ? 4 : 1;
        float spread = sqrtf(2 / (taps * input_width(index)));
        if (layer->shortcut != NO_LAYER || index == NETWORK_LAYERS - 1)
            spread *= quiet;
        for (int i = 0; i < network_fan_in(index) * layer->width; i++)
            weights[network_offset(index) + i] = spread * random_normal(random);
    }
}

void network_forget_classes(float *weights)
{
    const int last = NETWORK_LAYERS - 1;
    for (int row = 0; row <= network_fan_in(last); row++)
        memset(weights + network_offset(last) + row * NETWORK_OUTPUTS, 0, OUTPUT_CLASSES * sizeof *weights);
}

void network_transpose(const float *weights, float *transposed)
{
    for (int layer = 1; layer < NETWORK_LAYERS; layer++) {
        int rows = input_width(layer), columns = network_layers[layer].width;
        for (int tap = 0; tap < conv_taps(network_layers[layer].kind); tap++) {
            int start = network_offset(layer) + tap * rows * columns;
            for (int column = 0; column < columns; column++)
                for (int row = 0; row < rows; row++)
                    transposed[start + column * rows + row] = weights[start + row * columns + column];
        }
    }
}

void activations_fit(struct activations *activations, const struct kernel_map *kernel_map)
{
    const int step = 1024;
    for (int layer = 1; layer < NETWORK_LAYERS; layer++) {
        int count = kernel_map_count(kernel_map, network_layers[layer].level);
        if (count < activations->capacities[layer])
            continue;
        free(activations->rows[layer]);
        activations->capacities[layer] = round_up(count + 1, step);
        activations->rows[layer] = memory_allocate_aligned(sizeof(float) * activations->capacities[layer] *
                                                           network_layers[layer].width);
    }
}

void activations_clear(struct activations *activations)
{
    for (int layer = 1; layer < NETWORK_LAYERS; layer++)
        free(activations->rows[layer]);
    *activations = (struct activations){0};
}

static void start_rows(float *restrict rows, int count, int width, const float *biases, const float *shortcut)
{
    for (int row = 0; row < count; row++)
        for (int i = 0; i < width; i++)
            rows[row * width + i] = shortcut ? biases[i] + shortcut[row * width + i] : biases[i];
}

const float *network_forward(const struct products_kernels *kernels, const float *weights,
                             struct cells *cells, const struct kernel_map *kernel_map,
                             struct activations *activations)
{
    float **rows = activations->rows;
    activations_fit(activations, kernel_map);
    rows[0] = cells->descriptors[0];
    for (int index = 1; index < NETWORK_LAYERS; index++) {
        const struct layer *layer = &network_layers[index];
        int count = kernel_map_count(kernel_map, layer->level),
            input_width = network_layers[layer->input].width;
        const float *matrix = weights + network_offset(index);
        float *out = rows[index];
        start_rows(out, count, layer->width, matrix + network_fan_in(index) * layer->width,
                   layer->shortcut == NO_LAYER ? NULL : rows[layer->shortcut]);
        for (int tap = 0; tap < conv_taps(layer->kind); tap++)
            kernels->multiply(kernel_map_pairs(kernel_map, layer->level, layer->kind, tap),
                              rows[layer->input], input_width, matrix + tap * input_width * layer->width, out,
                              layer->width);
        if (index < NETWORK_LAYERS - 1)
            for (int i = 0; i < count * layer->width; i++)
                out[i] = max_float(out[i], 0);
    }
    return rows[NETWORK_LAYERS - 1];
}

static void add_to(float *restrict sums, const float *restrict values, int count)
{
    for (int i = 0; i < count; i++)
        sums[i] += values[i];
}

void network_backward(const struct products_kernels *kernels, const float *transposed,
                      const struct kernel_map *kernel_map, const struct activations *activations,
                      struct activations *deltas, float *sums)
{
    const int last = NETWORK_LAYERS - 1;
    for (int index = 1; index < last; index++)
        memset(deltas->rows[index], 0,
               sizeof(float) * kernel_map_count(kernel_map, network_layers[index].level) *
                   network_layers[index].width);
    for (int index = last; index > 0; index--) {
        const struct layer *layer = &network_layers[index];
        int count = kernel_map_count(kernel_map, layer->level), width = layer->width,
            inputs = input_width(index);
        float *restrict delta = deltas->rows[index];
        const float *restrict rows = activations->rows[index];
        for (int i = 0; index < last && i < count * width; i++)
            delta[i] = rows[i] > 0 ? delta[i] : 0;
        if (layer->shortcut != NO_LAYER)
            add_to(deltas->rows[layer->shortcut], delta, count * width);
        float *bias_sums = sums + network_offset(index) + network_fan_in(index) * width;
        for (int row = 0; row < count; row++)
            add_to(bias_sums, delta + row * width, width);
        for (int tap = 0; tap < conv_taps(layer->kind); tap++) {
            struct row_pairs pairs = kernel_map_pairs(kernel_map, layer->level, layer->kind, tap);
            int start = network_offset(index) + tap * inputs * width;
            kernels->correlate(pairs, activations->rows[layer->input], inputs, delta, width, sums + start);
            if (layer->input > 0)
                kernels->multiply((struct row_pairs){pairs.count, pairs.to, pairs.from}, delta, width,
                                  transposed + start, deltas->rows[layer->input], inputs);
        }
    }
}
