/* Both stages over one frame's cells: windows propose, votes settle the boxes, and the evidence of both makes
 * the score. */
#pragma once

#include "vision/furniture/model.h"

enum { CASCADE_MOST_BOXES = WINDOWS_MOST };

struct scored_box {
    struct upright_box box;
    float features[SCORE_FEATURE_COUNT];
    float score;
};

enum cascade_stage { STAGE_WINDOWS, STAGE_VOTES, STAGE_COUNT };

/* For one thread at a time. */
struct cascade {
    struct window_search *window_search; /* its `parts` choose what runs */
    struct vote_network *vote_network;
    struct mean_shift *mean_shift;
    struct cells *cells;
    const struct furniture_model *model; /* that the volume and the votes come from */
    double stage_ms[STAGE_COUNT];        /* since cascade_start */
};

struct cascade *cascade_create(enum cpu_level level);
void cascade_destroy(struct cascade *cascade);

void cascade_start(struct cascade *cascade, struct cells *cells);

/* Returns how many boxes it wrote. Classes of one model share most of the work, if asked for in a row. */
int cascade_find(struct cascade *cascade, struct furniture_choice choice,
                 struct scored_box scored[CASCADE_MOST_BOXES]);

float cascade_log_odds(struct furniture_choice choice, const float features[SCORE_FEATURE_COUNT]);

/* The cascade within a detector, so that a benchmark can leave parts out. */
struct cascade *furniture_detector_cascade(struct furniture_detector *detector);
