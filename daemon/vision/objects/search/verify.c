/* Refines each surviving candidate at full resolution, and weighs it.
 *
 * A root template cannot tell a box from the same box upside down, or see a mug's handle. So each mesh that
 * may have been found gets a second look: aligned again, and in the poses that look most like its own. */
#include "vision/objects/search/align.h"
#include "vision/objects/search/weigh.h"

static const struct align_plan FINE_PLAN = {.point_count = VIEW_POINTS,
                                            .rim_count = RIM_POINTS,
                                            .step_count = 4,
                                            .most_floating = 1,
                                            .first_gate_m = 0.012F,
                                            .last_gate_m = 0.007F};
static const struct align_plan SECOND_PLAN = {.point_count = VIEW_POINTS,
                                              .rim_count = RIM_POINTS,
                                              .step_count = 8,
                                              .most_floating = 1,
                                              .first_gate_m = 0.02F,
                                              .last_gate_m = 0.006F};
static const float LEAST_ODDS_TO_REVIEW = -7;
static const float LEAST_ODDS_FOR_TWINS = -3;

/* Alignment may have turned a mesh to show another of its views. */
static void take_nearest_view(const struct object_model *model, struct candidate *candidate)
{
    struct pose box = pose_compose(candidate->pose, model->views[candidate->view].box.pose);
    struct mat3 to_box = mat3_transpose(box.rotation);
    struct vec3 sight = mat3_apply(&to_box, box.position);
    float best = -INFINITY;
    for (int i = 0; i < model->view_count; i++) {
        float likeness = vec3_dot(model->views[i].box.pose.rotation.row[2], sight);
        if (likeness > best) {
            best = likeness;
            candidate->view = i;
        }
    }
    candidate->pose = pose_compose(box, pose_invert(model->views[candidate->view].box.pose));
}

static struct verdict reach_verdict(const struct search *search, struct candidate candidate,
                                    const struct align_plan *plan)
{
    const struct object_model *model = search->set->models[candidate.model];
    if (model->from_mesh)
        take_nearest_view(model, &candidate);
    const struct view *view = &model->views[candidate.view];
    align_view(search, view, plan, &candidate.pose);
    struct verdict verdict = {.candidate = candidate, .box = view->box};
    verdict.box.pose = candidate_box_pose(search, &candidate);
    verdict_weigh(search, &verdict);
    return verdict;
}

static void verify(void *context, int index, int worker)
{
    (void)worker;
    struct search *search = context;
    search->verdicts[index] = reach_verdict(search, search->verdicts[index].candidate, &FINE_PLAN);
}

void verdicts_reach(struct search *search)
{
    workers_run(search->workers, search->verdict_count, verify, search);
}

static struct verdict reach_at(const struct search *search, struct candidate candidate, struct pose box,
                               const struct align_plan *plan)
{
    candidate.pose = pose_compose(box, pose_invert(candidate_view(search, &candidate)->box.pose));
    return reach_verdict(search, candidate, plan);
}

static void keep_better(struct verdict *verdict, struct verdict other)
{
    if (other.odds > verdict->odds)
        *verdict = other;
}

static void review(void *context, int index, int worker)
{
    (void)worker;
    struct search *search = context;
    struct verdict *verdict = &search->verdicts[index];
    const struct object_model *model = search->set->models[verdict->candidate.model];
    const struct spindle *spindle = &model->spindle;
    if (!model->from_mesh || verdict->repeat || verdict->score < logistic(LEAST_ODDS_TO_REVIEW))
        return;
    keep_better(verdict, reach_verdict(search, verdict->candidate, &SECOND_PLAN));

    struct pose box = verdict->box.pose;
    for (int i = 0; i < model->twin_count && verdict->odds > LEAST_ODDS_FOR_TWINS; i++) {
        struct pose twin = {mat3_multiply(box.rotation, model->twins[i]), box.position};
        keep_better(verdict, reach_at(search, verdict->candidate, twin, &FINE_PLAN));
    }
    box = verdict->box.pose;
    if (spindle->exists && (search->surface.image.rgb || !spindle->by_colour) &&
        spindle_turn(spindle, search->kernels, &search->surface, search->segments.ids, &box))
        *verdict = reach_at(search, verdict->candidate, box, &FINE_PLAN);
}

void verdicts_review(struct search *search)
{
    workers_run(search->workers, search->verdict_count, review, search);
}
