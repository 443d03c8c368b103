/* The first step of a cascade: a short ICP on a few points, some of the verifier's features, and a smaller
 * network. It passes on only what has a calibrated chance, so an empty scene is cheap. */
#include <stdlib.h>

#include "base/ranking.h"
#include "vision/objects/refine/refine.h"
#include "vision/objects/verify/measure.h"
#include "vision/objects/verify/verify.h"

enum { MOST_SHORTLISTED = 64 };

/* Set on staged scenes, where going lower finds under 0.5% more. */
static const float LEAST_ODDS = -3.8F, LEAST_ODDS_OF_VIEWS = -2.5F;
static const float RUNNER_UP_ODDS = 1.5F; /* what a hypothesis loses for each of its group that is listed */
static const float COST_UNIT = 10, USUAL_COST = 30;
static const float SAME_POSE_M = 0.012F, SAME_POSE_RAD = 0.3F;

static void measure_proposal(const struct evidence *evidence, const struct hypothesis *hypothesis,
                             float *features)
{
    const struct segment *segment = &evidence->query->scene->segments.list[hypothesis->segment];
    features[FEATURE_BY_VOTES] = hypothesis->origin == FROM_VOTES;
    features[FEATURE_ROOT_COST] = (hypothesis->root_cost - USUAL_COST) / COST_UNIT;
    features[FEATURE_GROUP_COST] = (hypothesis->group_cost - USUAL_COST) / COST_UNIT;
    features[FEATURE_SEGMENT_AREA] = bounded(logf(segment->area_m2 / evidence->view->area_m2));
    features[FEATURE_SEGMENT_RADIUS] = min_float(segment->radius_m / evidence->model->diameter_m, 2);
}

bool screen(const struct query *query, struct hypothesis *hypothesis, float features[FEATURE_COUNT])
{
    if (!refine_coarsely(query, hypothesis))
        return false;
    const struct scene *scene = query->scene;
    const struct object_model *model = hypothesis_model(query, hypothesis);
    const struct segment *segment = &scene->segments.list[hypothesis->segment];
    int plane = scene->planes.ids[scene->segments.cells[segment->first]];
    struct comparison comparison;
    struct support support = {.layer = &scene->segments,
                              .count = 1,
                              .ids = {hypothesis->segment},
                              .area_m2 = segment->area_m2,
                              .box.pose = hypothesis_box_pose(query, hypothesis)};
    struct evidence evidence = {query,
                                model,
                                &model->views[hypothesis->view],
                                hypothesis->pose,
                                &comparison,
                                &support,
                                NULL,
                                plane != NO_PLANE ? &scene->planes.list[plane] : NULL,
                                compares_colour(query, model),
                                NULL};
    compare_cloud(query, &evidence.view->cloud, COARSE_POINTS, hypothesis->pose, &comparison);
    for (int i = 0; i < FEATURE_COUNT; i++)
        features[i] = 0;
    measure_proposal(&evidence, hypothesis, features);
    measure_points(&evidence, features);
    measure_outline(&evidence, features);
    if (evidence.by_colour)
        measure_point_colours(&comparison.colours, features);
    return true;
}

struct screening {
    const struct query *query;
    const struct hypotheses *proposed;
    struct pose poses[MOST_HYPOTHESES];
    struct ranked order[MOST_HYPOTHESES]; /* the cost is minus the odds */
};

static void screen_task(void *context, int index, int worker)
{
    (void)worker;
    struct screening *job = context;
    struct hypothesis hypothesis = job->proposed->list[index];
    float features[FEATURE_COUNT];
    bool fits = screen(job->query, &hypothesis, features);
    job->poses[index] = hypothesis.pose;
    job->order[index] = (struct ranked){fits ? -network_odds(job->query->screen, features) : INFINITY, index};
}

/* Verification would end at the same pose. */
static bool is_same(const struct query *query, const struct hypothesis *a, const struct hypothesis *b)
{
    return poses_are_near(hypothesis_box_pose(query, a), hypothesis_box_pose(query, b), SAME_POSE_M,
                          SAME_POSE_RAD);
}

/* Drops repeats, and raises each cost for the better hypotheses of its group. Returns how many are left. */
static int thin_out(struct screening *job, struct hypotheses *kept)
{
    kept->count = 0;
    for (int i = 0; i < job->proposed->count && -job->order[i].cost > LEAST_ODDS; i++) {
        struct hypothesis hypothesis = job->proposed->list[job->order[i].item];
        float cost = job->order[i].cost;
        hypothesis.pose = job->poses[job->order[i].item];
        for (const struct hypothesis *other = kept->list; other < kept->list + kept->count; other++)
            if (other->model == hypothesis.model &&
                (other->group == hypothesis.group || other->segment == hypothesis.segment))
                cost += is_same(job->query, other, &hypothesis) ? INFINITY : RUNNER_UP_ODDS;
        if (-cost >
            (hypothesis_model(job->query, &hypothesis)->from_mesh ? LEAST_ODDS : LEAST_ODDS_OF_VIEWS)) {
            job->order[kept->count] = (struct ranked){cost, kept->count};
            hypotheses_add(kept, hypothesis);
        }
    }
    return kept->count;
}

void screen_all(const struct query *query, const struct hypotheses *proposed, struct hypotheses *shortlist)
{
    struct screening job;
    struct hypotheses kept;
    job.query = query;
    job.proposed = proposed;
    workers_run(query->workers, proposed->count, screen_task, &job);
    qsort(job.order, proposed->count, sizeof job.order[0], ranked_compare);
    qsort(job.order, thin_out(&job, &kept), sizeof job.order[0], ranked_compare);
    shortlist->count = min_int(kept.count, MOST_SHORTLISTED);
    for (int i = 0; i < shortlist->count; i++)
        shortlist->list[i] = kept.list[job.order[i].item];
}
