/* Dynamic quantisation. Each row of activations is stored as 7-bit steps of its own largest value, and each
 * column of weights as signed bytes, so that a layer is
 *
 *     out[to][j] = relu(bias[j] + column_scale[j] * sum over taps of row_scale[from] * (bytes[from] .
 * weights[j])
 *                       + shortcut[to][j]).
 *
 * The dot products are exact integers, and four to eight times as fast as in floats. */
#include "vision/furniture/network/inference.h"

#include <string.h>

#include "base/memory.h"

struct inference {
    const struct products_kernels *kernels;
    struct quantised_rows layers[NETWORK_LAYERS - 1];
    float *sums; /* CELLS_MOST rows */
};

struct inference *inference_create(enum cpu_level level)
{
    struct inference *inference = NEW(struct inference, 1);
    inference->kernels = products_kernels_for(level);
    /* Pages that no frame reaches are never touched. */
    inference->sums = NEW(float, CELLS_MOST *NETWORK_WIDEST);
    for (int layer = 0; layer < NETWORK_LAYERS - 1; layer++) {
        int width = network_layers[layer].width;
        inference->layers[layer] =
            (struct quantised_rows){width, NEW(uint8_t, CELLS_MOST * width), NEW(float, CELLS_MOST)};
    }
    return inference;
}

void inference_destroy(struct inference *inference)
{
    if (!inference)
        return;
    for (int layer = 0; layer < NETWORK_LAYERS - 1; layer++) {
        free(inference->layers[layer].bytes);
        free(inference->layers[layer].scales);
    }
    free(inference->sums);
    free(inference);
}

static void quantise_input(struct inference *inference, const float *descriptors, int count)
{
    float scales[DESCRIPTOR_SIZE], biases[DESCRIPTOR_SIZE];
    for (int i = 0; i < DESCRIPTOR_SIZE; i++) {
        scales[i] = 1;
        biases[i] = NETWORK_INPUT_SHIFT;
    }
    inference->kernels->activate(descriptors, count, scales, biases, NULL, &inference->layers[0]);
}

const float *inference_run(struct inference *inference, const struct network *network,
                           const struct kernel_map *kernel_map, const float *descriptors)
{
    const int last = NETWORK_LAYERS - 1, cell_count = kernel_map_count(kernel_map, 0);
    float *sums = inference->sums;
    quantise_input(inference, descriptors, cell_count);
    for (int index = 1; index <= last; index++) {
        const struct layer *layer = &network_layers[index];
        const struct quantised_rows *input = &inference->layers[layer->input];
        const int8_t *weights = network->bytes + network_offset(index);
        int count = kernel_map_count(kernel_map, layer->level);
        memset(sums, 0, sizeof *sums * count * layer->width);
        for (int tap = 0; tap < conv_taps(layer->kind); tap++)
            inference->kernels->multiply_bytes(kernel_map_pairs(kernel_map, layer->level, layer->kind, tap),
                                               input, weights + tap * input->width * layer->width, sums,
                                               layer->width);
        if (index < last)
            inference->kernels->activate(sums, count, network->scales[index], network->biases[index],
                                         layer->shortcut == NO_LAYER ? NULL
                                                                     : &inference->layers[layer->shortcut],
                                         &inference->layers[index]);
    }
    for (float *restrict row = sums; row < sums + cell_count * NETWORK_OUTPUTS; row += NETWORK_OUTPUTS)
        for (int i = 0; i < NETWORK_OUTPUTS; i++)
            row[i] = row[i] * network->scales[last][i] + network->biases[last][i];
    return sums;
}
