/* Gradient descent on the network's weights. */
#pragma once

#include "lab/train/room.h"
#include "vision/furniture/network.h"

/* Both have network_offset(NETWORK_LAYERS) numbers. */
struct descent {
    float *weights, *momentum;
};

void descent_randomise(float *weights, struct random *random);

/* Makes a trained network forget its classes, and keep the rest. */
void descent_forget_classes(float *weights);

/* Transposes each tap's matrix, as descent_backward needs them. */
void descent_transpose(const float *weights, float *transposed);

/* Adds to `sums` the gradient of each weight. `slopes` holds that of the last layer's rows, and room for the
 * others, which it overwrites. */
void descent_backward(const struct products_kernels *kernels, const float *transposed,
                      const struct lattice *lattice, const struct activations *activations,
                      struct activations *slopes, float *sums);

/* Moves one layer against its gradient, which it overwrites. */
void descent_step(const struct products_kernels *kernels, struct descent *descent, int layer, float *sums,
                  float rate);
