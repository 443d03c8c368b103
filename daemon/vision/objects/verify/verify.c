#include "vision/objects/verify/verify.h"

#include "vision/objects/refine/refine.h"
#include "vision/objects/verify/measure.h"

static const float LEAST_COVERED = 0.3F;
static const float MOST_SUPPORT_GAP_M = 0.03F;

/* Where the object shows a side that was never taught, the view's box says little. */
static struct box box_of_support(const struct evidence *evidence)
{
    const struct surface *surface = &evidence->query->scene->surface;
    struct vec3 points[SUPPORT_SAMPLES];
    int cells[SUPPORT_SAMPLES], count = 0;
    for (int i = 0; i < evidence->support->sample_count; i++) {
        cells[count] = evidence->support->samples[i];
        points[count] = surface_point(surface, cells[count]);
        count += !surface->holes[cells[count]] && points[count].z > 0;
    }
    if (2 * count < SUPPORT_SAMPLES)
        return evidence->support->box;
    return box_complete(box_rank_sides(box_fit(points, count, box_face_normal(surface, cells, count))),
                        evidence->model->ranked_size_m);
}

static void sum_up(const struct evidence *evidence, struct verified *verified)
{
    const float *features = verified->features;
    verified->odds = network_odds(evidence->query->network, features);
    verified->box2d = evidence->seen->box2d;
    verified->position_from_plane = evidence->plane && !has_relief(evidence->seen);
    verified->visible =
        features[support_is_region(evidence->query->scene, evidence->support) ? FEATURE_IN_SUPPORT
                                                                              : FEATURE_ON_SUPPORT];
    verified->residual_mm = evidence->comparison->residual_m * MM_PER_M;
    bool is_other_side = !evidence->model->from_mesh && !verified->position_from_plane &&
                         features[FEATURE_COVERED] < LEAST_COVERED;
    verified->box = is_other_side ? box_of_support(evidence) : evidence->support->box;
    if (evidence->plane && box_height_m(&verified->box, evidence->plane) < MOST_SUPPORT_GAP_M)
        verified->plane = evidence->plane;
}

void verify(const struct query *query, const struct hypothesis *hypothesis, struct verified *verified)
{
    const struct object_model *model = hypothesis_model(query, hypothesis);
    const struct view *view = &model->views[hypothesis->view];
    struct comparison comparison;
    struct support_cells cells;
    struct appearance seen;
    *verified = (struct verified){.hypothesis = *hypothesis, .odds = -INFINITY};
    compare_cloud(query, &view->cloud, VIEW_POINTS, hypothesis->pose, &comparison);
    if (!support_find(query, hypothesis, &comparison, &verified->support, &cells))
        return;
    const struct plane *plane = plane_under_cells(query->scene, cells.list);
    if (!hypothesis->region && !appearance_describe(query->scene, cells.list, plane, &seen))
        return;
    struct evidence evidence = {query,
                                model,
                                view,
                                hypothesis->pose,
                                &comparison,
                                &verified->support,
                                hypothesis->region ? &hypothesis->region->appearance : &seen,
                                plane,
                                compares_colour(query, model)};
    measure_geometry(&evidence, verified->features);
    measure_outline(&evidence, verified->features);
    measure_appearance(&evidence, verified->features);
    sum_up(&evidence, verified);
}

struct verification {
    const struct query *query;
    const struct hypothesis *hypotheses;
    struct verified *verified;
};

static void refine_and_verify(void *context, int index, int worker)
{
    (void)worker;
    const struct verification *job = context;
    struct hypothesis refined = refine_finely(job->query, job->hypotheses[index]);
    verify(job->query, &refined, &job->verified[index]);
}

void verify_all(const struct query *query, const struct hypotheses *hypotheses,
                struct verified_list *verified)
{
    int count = min_int(hypotheses->count, MOST_VERIFIED - verified->count);
    workers_run(query->workers, count, refine_and_verify,
                &(struct verification){query, hypotheses->list, verified->list + verified->count});
    verified->count += count;
}
