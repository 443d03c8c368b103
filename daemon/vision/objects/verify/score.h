/* Turns features into odds, by logistic regression, so that a score means the same for every label. */
#pragma once

#include "vision/models/model.h"
#include "vision/objects/verify/features.h"

/* A mesh knows the whole object, while views may never have shown this side of it. So each has its own
 * weights, with colour and without. */
enum score_kind { SCORE_VIEWS, SCORE_COLOURED_VIEWS, SCORE_MESH, SCORE_COLOURED_MESH, SCORE_KIND_COUNT };

struct score_weights {
    float perfect_odds;
    float costs[FEATURE_COUNT];
    float usual[FEATURE_COUNT]; /* the mean features of true detections */
};

extern const struct score_weights SCORE_WEIGHTS[SCORE_KIND_COUNT];

static inline enum score_kind score_kind(const struct object_model *model, unsigned modalities)
{
    return (model->from_mesh ? SCORE_MESH : SCORE_VIEWS) + (modalities != MODALITY_DEPTH);
}

/* The logarithm of the odds. */
float score_odds(const float features[FEATURE_COUNT], enum score_kind kind);

/* What counted most against a hypothesis, as a clause for people. */
const char *score_complaint(const float features[FEATURE_COUNT], enum score_kind kind);
