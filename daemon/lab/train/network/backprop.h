/* The network in floats: its first weights, its outputs and their gradient. */
#pragma once

#include "lab/train/data/room.h"
#include "vision/furniture/network/network.h"

/* Every layer's rows for one frame. Start from zero. */
struct activations {
    float *rows[NETWORK_LAYERS];
    int capacities[NETWORK_LAYERS];
};

/* Makes room for the kernel map's cells in every layer but the first. */
void activations_fit(struct activations *activations, const struct kernel_map *kernel_map);
void activations_clear(struct activations *activations);

/* In floats. Gives NETWORK_OUTPUTS for each cell, held by `activations`. The kernel map must be that of the
 * cells. */
const float *network_forward(const struct products_kernels *kernels, const float *weights,
                             struct cells *cells, const struct kernel_map *kernel_map,
                             struct activations *activations);

void network_randomise(float *weights, struct random *random);

/* Makes a trained network forget its classes, and keep the rest. */
void network_forget_classes(float *weights);

/* Transposes each tap's matrix, as network_backward needs them. */
void network_transpose(const float *weights, float *transposed);

/* Adds to `sums` the gradient of each weight. `deltas` holds that of the last layer's rows, and room for the
 * others, which it overwrites. */
void network_backward(const struct products_kernels *kernels, const float *transposed,
                      const struct kernel_map *kernel_map, const struct activations *activations,
                      struct activations *deltas, float *sums);
