#include "vision/furniture/cascade.h"

#include <string.h>

#include "base/memory.h"
#include "vision/furniture/snug.h"

#define SAME_THING_OVERLAP 0.25F
#define USUAL_SUPPORT 30.0F
#define USUAL_RANGE_M 3.0F
#define LEAST_SNUG_SUPPORT 4.0F /* weaker candidates are not worth the time */
#define MOST_BELIEF 0.998F

_Static_assert((int)ELECTION_MOST_WINNERS <= (int)CASCADE_MOST_VERDICTS, "every winner gets a verdict");

struct proposals {
    int count;
    struct window windows[WINDOWS_MOST];
    struct upright_box boxes[WINDOWS_MOST];
};

struct cascade *cascade_create(enum cpu_level level)
{
    struct cascade *cascade = NEW(struct cascade, 1);
    cascade->slider = slider_create(level);
    cascade->voter = voter_create(level);
    cascade->election = election_create();
    return cascade;
}

void cascade_destroy(struct cascade *cascade)
{
    if (!cascade)
        return;
    slider_destroy(cascade->slider);
    voter_destroy(cascade->voter);
    election_destroy(cascade->election);
    free(cascade);
}

void cascade_start(struct cascade *cascade, struct cells *cells)
{
    cascade->cells = cells;
    cascade->model = NULL;
    memset(cascade->stage_ms, 0, sizeof cascade->stage_ms);
}

static void propose(struct cascade *cascade, struct furniture_choice choice, struct proposals *proposals)
{
    struct slider *slider = cascade->slider;
    const struct furniture_class *class = &choice.model->classes[choice.index];
    const struct furniture_model *last = cascade->model;
    bool shares_basis =
        last == choice.model || (last && memcmp((const char *)&last->basis,
                                                (const char *)&choice.model->basis, sizeof last->basis) == 0);
    if (!shares_basis)
        volume_fill(&slider->volume, slider->kernels, &choice.model->basis, cascade->cells);
    proposals->count = slider_search(slider, class->exemplars, class->exemplar_count, proposals->windows);
    for (int i = 0; i < proposals->count; i++)
        proposals->boxes[i] = window_box(&slider->volume, &proposals->windows[i]);
}

static float best_window_score(const struct proposals *proposals, const struct upright_box *box)
{
    for (int i = 0; i < proposals->count; i++)
        if (upright_overlap(&proposals->boxes[i], box) > SAME_THING_OVERLAP)
            return proposals->windows[i].score;
    return WINDOW_LEAST_SCORE;
}

static void weigh(const struct proposals *proposals, const struct candidate *candidate, float *evidence)
{
    const struct upright_box *box = &candidate->box;
    float belief = min_float(candidate->belief, MOST_BELIEF);
    evidence[EVIDENCE_WINDOW] = best_window_score(proposals, box) - WINDOW_LEAST_SCORE;
    evidence[EVIDENCE_BELIEF] = logf(belief / (1 - belief));
    evidence[EVIDENCE_SUPPORT] = logf(candidate->support / USUAL_SUPPORT);
    evidence[EVIDENCE_QUALITY] = 4 * candidate->quality - 2;
    evidence[EVIDENCE_AGREEMENT] = 4 * candidate->agreement - 3;
    evidence[EVIDENCE_RANGE] = hypotf(box->x, box->y) / USUAL_RANGE_M - 1;
    evidence[EVIDENCE_OFF_FLOOR] = fabsf(box->bottom);
}

float cascade_log_odds(struct furniture_choice choice, const float evidence[EVIDENCE_COUNT])
{
    float sum = choice.model->classes[choice.index].bias;
    for (int i = 0; i < EVIDENCE_COUNT; i++)
        sum += choice.model->evidence_weights[i] * evidence[i];
    return sum;
}

static int elect(struct cascade *cascade, struct furniture_choice choice, const struct proposals *proposals,
                 struct verdict *verdicts)
{
    struct candidate winners[ELECTION_MOST_WINNERS];
    if (cascade->model != choice.model)
        voter_run(cascade->voter, choice.model->network, cascade->cells);
    int count = election_hold(cascade->election, cascade->voter->votes, cascade->cells->count,
                              choice.index + 1, proposals->boxes, proposals->count, winners);
    for (int i = 0; i < count; i++) {
        verdicts[i].box =
            winners[i].support < LEAST_SNUG_SUPPORT
                ? winners[i].box
                : snug_box(cascade->cells, cascade->voter->votes, choice.index + 1, &winners[i].box);
        weigh(proposals, &winners[i], verdicts[i].evidence);
        verdicts[i].score = logistic(cascade_log_odds(choice, verdicts[i].evidence));
    }
    return count;
}

static int accept_all(const struct proposals *proposals, struct verdict *verdicts)
{
    for (int i = 0; i < proposals->count; i++)
        verdicts[i] =
            (struct verdict){.box = proposals->boxes[i], .score = logistic(proposals->windows[i].score)};
    return proposals->count;
}

int cascade_find(struct cascade *cascade, struct furniture_choice choice,
                 struct verdict verdicts[CASCADE_MOST_VERDICTS])
{
    struct proposals proposals = {0};
    int64_t mark_ns = clock_steady_ns();
    if (cascade->slider->parts & SEARCH_FIRST_STAGE)
        propose(cascade, choice, &proposals);
    cascade->stage_ms[STAGE_WINDOWS] += clock_lap_ms(&mark_ns);
    int count = cascade->slider->parts & SEARCH_SECOND_STAGE ? elect(cascade, choice, &proposals, verdicts)
                                                             : accept_all(&proposals, verdicts);
    cascade->stage_ms[STAGE_VOTES] += clock_lap_ms(&mark_ns);
    cascade->model = choice.model;
    return count;
}
