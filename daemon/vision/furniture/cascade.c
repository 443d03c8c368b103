#include "vision/furniture/cascade.h"

#include <string.h>

#include "base/memory.h"
#include "vision/furniture/box_refinement.h"

#define SAME_INSTANCE_OVERLAP 0.25F
#define USUAL_SUPPORT 30.0F
#define USUAL_RANGE_M 3.0F
#define LEAST_REFINED_SUPPORT 4.0F /* weaker candidates are not worth the time */
#define MOST_PROBABILITY 0.998F

_Static_assert((int)MOST_PROPOSALS <= (int)CASCADE_MOST_BOXES, "every winner gets a verdict");

struct found_windows {
    int count;
    struct window windows[WINDOWS_MOST];
    struct upright_box boxes[WINDOWS_MOST];
};

struct cascade *cascade_create(enum cpu_level level)
{
    struct cascade *cascade = NEW(struct cascade, 1);
    cascade->window_search = window_search_create(level);
    cascade->vote_network = vote_network_create(level);
    cascade->mean_shift = mean_shift_create();
    return cascade;
}

void cascade_destroy(struct cascade *cascade)
{
    if (!cascade)
        return;
    window_search_destroy(cascade->window_search);
    vote_network_destroy(cascade->vote_network);
    mean_shift_destroy(cascade->mean_shift);
    free(cascade);
}

void cascade_start(struct cascade *cascade, struct cells *cells)
{
    cascade->cells = cells;
    cascade->model = NULL;
    memset(cascade->stage_ms, 0, sizeof cascade->stage_ms);
}

static void propose(struct cascade *cascade, struct furniture_choice choice,
                    struct found_windows *found_windows)
{
    struct window_search *window_search = cascade->window_search;
    const struct furniture_class *class = &choice.model->classes[choice.index];
    const struct furniture_model *last = cascade->model;
    bool shares_basis =
        last == choice.model || (last && memcmp((const char *)&last->basis,
                                                (const char *)&choice.model->basis, sizeof last->basis) == 0);
    if (!shares_basis)
        volume_fill(&window_search->volume, window_search->kernels, &choice.model->basis, cascade->cells);
    found_windows->count =
        window_search_search(window_search, class->exemplars, class->exemplar_count, found_windows->windows);
    for (int i = 0; i < found_windows->count; i++)
        found_windows->boxes[i] = window_box(&window_search->volume, &found_windows->windows[i]);
}

static float best_window_score(const struct found_windows *found_windows, const struct upright_box *box)
{
    for (int i = 0; i < found_windows->count; i++)
        if (upright_iou(&found_windows->boxes[i], box) > SAME_INSTANCE_OVERLAP)
            return found_windows->windows[i].score;
    return WINDOW_LEAST_SCORE;
}

static void measure_features(const struct found_windows *found_windows, const struct proposal *proposal,
                             float *features)
{
    const struct upright_box *box = &proposal->box;
    float probability = min_float(proposal->probability, MOST_PROBABILITY);
    features[SCORE_EXEMPLAR] = best_window_score(found_windows, box) - WINDOW_LEAST_SCORE;
    features[SCORE_CLASS_ODDS] = logf(probability / (1 - probability));
    features[SCORE_SUPPORT] = logf(proposal->support / USUAL_SUPPORT);
    features[SCORE_PREDICTED_IOU] = 4 * proposal->predicted_iou - 2;
    features[SCORE_AGREEMENT] = 4 * proposal->agreement - 3;
    features[SCORE_RANGE] = hypotf(box->x, box->y) / USUAL_RANGE_M - 1;
    features[SCORE_OFF_FLOOR] = fabsf(box->bottom);
}

float cascade_log_odds(struct furniture_choice choice, const float features[SCORE_FEATURE_COUNT])
{
    float sum = choice.model->classes[choice.index].bias;
    for (int i = 0; i < SCORE_FEATURE_COUNT; i++)
        sum += choice.model->score_weights[i] * features[i];
    return sum;
}

static int score_proposals(struct cascade *cascade, struct furniture_choice choice,
                           const struct found_windows *found_windows, struct scored_box *scored)
{
    struct proposal proposals[MOST_PROPOSALS];
    if (cascade->model != choice.model)
        vote_network_run(cascade->vote_network, choice.model->network, cascade->cells);
    int count = mean_shift_cluster(cascade->mean_shift, cascade->vote_network->votes, cascade->cells->count,
                                   choice.index + 1, found_windows->boxes, found_windows->count, proposals);
    for (int i = 0; i < count; i++) {
        scored[i].box = proposals[i].support < LEAST_REFINED_SUPPORT
                            ? proposals[i].box
                            : refine_box(cascade->cells, cascade->vote_network->votes, choice.index + 1,
                                         &proposals[i].box);
        measure_features(found_windows, &proposals[i], scored[i].features);
        scored[i].score = logistic(cascade_log_odds(choice, scored[i].features));
    }
    return count;
}

static int accept_all(const struct found_windows *found_windows, struct scored_box *scored)
{
    for (int i = 0; i < found_windows->count; i++)
        scored[i] = (struct scored_box){.box = found_windows->boxes[i],
                                        .score = logistic(found_windows->windows[i].score)};
    return found_windows->count;
}

int cascade_find(struct cascade *cascade, struct furniture_choice choice,
                 struct scored_box scored[CASCADE_MOST_BOXES])
{
    struct found_windows found_windows = {0};
    int64_t mark_ns = clock_steady_ns();
    if (cascade->window_search->parts & SEARCH_FIRST_STAGE)
        propose(cascade, choice, &found_windows);
    cascade->stage_ms[STAGE_WINDOWS] += clock_lap_ms(&mark_ns);
    int count = cascade->window_search->parts & SEARCH_SECOND_STAGE
                    ? score_proposals(cascade, choice, &found_windows, scored)
                    : accept_all(&found_windows, scored);
    cascade->stage_ms[STAGE_VOTES] += clock_lap_ms(&mark_ns);
    cascade->model = choice.model;
    return count;
}
