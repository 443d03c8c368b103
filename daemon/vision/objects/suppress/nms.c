/* Suppression of overlaps. Verdicts that claim the same surface compete: a repeat of a label is dropped, and
 * another label keeps only the odds that the winner leaves it. */
#include <stdlib.h>

#include "vision/objects/verify/support.h"

static const float SHARED_SURFACE = 0.5F; /* of the weaker checked's */
static const float RIVAL_ODDS = 2;
static const float EXPLAINED_ODDS = 10;
static const float DOUBT_WEIGHT = 0.8F;
static const float INSIDE_MARGIN_M = 0.005F;

static int compare_odds(const void *a, const void *b)
{
    const struct verified *first = a, *second = b;
    if (first->odds != second->odds)
        return first->odds > second->odds ? -1 : 1;
    return first->hypothesis.group - second->hypothesis.group;
}

static float box_share(struct kinectd_box2d box, struct kinectd_box2d other)
{
    float overlap = box2d_overlap(box, other), area = (float)(box.width * box.height);
    return overlap / (1 + overlap) * (area + (float)(other.width * other.height)) / area;
}

/* The share of the weaker checked's surface that the stronger also claims. */
static float contested(const struct query *query, const struct support *weaker,
                       const struct support *stronger)
{
    int all = 0, shared = 0;
    for (int i = 0; i < weaker->segment_count; i++) {
        int count = query->scene->segments.list[weaker->segments[i]].count;
        all += count;
        shared += support_has(stronger, weaker->segments[i]) ? count : 0;
    }
    float share = (float)shared / (float)all;
    return stronger->cropped ? share * box_share(weaker->box2d, stronger->box2d) : share;
}

/* One object cannot stand where another copy of it already is. */
static bool is_inside(const struct query *query, const struct verified *weaker,
                      const struct verified *stronger)
{
    struct pose to_box = pose_invert(stronger->box.pose);
    struct vec3 centre = weaker->support.cropped
                             ? weaker->box.pose.position
                             : query->scene->segments.list[weaker->hypothesis.segment].centre;
    return box_holds(&stronger->box, &to_box, centre, INSIDE_MARGIN_M);
}

/* A winner keeps its score unless the runner-up fits nearly as well. Even then it stays above one half, so
 * that an object that was taught under two names is still reported. */
static void share_score(struct verified *winner, struct verified *loser)
{
    float doubt = logistic(loser->odds - log_one_plus(expf(winner->odds)));
    winner->score = min_float(winner->score, logistic(winner->odds) * (1 - DOUBT_WEIGHT * doubt));
    loser->score = logistic(loser->odds - log_one_plus(expf(winner->odds + RIVAL_ODDS)));
}

static float pose_merit(const struct query *query, const struct verified *checked)
{
    const struct object_model *model = query->set->models[checked->hypothesis.model];
    float explained =
        checked->visible * hypothesis_view(query, &checked->hypothesis)->area_m2 / model->most_area_m2;
    return checked->odds + (model->from_mesh ? EXPLAINED_ODDS * explained : 0);
}

/* The odds do not charge a pose for being hidden, as objects often are. But of two poses of one object, the
 * one that explains more of the frame is the likelier. The object keeps the better odds. */
static void keep_likelier_pose(const struct query *query, struct verified *winner, struct verified *repeat)
{
    if (pose_merit(query, repeat) <= pose_merit(query, winner))
        return;
    struct verified former = *winner;
    *winner = *repeat;
    winner->odds = former.odds;
    winner->score = former.score;
    winner->rival = former.rival;
    winner->repeat = false;
    *repeat = former;
    repeat->odds = -INFINITY;
    repeat->repeat = true;
}

static void compete(const struct query *query, struct verified_list *verified, struct verified *checked)
{
    checked->rival = -1;
    checked->score = logistic(checked->odds);
    for (struct verified *other = verified->list; other < checked && checked->odds > -INFINITY; other++) {
        if (other->repeat)
            continue;
        bool overlaps = contested(query, &checked->support, &other->support) > SHARED_SURFACE;
        if (other->hypothesis.model == checked->hypothesis.model) {
            checked->repeat |= overlaps || is_inside(query, checked, other);
            if (overlaps)
                keep_likelier_pose(query, other, checked);
        } else if (overlaps && checked->rival < 0) {
            checked->rival = (int)(other - verified->list);
        }
    }
    if (checked->rival >= 0 && !checked->repeat)
        share_score(&verified->list[checked->rival], checked);
}

void suppress(const struct query *query, const struct verified_list *all, struct verified_list *verified)
{
    *verified = *all;
    qsort(verified->list, verified->count, sizeof verified->list[0], compare_odds);
    while (verified->count > 0 && verified->list[verified->count - 1].odds == -INFINITY)
        verified->count--;
    for (int i = 0; i < verified->count; i++)
        compete(query, verified, &verified->list[i]);
}
