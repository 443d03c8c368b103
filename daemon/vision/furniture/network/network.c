#include "vision/furniture/network/network.h"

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

struct network *network_create(void)
{
    struct network *network = NEW(struct network, 1);
    network->weights = memory_allocate_aligned(network_offset(NETWORK_LAYERS) * sizeof(float));
    network->bytes = memory_allocate_aligned(network_offset(NETWORK_LAYERS));
    return network;
}

void network_destroy(struct network *network)
{
    if (!network)
        return;
    free(network->weights);
    free(network->bytes);
    free(network);
}

static void quantise_layer(struct network *network, int layer)
{
    const int rows = network_fan_in(layer), width = network_layers[layer].width;
    const float *weights = network->weights + network_offset(layer), tiny = 1e-20F;
    int8_t *bytes = network->bytes + network_offset(layer);
    float *scales = network->scales[layer], steps[NETWORK_WIDEST], largest[NETWORK_WIDEST] = {0};
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < width; column++)
            largest[column] = max_float(largest[column], fabsf(weights[row * width + column]));
    for (int column = 0; column < width; column++) {
        scales[column] = max_float(largest[column], tiny) / INT8_MAX;
        steps[column] = 1 / scales[column];
        network->biases[layer][column] = weights[rows * width + column];
    }
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < width; column++) {
            int8_t byte = (int8_t)round_int(weights[row * width + column] * steps[column]);
            bytes[(row / 4 * width + column) * 4 + row % 4] = byte;
            if (network_layers[layer].input == 0)
                network->biases[layer][column] -= NETWORK_INPUT_SHIFT * scales[column] * (float)byte;
        }
}

void network_quantise(struct network *network)
{
    for (int layer = 1; layer < NETWORK_LAYERS; layer++)
        quantise_layer(network, layer);
}
