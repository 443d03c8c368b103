/* A multilayer perceptron: odds = c . relu(B relu(A x + a) + b) + d. Each sum is taken in the order of its
 * inputs, so the result has the same bits on every machine. */
#include "vision/objects/verify/network.h"

#include <string.h>

#include "base/memory.h"

void network_prepare(struct network *network)
{
    const struct network_weights *weights = &NETWORK_WEIGHTS;
    for (int input = 0; input < FEATURE_COUNT; input++)
        for (int unit = 0; unit < FIRST_WIDTH; unit++)
            network->first[input][unit] = (float)weights->first[input][unit] * weights->first_scales[input];
    for (int input = 0; input < FIRST_WIDTH; input++)
        for (int unit = 0; unit < SECOND_WIDTH; unit++)
            network->second[input][unit] =
                (float)weights->second[input][unit] * weights->second_scales[input];
}

/* `outputs` starts with the biases. */
static inline void run_layer(const float *inputs, int input_count, const float *weights,
                             float *restrict outputs, int width)
{
    for (int input = 0; input < input_count; input++)
        for (int unit = 0; unit < width && inputs[input] != 0; unit++)
            outputs[unit] += inputs[input] * weights[input * width + unit];
    for (int unit = 0; unit < width; unit++)
        outputs[unit] = max_float(outputs[unit], 0);
}

float network_odds(const struct network *network, const float features[FEATURE_COUNT])
{
    float first[FIRST_WIDTH], second[SECOND_WIDTH], odds = NETWORK_WEIGHTS.last_bias;
    memcpy(first, NETWORK_WEIGHTS.first_biases, sizeof first);
    memcpy(second, NETWORK_WEIGHTS.second_biases, sizeof second);
    run_layer(features, FEATURE_COUNT, network->first[0], first, FIRST_WIDTH);
    run_layer(first, FIRST_WIDTH, network->second[0], second, SECOND_WIDTH);
    for (int unit = 0; unit < SECOND_WIDTH; unit++)
        odds += second[unit] * NETWORK_WEIGHTS.last[unit];
    return odds;
}

/* Each covers the features from its own to the next one's. */
static const struct {
    enum feature first;
    const char *clause;
} COMPLAINTS[] = {
    {FEATURE_CELLS, "it is too far away, and covers too few pixels"},
    {FEATURE_ON_SUPPORT, "too little of it is in view"},
    {FEATURE_SEEN_THROUGH, "the camera sees through where it would be"},
    {FEATURE_IN_HOLE, "there is no depth where it would be"},
    {FEATURE_RESIDUAL, "the surface there has another shape"},
    {FEATURE_EDGE_STEP, "the thing there has another outline"},
    {FEATURE_OUTSIDE_BOX, "the thing there has another size"},
    {FEATURE_SUNK, "it would not rest on the surface under it"},
    {FEATURE_SHADE_GAP, "its colours differ from those taught"},
    {FEATURE_SHADE_CORRELATION, "its pattern differs from that taught"},
    {FEATURE_COUNT, NULL},
};

/* The group of features that would raise the odds most by being as usual. */
const char *network_complaint(const struct network *network, const float features[FEATURE_COUNT])
{
    const float *usual = NETWORK_WEIGHTS.usual[features[FEATURE_FROM_MESH] > 0];
    const char *worst = NULL;
    float best_odds = -INFINITY;
    for (size_t i = 0; i + 1 < COUNT_OF(COMPLAINTS); i++) {
        float mended[FEATURE_COUNT];
        memcpy(mended, features, sizeof mended);
        memcpy(mended + COMPLAINTS[i].first, usual + COMPLAINTS[i].first,
               (COMPLAINTS[i + 1].first - COMPLAINTS[i].first) * sizeof *usual);
        float odds = network_odds(network, mended);
        if (odds > best_odds &&
            (COMPLAINTS[i].first < FEATURE_SHADE_GAP || features[FEATURE_BY_COLOUR] > 0)) {
            best_odds = odds;
            worst = COMPLAINTS[i].clause;
        }
    }
    return worst;
}
