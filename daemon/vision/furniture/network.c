#include "vision/furniture/network.h"

#include "base/memory.h"

const struct layer network_layers[NETWORK_LAYERS] = {
    [0] = {0, DESCRIPTOR_SIZE, CONV_POINTWISE, NO_LAYER, NO_LAYER},
    [1] = {0, 64, CONV_POINTWISE, 0, NO_LAYER},
    [2] = {0, 32, CONV_POINTWISE, 1, NO_LAYER},
    [3] = {0, 32, CONV_SUBMANIFOLD, 2, 2},
    [4] = {1, 64, CONV_DOWN, 3, NO_LAYER},
    [5] = {1, 64, CONV_SUBMANIFOLD, 4, NO_LAYER},
    [6] = {1, 64, CONV_SUBMANIFOLD, 5, 4},
    [7] = {2, 96, CONV_DOWN, 6, NO_LAYER},
    [8] = {2, 96, CONV_SUBMANIFOLD, 7, NO_LAYER},
    [9] = {2, 96, CONV_SUBMANIFOLD, 8, 7},
    [10] = {3, 96, CONV_DOWN, 9, NO_LAYER},
    [11] = {3, 96, CONV_SUBMANIFOLD, 10, NO_LAYER},
    [12] = {3, 96, CONV_SUBMANIFOLD, 11, 10},
    [13] = {2, 96, CONV_UP, 12, 9},
    [14] = {2, 96, CONV_SUBMANIFOLD, 13, 13},
    [15] = {1, 64, CONV_UP, 14, 6},
    [16] = {1, 64, CONV_SUBMANIFOLD, 15, 15},
    [17] = {0, 64, CONV_UP, 16, 1},
    [18] = {0, 64, CONV_POINTWISE, 17, 17},
    [19] = {0, NETWORK_OUTPUTS, CONV_POINTWISE, 18, NO_LAYER},
};

int network_fan_in(int layer)
{
    return conv_taps(network_layers[layer].kind) * network_layers[network_layers[layer].input].width;
}

int network_offset(int layer)
{
    int offset = 0;
    for (int before = 1; before < layer; before++)
        offset += (network_fan_in(before) + 1) * network_layers[before].width;
    return offset;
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

const float *network_run(const struct products_kernels *kernels, const float *weights, struct cells *cells,
                         const struct kernel_map *kernel_map, struct activations *activations)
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
