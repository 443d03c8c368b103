/* The optimiser of the network's weights. */
#pragma once

#include "vision/furniture/network/network.h"

/* Both have network_offset(NETWORK_LAYERS) numbers. */
struct muon {
    float *weights, *momentum;
};

/* Moves one layer against its gradient, which it overwrites. */
void muon_step(const struct products_kernels *kernels, struct muon *muon, int layer, float *sums, float rate);
