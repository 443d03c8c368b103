/* A multilayer perceptron: odds = c . relu(B relu(A x + a) + b) + d. Each sum is taken in the order of its
 * inputs, so the result has the same bits on every machine. */
#include "vision/objects/verify/network.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"

enum { QUAD = 4, BLOCK_UNITS = 16 };

typedef float quad __attribute__((vector_size(QUAD * sizeof(float))));

void network_prepare(struct network *network, const struct network_weights *trained)
{
    network->trained = trained;
    for (int i = 0, input_count = FEATURE_COUNT; i < LAYER_COUNT; input_count = trained->layers[i++].width) {
        const struct layer_weights *layer = &trained->layers[i];
        assert(layer->width <= MOST_UNITS && (layer->width % BLOCK_UNITS == 0 || i + 1 == LAYER_COUNT));
        network->weights[i] = NEW(float, (size_t)input_count * layer->width);
        for (int k = 0; k < input_count * layer->width; k++)
            network->weights[i][k] = (float)layer->bytes[k] * layer->scales[k / layer->width];
    }
}

void network_clear(struct network *network)
{
    for (int i = 0; i < LAYER_COUNT; i++)
        free(network->weights[i]);
}

/* Most inputs are 0, so the others are listed first. A block of sums then stays in registers. */
static void run_layer(const struct layer_weights *layer, const float *weights, const float *inputs,
                      int input_count, float *outputs)
{
    int active[FEATURE_COUNT + MOST_UNITS], count = 0;
    for (int input = 0; input < input_count; input++) {
        active[count] = input;
        count += inputs[input] != 0;
    }
    for (int first = 0; first < layer->width; first += BLOCK_UNITS) {
        quad sums[BLOCK_UNITS / QUAD];
        memcpy(sums, layer->biases + first, sizeof sums);
        for (int i = 0; i < count; i++) {
            const quad *row = (const quad *)(weights + active[i] * layer->width + first);
            for (int k = 0; k < BLOCK_UNITS / QUAD; k++)
                sums[k] += inputs[active[i]] * row[k];
        }
        for (int k = 0; k < BLOCK_UNITS; k++)
            outputs[first + k] = max_float(sums[k / QUAD][k % QUAD], 0);
    }
}

float network_odds(const struct network *network, const float features[FEATURE_COUNT])
{
    const struct layer_weights *layers = network->trained->layers;
    float first[MOST_UNITS] = {0}, second[MOST_UNITS] = {0}, odds = layers[2].biases[0];
    run_layer(&layers[0], network->weights[0], features, FEATURE_COUNT, first);
    run_layer(&layers[1], network->weights[1], first, layers[0].width, second);
    for (int unit = 0; unit < layers[1].width; unit++)
        odds += second[unit] * network->weights[2][unit];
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
    const float *usual = network->trained->usual;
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
