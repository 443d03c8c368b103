/* Aligns every candidate on a few of its points, and keeps the best of each group for verification. */
#include <stdlib.h>

#include "vision/objects/search/align.h"

enum { COARSE_POINTS = 64, VERDICTS_AT_LEAST = 14, VERDICTS_A_MODEL = 2 };

static const struct align_plan COARSE_PLAN = {.point_count = COARSE_POINTS,
                                              .rim_count = RIM_POINTS / 2,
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

static const float FIT_RUNNER_UP = 0.3F; /* what a candidate loses for each better one in its group */
static const float STRONG_FIT = 0.7F;    /* verified outside the budget, so that every copy is found */
static const float SAME_POSE_M = 0.012F;
static const float SAME_POSE_RAD = 0.3F;

static float weigh_fit(const struct search *search, const struct candidate *candidate,
                       const struct tally *tally)
{
    const struct object_model *model = search->set->models[candidate->model];
    const struct segment *segments = search->segments.list;
    float own = 0, on = 0, wrong = tally->floating;
    for (const struct segment_tally *met = tally->segments; met < tally->segments + tally->segment_count;
         met++) {
        if (met->id == candidate->segment) {
            own = (float)met->on;
            wrong += (float)met->beneath;
        } else if (segments[met->id].area_m2 < model->most_area_m2) {
            on += (float)met->on;
        } else {
            wrong += (float)met->on * FOREIGN_WEIGHT;
        }
    }
    float covered =
        own / COARSE_POINTS * model->views[candidate->view].area_m2 / segments[candidate->segment].area_m2;
    float fit = (own + on - FIT_FLOATING * wrong) / (float)max_int(tally->facing, COARSE_POINTS / 2) +
                FIT_COVERED * min_float(covered, 1) - FIT_ROOT * candidate->group_cost;
    if (search_modalities(search, model) & MODALITY_HUE)
        fit += FIT_TEXTURE * tally->texture - FIT_TINT * (tally->tint - USUAL_TINT);
    return fit;
}

static void align_candidate(void *context, int index, int worker)
{
    (void)worker;
    struct search *search = context;
    struct candidate *candidate = &search->candidates[index];
    const struct view *view = candidate_view(search, candidate);
    struct tally tally;
    candidate->fit = -INFINITY;
    if (!align_view(search, view, &COARSE_PLAN, &candidate->pose))
        return;
    search_tally(search, view, candidate->pose, COARSE_POINTS, &tally);
    candidate->fit = weigh_fit(search, candidate, &tally);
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
static bool is_taken(const struct search *search, const struct candidate *candidate)
{
    struct pose box = candidate_box_pose(search, candidate);
    for (int i = 0; i < search->verdict_count; i++) {
        const struct candidate *other = &search->verdicts[i].candidate;
        if (other->group == candidate->group && other->model == candidate->model &&
            poses_are_near(box, candidate_box_pose(search, other), SAME_POSE_M, SAME_POSE_RAD))
            return true;
    }
    return false;
}

static int rank_candidates(const struct search *search, struct ranking *rankings)
{
    int count = 0, ahead[FAMILY_COUNT][MOST_MATCHES] = {0};
    for (int i = 0; i < search->candidate_count; i++)
        if (search->candidates[i].fit > -INFINITY)
            rankings[count++] = (struct ranking){.fit = search->candidates[i].fit, .index = i};
    qsort(rankings, count, sizeof rankings[0], compare_rankings);
    for (struct ranking *ranking = rankings; ranking < rankings + count; ranking++) {
        const struct candidate *candidate = &search->candidates[ranking->index];
        int better = ahead[candidate_family(search, candidate)][candidate->group]++;
        ranking->fit -= FIT_RUNNER_UP * (float)better;
        ranking->leads_group = better == 0;
    }
    qsort(rankings, count, sizeof rankings[0], compare_rankings);
    return count;
}

void candidates_align(struct search *search)
{
    struct ranking rankings[MOST_CANDIDATES];
    workers_run(search->workers, search->candidate_count, align_candidate, search);
    int count = rank_candidates(search, rankings), budgets[FAMILY_COUNT];
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        budgets[family] = min_int(VERDICTS_AT_LEAST + VERDICTS_A_MODEL * search->set->family_counts[family],
                                  MOST_VERDICTS / FAMILY_COUNT);
    search->verdict_count = 0;
    for (int i = 0; i < count && search->verdict_count < MOST_VERDICTS; i++) {
        const struct candidate *candidate = &search->candidates[rankings[i].index];
        int *budget = &budgets[candidate_family(search, candidate)];
        bool is_strong = rankings[i].leads_group && rankings[i].fit > STRONG_FIT;
        if ((*budget == 0 && !is_strong) || is_taken(search, candidate))
            continue;
        search->verdicts[search->verdict_count++] = (struct verdict){.candidate = *candidate};
        *budget -= !is_strong;
    }
}
