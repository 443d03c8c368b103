/* Aligns every hypothesis on a few of its points, and keeps the best of each group for verification. */
#include <stdlib.h>

#include "vision/objects/refine/icp.h"

enum { COARSE_POINTS = 64, VERIFIED_AT_LEAST = 14, VERIFIED_A_MODEL = 2 };

static const struct icp_plan COARSE_PLAN = {.point_count = COARSE_POINTS,
                                            .silhouette_count = SILHOUETTE_POINTS / 2,
                                            .step_count = 4,
                                            .most_floating = 0.35F,
                                            .first_gate_m = 0.022F,
                                            .last_gate_m = 0.012F};

/* The weights in a fit, beside 1 for the share of points that lie on the surface. */
static const float FIT_FLOATING = 1.5F;
static const float FIT_COVERED = 0.6F;
static const float FIT_TEXTURE = 0.7F;
static const float FIT_TINT = 0.02F;
static const float FIT_ROOT = 0.02F;

static const float USUAL_TINT = 15;

static const float FIT_RUNNER_UP = 0.3F; /* what a hypothesis loses for each better one in its group */
static const float STRONG_FIT = 0.7F;    /* verified outside the budget, so that every copy is found */
static const float SAME_POSE_M = 0.012F;
static const float SAME_POSE_RAD = 0.3F;

static float weigh_fit(const struct query *query, const struct hypothesis *hypothesis,
                       const struct comparison *comparison)
{
    const struct object_model *model = query->set->models[hypothesis->model];
    const struct segment *segments = query->scene->segments.list;
    float own = 0, on = 0, wrong = comparison->floating;
    for (const struct segment_hits *met = comparison->segments;
         met < comparison->segments + comparison->segment_count; met++) {
        if (met->id == hypothesis->segment) {
            own = (float)met->on;
            wrong += (float)met->beneath;
        } else if (segments[met->id].area_m2 < model->most_area_m2) {
            on += (float)met->on;
        } else {
            wrong += (float)met->on * FOREIGN_WEIGHT;
        }
    }
    float covered =
        own / COARSE_POINTS * model->views[hypothesis->view].area_m2 / segments[hypothesis->segment].area_m2;
    float fit = (own + on - FIT_FLOATING * wrong) / (float)max_int(comparison->facing, COARSE_POINTS / 2) +
                FIT_COVERED * min_float(covered, 1) - FIT_ROOT * hypothesis->group_cost;
    if (model_modalities(query, model) & MODALITY_HUE)
        fit += FIT_TEXTURE * comparison->texture - FIT_TINT * (comparison->tint - USUAL_TINT);
    return fit;
}

struct refinement {
    const struct query *query;
    struct hypotheses *hypotheses;
};

static void align_hypothesis(void *context, int index, int worker)
{
    (void)worker;
    const struct refinement *job = context;
    const struct query *query = job->query;
    struct hypothesis *hypothesis = &job->hypotheses->list[index];
    const struct view *view = hypothesis_view(query, hypothesis);
    struct comparison comparison;
    hypothesis->fit = -INFINITY;
    if (!icp_refine(query, view, &COARSE_PLAN, &hypothesis->pose))
        return;
    compare_view(query, view, hypothesis->pose, COARSE_POINTS, &comparison);
    hypothesis->fit = weigh_fit(query, hypothesis, &comparison);
}

struct ranking {
    float fit;
    int index;
    bool leads_group;
};

static int compare_rankings(const void *a, const void *b)
{
    const struct ranking *first = a, *second = b;
    if (first->fit != second->fit)
        return first->fit > second->fit ? -1 : 1;
    return first->index - second->index;
}

/* Verification would end at the same pose. */
static bool is_taken(const struct query *query, const struct hypotheses *shortlist,
                     const struct hypothesis *hypothesis)
{
    struct pose box = hypothesis_box_pose(query, hypothesis);
    for (int i = 0; i < shortlist->count; i++) {
        const struct hypothesis *other = &shortlist->list[i];
        if (other->group == hypothesis->group && other->model == hypothesis->model &&
            poses_are_near(box, hypothesis_box_pose(query, other), SAME_POSE_M, SAME_POSE_RAD))
            return true;
    }
    return false;
}

static int rank_hypotheses(const struct query *query, const struct hypotheses *hypotheses,
                           struct ranking *rankings)
{
    int count = 0, ahead[FAMILY_COUNT][MOST_MATCHES] = {0};
    for (int i = 0; i < hypotheses->count; i++)
        if (hypotheses->list[i].fit > -INFINITY)
            rankings[count++] = (struct ranking){.fit = hypotheses->list[i].fit, .index = i};
    qsort(rankings, count, sizeof rankings[0], compare_rankings);
    for (struct ranking *ranking = rankings; ranking < rankings + count; ranking++) {
        const struct hypothesis *hypothesis = &hypotheses->list[ranking->index];
        int better = ahead[hypothesis_family(query, hypothesis)][hypothesis->group]++;
        ranking->fit -= FIT_RUNNER_UP * (float)better;
        ranking->leads_group = better == 0;
    }
    qsort(rankings, count, sizeof rankings[0], compare_rankings);
    return count;
}

void refine_coarsely(const struct query *query, const struct hypotheses *proposed,
                     struct hypotheses *shortlist)
{
    struct hypotheses refined = *proposed, *hypotheses = &refined;
    struct ranking rankings[MOST_HYPOTHESES];
    workers_run(query->workers, hypotheses->count, align_hypothesis, &(struct refinement){query, hypotheses});
    int count = rank_hypotheses(query, hypotheses, rankings), budgets[FAMILY_COUNT];
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        budgets[family] = min_int(VERIFIED_AT_LEAST + VERIFIED_A_MODEL * query->set->family_counts[family],
                                  MOST_VERIFIED / FAMILY_COUNT);
    shortlist->count = 0;
    for (int i = 0; i < count && shortlist->count < MOST_VERIFIED; i++) {
        const struct hypothesis *hypothesis = &hypotheses->list[rankings[i].index];
        int *budget = &budgets[hypothesis_family(query, hypothesis)];
        bool is_strong = rankings[i].leads_group && rankings[i].fit > STRONG_FIT;
        if ((*budget == 0 && !is_strong) || is_taken(query, shortlist, hypothesis))
            continue;
        shortlist->list[shortlist->count++] = *hypothesis;
        *budget -= !is_strong;
    }
}
