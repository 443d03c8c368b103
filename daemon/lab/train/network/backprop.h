/* The network's first weights, and their gradient. */
#pragma once

#include "lab/train/data/room.h"
#include "vision/furniture/network.h"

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
