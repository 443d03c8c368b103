#include "vision/objects/verify/verify.h"

#include "vision/objects/refine/refine.h"
#include "vision/objects/verify/measure.h"

static const float LEAST_COVERED = 0.3F;
static const float MOST_OVERLONG = 0.6F; /* a support that is larger holds something else too */
static const float MOST_SUPPORT_GAP_M = 0.03F;

/* False if too little of it has depth. */
static bool fit_box(const struct scene *scene, struct cell_list list, struct box *box)
{
    enum { MOST_POINTS = 80, LEAST_POINTS = 16 };
    const struct surface *surface = &scene->surface;
    struct vec3 points[MOST_POINTS];
    int cells[MOST_POINTS], count = 0, tries = min_int(list.count, MOST_POINTS);
    for (int i = 0; i < tries; i++) {
        int cell = cells[count] = list.cells[i * list.count / tries];
        points[count] = surface_point(surface, cell);
        count += !surface->holes[cell] && points[count].z > 0 &&
                 (!list.has_margin || scene->foreground.cues[cell] & CUE_RAISED);
    }
    if (count >= LEAST_POINTS)
        *box = box_rank_sides(box_fit(points, count, box_face_normal(surface, cells, count)));
    return count >= LEAST_POINTS;
}

static void sum_up(const struct evidence *evidence, struct verified *verified)
{
    const float *features = verified->features;
    verified->odds = network_odds(model_verifier(evidence->query, evidence->model), features);
    verified->box2d = evidence->seen->box2d;
    if (!evidence->model->from_mesh && evidence->seen_box &&
        evidence->support->layer != &evidence->query->scene->foreground.blobs)
        verified->box2d = support_bound(evidence->query->scene, evidence->support, verified->box2d);
    verified->position_from_plane = evidence->plane && !has_relief(evidence->seen);
    verified->visible =
        features[support_is_region(evidence->query->scene, evidence->support) ? FEATURE_IN_SUPPORT
                                                                              : FEATURE_ON_SUPPORT];
    verified->residual_mm = evidence->comparison->residual_m * MM_PER_M;
    /* Where the object shows a side that was never taught, the view's box says little. */
    bool is_other_side = !evidence->model->from_mesh && evidence->seen_box &&
                         features[FEATURE_COVERED] < LEAST_COVERED &&
                         features[FEATURE_OVERLONG] < MOST_OVERLONG;
    verified->box = is_other_side ? box_complete(*evidence->seen_box, evidence->model->ranked_size_m)
                                  : evidence->support->box;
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
    if (!hypothesis->region &&
        !appearance_describe(query->scene, cells.list, plane,
                             choose_description(query->scene, model, &verified->support), &seen))
        return;
    struct evidence evidence = {query,
                                model,
                                view,
                                hypothesis->pose,
                                &comparison,
                                &verified->support,
                                hypothesis->region ? &hypothesis->region->appearance : &seen,
                                plane,
                                compares_colour(query, model),
                                NULL};
    struct box box;
    if (has_relief(evidence.seen) && fit_box(query->scene, cells.list, &box))
        evidence.seen_box = &box;
    measure_points(&evidence, verified->features);
    measure_support(&evidence, verified->features);
    measure_parts(&evidence, verified->features);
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
