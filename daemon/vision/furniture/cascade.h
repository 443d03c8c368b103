/* From cells to scored boxes. */
#pragma once

#include "vision/furniture/boxes/mean_shift.h"
#include "vision/furniture/model.h"

struct scored_box {
    struct upright_box box;
    float features[SCORE_FEATURE_COUNT];
    float score;
};

/* For one thread at a time. */
struct cascade {
    struct voting *voting;
    struct mean_shift *mean_shift;
    struct volume *volume;
    const struct cells *cells;
    const struct furniture_model *model;
};

struct cascade *cascade_create(enum cpu_level level);
void cascade_destroy(struct cascade *cascade);

/* Runs the model's networks, whose votes all of its classes share. Both must outlive their use. */
void cascade_vote(struct cascade *cascade, const struct cells *cells, const struct furniture_model *model);

/* The boxes of one of its classes, best supported first. Returns how many. */
int cascade_find(struct cascade *cascade, int class_index, struct scored_box boxes[MOST_PROPOSALS]);

float cascade_log_odds(struct furniture_choice choice, const float features[SCORE_FEATURE_COUNT]);
