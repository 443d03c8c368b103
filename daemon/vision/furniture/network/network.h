/* A small U-Net of submanifold sparse 3D convolutions over the occupied cells. For each cell it gives the
 * odds of each class and, as VoteNet's seeds do, a vote for the box of the object that the cell is part of.
 */
#pragma once

#include "vision/furniture/network/kernel_map.h"

enum { NETWORK_LAYERS = 20, NETWORK_WIDEST = 96, NETWORK_OUTPUTS = 32, NO_LAYER = -1 };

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

/* Added to every descriptor before it is quantised, as bytes have no sign. */
#define NETWORK_INPUT_SHIFT 2.0F

struct network {
    float *weights; /* as trained and stored */
    /* What inference reads. Each tap's matrix is [input / 4][output][input % 4], at its place among the
     * weights. */
    int8_t *bytes;
    float scales[NETWORK_LAYERS][NETWORK_WIDEST], biases[NETWORK_LAYERS][NETWORK_WIDEST];
};

/* With all weights zero. */
struct network *network_create(void);

/* Accepts NULL. */
void network_destroy(struct network *network);

/* Call it after changing the weights. */
void network_quantise(struct network *network);
