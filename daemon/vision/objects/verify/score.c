#include "vision/objects/verify/score.h"

static const char *const COMPLAINTS[FEATURE_COUNT] = {
    [FEATURE_HIDDEN] = "little of it is in view",
    [FEATURE_FLOATING] = "the camera sees through where it would be",
    [FEATURE_RESIDUAL] = "it lies loosely on the measured depth",
    [FEATURE_NORMALS] = "the surface there has another shape",
    [FEATURE_OUTLINE] = "the surface goes on past its outline",
    [FEATURE_EDGELESS] = "little of its outline is seen",
    [FEATURE_UNCOVERED] = "no taught view covers the surface there",
    [FEATURE_OUTSIDE] = "the surface there sticks out of its box",
    [FEATURE_OVERSIZE] = "the thing there is too large",
    [FEATURE_UNDERSIZE] = "the thing there is too small",
    [FEATURE_SMALL] = "too little surface shows",
    [FEATURE_FAR] = "it covers too few pixels",
    [FEATURE_CROPPED] = "it does not stand out from its surroundings",
    [FEATURE_PLAIN] = "the surface in view is too plain to tell by",
    [FEATURE_TINT] = "its colours differ from those taught",
    [FEATURE_SHADE] = "it is lighter or darker than was taught",
    [FEATURE_TEXTURE] = "its pattern differs from that taught",
    [FEATURE_HISTOGRAM] = "no taught view has its mix of colours",
    [FEATURE_STRANGE] = "it has colours that were never taught",
    [FEATURE_DETAIL] = "it has more or less print than was taught",
};

float score_odds(const float features[FEATURE_COUNT], enum score_kind kind)
{
    float odds = SCORE_WEIGHTS[kind].perfect_odds;
    for (int i = 0; i < FEATURE_COUNT; i++)
        odds -= SCORE_WEIGHTS[kind].costs[i] * features[i];
    return odds;
}

const char *score_complaint(const float features[FEATURE_COUNT], enum score_kind kind)
{
    const struct score_weights *weights = &SCORE_WEIGHTS[kind];
    int worst = 0;
    for (int i = 1; i < FEATURE_COUNT; i++)
        if (weights->costs[i] * (features[i] - weights->usual[i]) >
            weights->costs[worst] * (features[worst] - weights->usual[worst]))
            worst = i;
    return COMPLAINTS[worst];
}
