#include "vision/objects/search/score.h"

static const char *const COMPLAINTS[EVIDENCE_COUNT] = {
    [EVIDENCE_HIDDEN] = "little of it is in view",
    [EVIDENCE_FLOATING] = "the camera sees through where it would be",
    [EVIDENCE_RESIDUAL] = "it lies loosely on the measured depth",
    [EVIDENCE_NORMALS] = "the surface there has another shape",
    [EVIDENCE_OUTLINE] = "the surface goes on past its outline",
    [EVIDENCE_EDGELESS] = "little of its outline is seen",
    [EVIDENCE_UNCOVERED] = "no taught view covers the surface there",
    [EVIDENCE_OUTSIDE] = "the surface there sticks out of its box",
    [EVIDENCE_OVERSIZE] = "the thing there is too large",
    [EVIDENCE_UNDERSIZE] = "the thing there is too small",
    [EVIDENCE_SMALL] = "too little surface shows",
    [EVIDENCE_FAR] = "it covers too few pixels",
    [EVIDENCE_CROPPED] = "it does not stand out from its surroundings",
    [EVIDENCE_PLAIN] = "the surface in view is too plain to tell by",
    [EVIDENCE_TINT] = "its colours differ from those taught",
    [EVIDENCE_SHADE] = "it is lighter or darker than was taught",
    [EVIDENCE_TEXTURE] = "its pattern differs from that taught",
    [EVIDENCE_PALETTE] = "no taught view has its mix of colours",
    [EVIDENCE_STRANGE] = "it has colours that were never taught",
    [EVIDENCE_DETAIL] = "it has more or less print than was taught",
};

float score_odds(const float evidence[EVIDENCE_COUNT], enum score_kind kind)
{
    float odds = SCORE_WEIGHTS[kind].perfect_odds;
    for (int i = 0; i < EVIDENCE_COUNT; i++)
        odds -= SCORE_WEIGHTS[kind].costs[i] * evidence[i];
    return odds;
}

const char *score_complaint(const float evidence[EVIDENCE_COUNT], enum score_kind kind)
{
    const struct score_weights *weights = &SCORE_WEIGHTS[kind];
    int worst = 0;
    for (int i = 1; i < EVIDENCE_COUNT; i++)
        if (weights->costs[i] * (evidence[i] - weights->usual[i]) >
            weights->costs[worst] * (evidence[worst] - weights->usual[worst]))
            worst = i;
    return COMPLAINTS[worst];
}
