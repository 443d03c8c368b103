/* Greedy NMS. Of the hypotheses that claim one surface, a repeat of a label is dropped, and other labels
 * compete, as in a softmax with "none of them" at odds of 0:
 *
 *     winner's score = logistic(w - k * log(1 + exp(r)))      loser's = logistic(r - log(1 + exp(w + 2)))
 *
 * k is fitted with the network. It is under 1, so an object that was taught under two names is still
 * reported. Two of a thing are rarer than one, and a third is no surprise, so w also has a fitted term for
 * the copies that came before it. */
#include "vision/objects/suppress/nms.h"

#include <stdlib.h>
#include <string.h>

#include "base/ranking.h"
#include "vision/objects/verify/support.h"

static const float LOSER_ODDS = 2, SUCCESSOR_ODDS = 1;
static const float LEAST_ODDS = -9; /* what is less likely is not reported at any threshold */
static const float INSIDE_MARGIN_M = -0.005F;

bool contests(const struct scene *scene, const struct verified *weaker, const struct verified *stronger)
{
    int shared = 0;
    if (box2d_overlap(weaker->box2d, stronger->box2d) == 0)
        return false;
    for (int i = 0; i < weaker->support.sample_count; i++)
        shared += support_holds(scene, &stronger->support, weaker->support.samples[i]);
    return 2 * shared > weaker->support.sample_count;
}

/* One object cannot stand where another copy of it is, or be made of another and something more. */
static bool is_repeat(const struct scene *scene, const struct verified *weaker,
                      const struct verified *stronger)
{
    struct pose to_box = pose_invert(stronger->box.pose);
    return contests(scene, weaker, stronger) || contests(scene, stronger, weaker) ||
           box_holds(&stronger->box, &to_box, weaker->hypothesis.pose.position, INSIDE_MARGIN_M);
}

/* A longer ICP, or a handle, places an object better than the odds can tell. So such a hypothesis goes before
 * its parent, unless it is clearly worse. */
static float rank_odds(const struct verified *verified)
{
    const struct verified *parent =
        verified->hypothesis.origin == FROM_REPEAT ? verified->hypothesis.parent : NULL;
    bool succeeds =
        parent && verified->odds <= parent->odds && verified->odds > parent->odds - SUCCESSOR_ODDS;
    return succeeds ? nextafterf(parent->odds, INFINITY) : verified->odds;
}

/* `copies` is the sum of their chances, each taken alone. */
static float prior_odds(const struct query *query, const struct verified *verified, float copies)
{
    const float *odds =
        model_verifier(query, hypothesis_model(query, &verified->hypothesis))->trained->copy_odds;
    return odds[0] * min_float(copies, 1) + (odds[1] - odds[0]) * clamp_float(copies - 1, 0, 1);
}

static void compete(const struct query *query, struct instance *winner, struct instance *loser)
{
    float weight =
        model_verifier(query, hypothesis_model(query, &winner->verified->hypothesis))->trained->rival_weight;
    float won = rank_odds(winner->verified), lost = rank_odds(loser->verified);
    winner->score =
        min_float(winner->score, logistic(won + winner->prior_odds - weight * log_one_plus(expf(lost))));
    loser->score = logistic(lost - log_one_plus(expf(won + LOSER_ODDS)));
}

static void add_instance(const struct query *query, const struct verified *verified,
                         struct instances *instances)
{
    const struct scene *scene = query->scene;
    struct instance instance = {verified, NO_RIVAL, 0, 0};
    float copies = 0;
    for (int i = 0; i < instances->count; i++) {
        const struct instance *other = &instances->list[i];
        if (other->verified->hypothesis.model == verified->hypothesis.model) {
            if (other->rival == NO_RIVAL
                    ? is_repeat(scene, verified, other->verified)
                    : contests(scene, verified, other->verified) && instance.rival != NO_RIVAL)
                return;
            copies += other->rival == NO_RIVAL ? logistic(other->verified->odds) : 0;
        } else if (instance.rival == NO_RIVAL && other->rival == NO_RIVAL &&
                   contests(scene, verified, other->verified)) {
            instance.rival = i;
        }
    }
    instance.prior_odds = prior_odds(query, verified, copies);
    instance.score = logistic(rank_odds(verified) + instance.prior_odds);
    if (instance.rival != NO_RIVAL)
        compete(query, &instances->list[instance.rival], &instance);
    instances->list[instances->count++] = instance;
}

void suppress(const struct query *query, const struct verified_list *verified, struct instances *instances)
{
    struct ranked order[MOST_VERIFIED];
    int count = 0;
    for (int i = 0; i < verified->count; i++)
        if (verified->list[i].odds > LEAST_ODDS)
            order[count++] = (struct ranked){-rank_odds(&verified->list[i]), i};
    qsort(order, count, sizeof *order, ranked_compare);
    instances->count = 0;
    for (int i = 0; i < count; i++)
        add_instance(query, &verified->list[order[i].item], instances);
}

void mark_explained(const struct scene *scene, const struct instances *instances, float least_score,
                    uint8_t *explained)
{
    memset(explained, 0, camera_pixels(&scene->surface.grid));
    for (const struct instance *instance = instances->list; instance < instances->list + instances->count;
         instance++)
        if (instance->score >= least_score)
            support_paint(scene, &instance->verified->support, explained);
}
