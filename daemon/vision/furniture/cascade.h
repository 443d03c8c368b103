/* Both stages over one frame's cells: windows propose, votes settle the boxes, and the evidence of both makes
 * the score. */
#pragma once

#include "vision/furniture/model.h"

enum { CASCADE_MOST_VERDICTS = WINDOWS_MOST };

struct verdict {
    struct upright_box box;
    float evidence[EVIDENCE_COUNT];
    float score;
};

enum cascade_stage { STAGE_WINDOWS, STAGE_VOTES, STAGE_COUNT };

/* For one thread at a time. */
struct cascade {
    struct slider *slider; /* its `parts` choose what runs */
    struct voter *voter;
    struct election *election;
    struct cells *cells;
    const struct furniture_model *model; /* that the volume and the votes come from */
    double stage_ms[STAGE_COUNT];        /* since cascade_start */
};

struct cascade *cascade_create(enum cpu_level level);
void cascade_destroy(struct cascade *cascade);

void cascade_start(struct cascade *cascade, struct cells *cells);

/* Returns how many verdicts it wrote. Classes of one model share most of the work, if asked for in a row. */
int cascade_find(struct cascade *cascade, struct furniture_choice choice,
                 struct verdict verdicts[CASCADE_MOST_VERDICTS]);

float cascade_log_odds(struct furniture_choice choice, const float evidence[EVIDENCE_COUNT]);

/* The cascade within a detector, so that a benchmark can leave parts out. */
struct cascade *furniture_detector_cascade(struct furniture_detector *detector);
