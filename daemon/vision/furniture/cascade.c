/* votes -> proposals (mean shift) -> box refinement -> verification by exemplars -> score
 *
 * The score is logistic(class bias + weights . features), with weights that training calibrates. */
#include "vision/furniture/cascade.h"

#include "base/memory.h"
#include "vision/furniture/boxes/refinement.h"

/* These centre the features, and are part of what a model's weights depend on. */
#define USUAL_SUPPORT 30.0F
#define USUAL_RANGE_M 3.0F
#define MOST_PROBABILITY 0.998F

#define LEAST_VERIFIED_SUPPORT 2.0F /* weaker proposals never come near the threshold */

struct cascade *cascade_create(enum cpu_level level)
{
    struct cascade *cascade = NEW(struct cascade, 1);
    cascade->voting = voting_create(level);
    cascade->mean_shift = mean_shift_create();
    cascade->volume = volume_create(level);
    return cascade;
}

void cascade_destroy(struct cascade *cascade)
{
    if (!cascade)
        return;
    voting_destroy(cascade->voting);
    mean_shift_destroy(cascade->mean_shift);
    volume_destroy(cascade->volume);
    free(cascade);
}

void cascade_vote(struct cascade *cascade, const struct cells *cells, const struct furniture_model *model)
{
    cascade->cells = cells;
    cascade->model = model;
    voting_run(cascade->voting, model->networks[0], model->networks[model->network_count - 1], cells);
    volume_start(cascade->volume, cells, &model->basis);
}

static void measure_features(const struct proposal *proposal, float exemplar_score, float *features)
{
    const struct upright_box *box = &proposal->box;
    float probability = min_float(proposal->probability, MOST_PROBABILITY);
    features[SCORE_EXEMPLAR] = exemplar_score - WINDOW_LEAST_SCORE;
    features[SCORE_CLASS_ODDS] = logf(probability / (1 - probability));
    features[SCORE_SUPPORT] = logf(proposal->support / USUAL_SUPPORT);
    features[SCORE_PREDICTED_IOU] = 4 * proposal->predicted_iou - 2;
    features[SCORE_AGREEMENT] = 4 * proposal->agreement - 3;
    features[SCORE_RANGE] = hypotf(box->x, box->y) / USUAL_RANGE_M - 1;
    features[SCORE_OFF_FLOOR] = fabsf(box->bottom);
}

float cascade_log_odds(struct furniture_choice choice, const float features[SCORE_FEATURE_COUNT])
{
    float log_odds = choice.model->classes[choice.index].bias;
    for (int i = 0; i < SCORE_FEATURE_COUNT; i++)
        log_odds += choice.model->score_weights[i] * features[i];
    return log_odds;
}

int cascade_find(struct cascade *cascade, int class_index, struct scored_box boxes[MOST_PROPOSALS])
{
    const struct furniture_class *class = &cascade->model->classes[class_index];
    const struct vote *votes = cascade->voting->votes;
    struct proposal proposals[MOST_PROPOSALS];
    int count =
        mean_shift_cluster(cascade->mean_shift, votes, cascade->cells->count, class_index + 1, proposals);
    for (int i = 0; i < count; i++) {
        struct upright_box box = proposals[i].box;
        struct verification verification = {WINDOW_LEAST_SCORE, 0};
        if (proposals[i].support >= LEAST_VERIFIED_SUPPORT) {
            box = refine_box(cascade->cells, votes, class_index + 1, &box);
            verification = exemplars_verify(cascade->volume, class->exemplars, class->exemplar_count, &box);
        }
        boxes[i].box = upright_with_front_turned(&box, verification.quarter_turns);
        measure_features(&proposals[i], verification.score, boxes[i].features);
        boxes[i].score = logistic(
            cascade_log_odds((struct furniture_choice){cascade->model, class_index}, boxes[i].features));
    }
    return count;
}
