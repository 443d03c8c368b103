/* A short ICP of every hypothesis on a few of its points, and a cheap linear score by which the best of each
 * group go on to be verified. */
#include <stdlib.h>

#include "base/ranking.h"
#include "vision/objects/refine/icp.h"
#include "vision/objects/refine/refine.h"

enum { COARSE_POINTS = 64, LEAST_BUDGET = 14, BUDGET_A_MODEL = 2, MOST_BUDGET = 40, MOST_SHORTLISTED = 100 };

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
static const float FIT_TINT = 0.012F, USUAL_TINT = 15;
static const float FIT_ROOT = 0.02F;

static const float FIT_RUNNER_UP = 0.3F; /* what a hypothesis loses for each better one in its group */
static const float STRONG_FIT = 0.7F;    /* verified outside the budget, so that every copy is found */
static const float LEAST_FIT = -0.7F;
static const float SAME_POSE_M = 0.012F;
static const float SAME_POSE_RAD = 0.3F;

static float weigh_fit(const struct query *query, const struct hypothesis *hypothesis,
                       const struct comparison *comparison)
{
    const struct object_model *model = hypothesis_model(query, hypothesis);
    const struct segment *segments = query->scene->segments.list;
    float own = 0, on = 0, wrong = comparison_floating(comparison);
    for (const struct segment_hits *met = comparison->segments;
         met < comparison->segments + comparison->segment_count; met++) {
        if (met->id == hypothesis->segment) {
            own = (float)met->on;
            wrong += (float)met->behind;
        } else if (segments[met->id].area_m2 < model->most_area_m2) {
            on += (float)met->on;
        } else {
            wrong += (float)met->on * FOREIGN_WEIGHT;
        }
    }
    float covered =
        own / COARSE_POINTS * model->views[hypothesis->view].area_m2 / segments[hypothesis->segment].area_m2;
    float fit = (own + on - FIT_FLOATING * wrong) / (float)max_int(comparison->facing, COARSE_POINTS / 2) +
                FIT_COVERED * min_float(covered, 1) - FIT_ROOT * hypothesis->cost;
    if (compares_colour(query, model))
        fit += FIT_TEXTURE * comparison->colours.correlation -
               FIT_TINT * (comparison->colours.chroma_gap - USUAL_TINT);
    return fit;
}

struct refinement {
    const struct query *query;
    const struct hypotheses *proposed;
    struct pose poses[MOST_HYPOTHESES];
    struct ranked order[MOST_HYPOTHESES]; /* the cost is minus the fit */
};

static void refine_one(void *context, int index, int worker)
{
    (void)worker;
    struct refinement *job = context;
    const struct hypothesis *hypothesis = &job->proposed->list[index];
    const struct view *view = hypothesis_view(job->query, hypothesis);
    struct comparison comparison;
    job->poses[index] = hypothesis->pose;
    job->order[index] = (struct ranked){INFINITY, index};
    if (!icp_refine(job->query, view, &COARSE_PLAN, &job->poses[index]))
        return;
    compare_cloud(job->query, &view->cloud, COARSE_POINTS, job->poses[index], &comparison);
    job->order[index].cost = -weigh_fit(job->query, hypothesis, &comparison);
}

/* Verification would end at the same pose. */
static bool is_listed(const struct query *query, const struct hypotheses *shortlist,
                      const struct hypothesis *hypothesis)
{
    for (const struct hypothesis *other = shortlist->list; other < shortlist->list + shortlist->count;
         other++)
        if (other->model == hypothesis->model && other->segment == hypothesis->segment &&
            poses_are_near(hypothesis_box_pose(query, hypothesis), hypothesis_box_pose(query, other),
                           SAME_POSE_M, SAME_POSE_RAD))
            return true;
    return false;
}

/* Returns how many are worth verifying. */
static int rank_by_fit(struct refinement *job)
{
    int count = 0;
    qsort(job->order, job->proposed->count, sizeof job->order[0], ranked_compare);
    while (count < job->proposed->count && -job->order[count].cost > LEAST_FIT)
        count++;
    for (int i = count - 1; i > 0; i--)
        for (int k = 0; k < i; k++)
            if (job->proposed->list[job->order[k].item].group ==
                job->proposed->list[job->order[i].item].group)
                job->order[i].cost += FIT_RUNNER_UP;
    qsort(job->order, count, sizeof job->order[0], ranked_compare);
    return count;
}

void refine_coarsely(const struct query *query, const struct hypotheses *proposed,
                     struct hypotheses *shortlist)
{
    struct refinement job;
    job.query = query;
    job.proposed = proposed;
    workers_run(query->workers, proposed->count, refine_one, &job);
    int count = rank_by_fit(&job), budgets[FAMILY_COUNT];
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        budgets[family] =
            min_int(LEAST_BUDGET + BUDGET_A_MODEL * query->set->family_counts[family], MOST_BUDGET);
    shortlist->count = 0;
    for (int i = 0; i < count && -job.order[i].cost > LEAST_FIT && shortlist->count < MOST_SHORTLISTED; i++) {
        struct hypothesis hypothesis = proposed->list[job.order[i].item];
        hypothesis.pose = job.poses[job.order[i].item];
        hypothesis.cost = job.order[i].cost;
        int *budget = &budgets[model_family(hypothesis_model(query, &hypothesis))];
        bool is_strong = -job.order[i].cost > STRONG_FIT;
        if ((*budget == 0 && !is_strong) || is_listed(query, shortlist, &hypothesis))
            continue;
        hypotheses_add(shortlist, hypothesis);
        *budget -= !is_strong;
    }
}
