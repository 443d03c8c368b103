/* The verifier: a small network that turns the features of a hypothesis into its odds, whatever its label. */
#pragma once

#include "vision/objects/verify/features.h"

enum { FIRST_WIDTH = 96, SECOND_WIDTH = 32 };

/* As trained. A weight is its byte times the scale of its input. */
struct network_weights {
    float usual[2][FEATURE_COUNT]; /* the mean features of right hypotheses: of views, and of meshes */
    float first_scales[FEATURE_COUNT], second_scales[FIRST_WIDTH];
    float first_biases[FIRST_WIDTH], second_biases[SECOND_WIDTH], last[SECOND_WIDTH], last_bias;
    float rival_weight; /* how much a rival's odds take from the winner's */
    int8_t first[FEATURE_COUNT][FIRST_WIDTH], second[FIRST_WIDTH][SECOND_WIDTH];
};

extern const struct network_weights NETWORK_WEIGHTS;

/* Ready to run. */
struct network {
    float first[FEATURE_COUNT][FIRST_WIDTH], second[FIRST_WIDTH][SECOND_WIDTH];
};

void network_prepare(struct network *network);

/* The logarithm of the odds. */
float network_odds(const struct network *network, const float features[FEATURE_COUNT]);

/* What counted most against a hypothesis, as a clause for people. */
const char *network_complaint(const struct network *network, const float features[FEATURE_COUNT]);
