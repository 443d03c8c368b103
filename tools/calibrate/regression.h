/* Logistic regression in which evidence can only count against a candidate. */
#pragma once

#include "vision/objects/search/score.h"

struct example {
    float evidence[EVIDENCE_COUNT];
    bool is_true;
    float weight;
};

/* Start from zero. */
struct examples {
    int count;
    struct example *list;
};

void examples_add(struct examples *examples, const float evidence[EVIDENCE_COUNT], bool is_true,
                  float weight);

struct score_weights regression_fit(const struct examples *examples);
