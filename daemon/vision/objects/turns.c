/* A root template cannot tell a box from the same box upside down, or see a mug's handle. So each mesh that
 * has been found is tried in the poses that look most like its own. */
#include "vision/objects/search.h"

static const float LEAST_ODDS_TO_TURN = -3;
static const float LEAST_ODDS_TO_SPIN = -6; /* a spout in the wrong place costs much */

static struct verdict reach_at(const struct search *search, struct verdict verdict, struct pose box)
{

    verdict.candidate.pose =
        pose_compose(box, pose_invert(candidate_view(search, &verdict.candidate)->box.pose));
    verdict_reach(search, &verdict);
    return verdict;
}

static void spin(const struct search *search, const struct spindle *spindle, struct verdict *verdict)
{
    struct pose box = verdict->box.pose;
    if (spindle->exists && (search->surface.image.rgb || !spindle->by_colour) &&
        spindle_turn(spindle, search->kernels, &search->surface, search->segments.ids, &box))
        *verdict = reach_at(search, *verdict, box);
}

static void turn_verdict(void *context, int index, int worker)
{
    (void)worker;
    struct search *search = context;
    struct verdict *verdict = &search->verdicts[index];
    const struct object_model *model = search->set->models[verdict->candidate.model];
    const struct pose box = verdict->box.pose;
    if (verdict->repeat ||
        verdict->score < logistic(model->spindle.exists ? LEAST_ODDS_TO_SPIN : LEAST_ODDS_TO_TURN))
        return;
    for (int i = 0; i < model->twin_count; i++) {
        struct verdict twin = reach_at(
            search, *verdict, (struct pose){mat3_multiply(box.rotation, model->twins[i]), box.position});
        if (twin.odds > verdict->odds)
            *verdict = twin;
    }
    spin(search, &model->spindle, verdict);
}

void verdicts_turn(struct search *search)
{
    workers_run(search->workers, search->verdict_count, turn_verdict, search);
}
