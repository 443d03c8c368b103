/* Small networks that turn the features of a hypothesis into its odds, whatever its label. */
#pragma once

#include "vision/objects/verify/features.h"

enum { MOST_UNITS = 128 };

/* A weight is its byte times the scale of its input. */
struct layer_weights {
    int width;
    const int8_t *bytes; /* input after input */
    const float *scales, *biases;
};

enum { LAYER_COUNT = 3 };

/* As trained. */
struct network_weights {
    struct layer_weights layers[LAYER_COUNT];
    float rival_weight;         /* how much a rival's odds take from the winner's */
    float copy_odds[2];         /* added for the second copy of a label in a frame, and for each later one */
    float usual[FEATURE_COUNT]; /* the mean features of right hypotheses */
};

extern const struct network_weights SCREEN_WEIGHTS, VIEW_WEIGHTS, MESH_WEIGHTS;

/* Ready to run. */
struct network {
    const struct network_weights *trained;
    float *weights[LAYER_COUNT];
};

void network_prepare(struct network *network, const struct network_weights *trained);
void network_clear(struct network *network);

/* The logarithm of the odds. */
float network_odds(const struct network *network, const float features[FEATURE_COUNT]);

/* What counted most against a hypothesis, as a clause for people. */
const char *network_complaint(const struct network *network, const float features[FEATURE_COUNT]);
