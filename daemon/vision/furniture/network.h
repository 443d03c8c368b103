/* The second stage's network: a small U-Net of sparse 3D convolutions over the occupied cells. For each cell
 * it gives the odds of each class, and a vote for the box of the instance that the cell is part of. */
#pragma once

#include "vision/furniture/kernel_map.h"

enum { NETWORK_LAYERS = 20, NETWORK_OUTPUTS = 32, NO_LAYER = -1 };

/* rows = max(0, bias + convolution(rows of `input`) + rows of `shortcut`); the last layer keeps its sign.
 * Layer 0 stands for the cells' descriptors, and has no weights. */
struct layer {
    int level, width;
    enum conv_kind kind;
    int input, shortcut;
};

extern const struct layer network_layers[NETWORK_LAYERS];

/* Each layer's weights are a matrix [tap][input][output] and then a row of biases. This is where they start
 * among all; NETWORK_LAYERS gives the total. */
int network_offset(int layer);

/* Rows of the matrix, without the biases. */
int network_fan_in(int layer);

/* Every layer's rows for one frame. Start from zero. */
struct activations {
    float *rows[NETWORK_LAYERS];
    int capacities[NETWORK_LAYERS];
};

/* Makes room for the kernel map's cells in every layer but the first. */
void activations_fit(struct activations *activations, const struct kernel_map *kernel_map);
void activations_clear(struct activations *activations);

/* Gives NETWORK_OUTPUTS for each cell, held by `activations`. The kernel map must be that of the cells. */
const float *network_run(const struct products_kernels *kernels, const float *weights, struct cells *cells,
                         const struct kernel_map *kernel_map, struct activations *activations);
