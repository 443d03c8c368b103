/* Refines each surviving hypothesis at full resolution, and weighs it.
 *
 * A root template cannot tell a box from the same box upside down, or see a mug's handle. So each mesh that
 * may have been found gets a second look: aligned again, and in the poses that look most like its own. */
#include "vision/objects/refine/icp.h"
#include "vision/objects/verify/measure.h"

static const struct icp_plan FINE_PLAN = {.point_count = VIEW_POINTS,
                                          .silhouette_count = SILHOUETTE_POINTS,
                                          .step_count = 4,
                                          .most_floating = 1,
                                          .first_gate_m = 0.012F,
                                          .last_gate_m = 0.007F};
static const struct icp_plan SECOND_PLAN = {.point_count = VIEW_POINTS,
                                            .silhouette_count = SILHOUETTE_POINTS,
                                            .step_count = 8,
                                            .most_floating = 1,
                                            .first_gate_m = 0.02F,
                                            .last_gate_m = 0.006F};
static const float LEAST_ODDS_TO_REVIEW = -7;
static const float LEAST_ODDS_FOR_FLIPS = -3;

/* Alignment may have turned a mesh to show another of its views. */
static void take_nearest_view(const struct object_model *model, struct hypothesis *hypothesis)
{
    struct pose box = pose_compose(hypothesis->pose, model->views[hypothesis->view].box.pose);
    struct mat3 to_box = mat3_transpose(box.rotation);
    struct vec3 sight = mat3_apply(&to_box, box.position);
    float best = -INFINITY;
    for (int i = 0; i < model->view_count; i++) {
        float likeness = vec3_dot(model->views[i].box.pose.rotation.row[2], sight);
        if (likeness > best) {
            best = likeness;
            hypothesis->view = i;
        }
    }
    hypothesis->pose = pose_compose(box, pose_invert(model->views[hypothesis->view].box.pose));
}

static struct verified reach_checked(const struct query *query, struct hypothesis hypothesis,
                                     const struct icp_plan *plan)
{
    const struct object_model *model = query->set->models[hypothesis.model];
    if (model->from_mesh)
        take_nearest_view(model, &hypothesis);
    const struct view *view = &model->views[hypothesis.view];
    icp_refine(query, view, plan, &hypothesis.pose);
    struct verified checked = {.hypothesis = hypothesis, .box = view->box};
    checked.box.pose = hypothesis_box_pose(query, &hypothesis);
    checked_weigh(query, &checked);
    return checked;
}

struct verification {
    const struct query *query;
    const struct hypothesis *hypotheses;
    struct verified *verified;
};

static void verify(void *context, int index, int worker)
{
    (void)worker;
    const struct verification *job = context;
    const struct query *query = job->query;
    job->verified[index] = reach_checked(query, job->hypotheses[index], &FINE_PLAN);
}

void verify_all(const struct query *query, const struct hypotheses *shortlist, struct verified_list *verified)
{
    verified->count = shortlist->count;
    workers_run(query->workers, verified->count, verify,
                &(struct verification){query, shortlist->list, verified->list});
}

static struct verified reach_at(const struct query *query, struct hypothesis hypothesis, struct pose box,
                                const struct icp_plan *plan)
{
    hypothesis.pose = pose_compose(box, pose_invert(hypothesis_view(query, &hypothesis)->box.pose));
    return reach_checked(query, hypothesis, plan);
}

static void keep_better(struct verified *checked, struct verified other)
{
    if (other.odds > checked->odds)
        *checked = other;
}

enum { TURN_STEPS = 40 };
static const float LEAST_GAIN = 3; /* in points */

/* Turns the box to where the asymmetric points fit best. False if that is where it was. */
static bool revolution_turn(const struct revolution *revolution, const struct pose_kernels *kernels,
                            const struct surface *surface, const int32_t *segment_ids, struct pose *box)
{
    const struct pose start = *box;
    float best = 0;
    bool turned = false;
    for (int step = 0; step < TURN_STEPS; step++) {
        struct pose pose =
            pose_compose(start, revolution_motion(revolution, 2 * PI_F * (float)step / TURN_STEPS));
        struct comparison comparison;
        kernels->compare_view(
            &(struct comparison_task){surface, segment_ids, &revolution->asymmetric, ASYMMETRIC_POINTS, pose},
            &comparison);
        float likeness = revolution->by_colour
                             ? (comparison.texture - comparison.tint / MOST_TINT_GAP) / 2 + 0.5F
                             : comparison.normals;
        float fit = (float)comparison.on * likeness - comparison.floating;
        if (step == 0) {
            best = fit + LEAST_GAIN;
        } else if (fit > best) {
            best = fit;
            *box = pose;
            turned = true;
        }
    }
    return turned;
}

static void review(void *context, int index, int worker)
{
    (void)worker;
    const struct verification *job = context;
    const struct query *query = job->query;
    struct verified *checked = &job->verified[index];
    const struct object_model *model = query->set->models[checked->hypothesis.model];
    const struct revolution *revolution = &model->revolution;
    if (!model->from_mesh || checked->repeat || checked->score < logistic(LEAST_ODDS_TO_REVIEW))
        return;
    keep_better(checked, reach_checked(query, checked->hypothesis, &SECOND_PLAN));

    struct pose box = checked->box.pose;
    for (int i = 0; i < model->near_symmetry_count && checked->odds > LEAST_ODDS_FOR_FLIPS; i++) {
        struct pose twin = {mat3_multiply(box.rotation, model->near_symmetries[i]), box.position};
        keep_better(checked, reach_at(query, checked->hypothesis, twin, &FINE_PLAN));
    }
    box = checked->box.pose;
    if (revolution->exists && (query->scene->surface.image.rgb || !revolution->by_colour) &&
        revolution_turn(revolution, query->pose_kernels, &query->scene->surface, query->scene->segments.ids,
                        &box))
        *checked = reach_at(query, checked->hypothesis, box, &FINE_PLAN);
}

void review_all(const struct query *query, const struct verified_list *ranked, struct verified_list *verified)
{
    *verified = *ranked;
    workers_run(query->workers, verified->count, review, &(struct verification){query, NULL, verified->list});
}
