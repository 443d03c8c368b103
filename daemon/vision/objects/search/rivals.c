/* Suppression of overlaps. Verdicts that claim the same surface compete: a repeat of a label is dropped, and
 * another label keeps only the odds that the winner leaves it. */
#include <stdlib.h>

#include "vision/objects/search/support.h"

static const float SHARED_SURFACE = 0.5F; /* of the weaker verdict's */
static const float RIVAL_ODDS = 2;
static const float EXPLAINED_ODDS = 10;
static const float DOUBT_WEIGHT = 0.8F;
static const float INSIDE_MARGIN_M = 0.005F;

static int compare_odds(const void *a, const void *b)
{
    const struct verdict *first = a, *second = b;
    if (first->odds != second->odds)
        return first->odds > second->odds ? -1 : 1;
    return first->candidate.group - second->candidate.group;
}

static float box_share(struct kinectd_box2d box, struct kinectd_box2d other)
{
    float overlap = box2d_overlap(box, other), area = (float)(box.width * box.height);
    return overlap / (1 + overlap) * (area + (float)(other.width * other.height)) / area;
}

/* The share of the weaker verdict's surface that the stronger also claims. */
static float contested(const struct search *search, const struct support *weaker,
                       const struct support *stronger)
{
    int all = 0, shared = 0;
    for (int i = 0; i < weaker->segment_count; i++) {
        int count = search->segments.list[weaker->segments[i]].count;
        all += count;
        shared += support_has(stronger, weaker->segments[i]) ? count : 0;
    }
    float share = (float)shared / (float)all;
    return stronger->cropped ? share * box_share(weaker->box2d, stronger->box2d) : share;
}

/* One object cannot stand where another copy of it already is. */
static bool is_inside(const struct search *search, const struct verdict *weaker,
                      const struct verdict *stronger)
{
    struct pose to_box = pose_invert(stronger->box.pose);
    struct vec3 centre = weaker->support.cropped ? weaker->box.pose.position
                                                 : search->segments.list[weaker->candidate.segment].centre;
    return box_holds(&stronger->box, &to_box, centre, INSIDE_MARGIN_M);
}

/* A winner keeps its score unless the runner-up fits nearly as well. Even then it stays above one half, so
 * that an object that was taught under two names is still reported. */
static void share_score(struct verdict *winner, struct verdict *loser)
{
    float doubt = logistic(loser->odds - log_one_plus(expf(winner->odds)));
    winner->score = min_float(winner->score, logistic(winner->odds) * (1 - DOUBT_WEIGHT * doubt));
    loser->score = logistic(loser->odds - log_one_plus(expf(winner->odds + RIVAL_ODDS)));
}

static float pose_merit(const struct search *search, const struct verdict *verdict)
{
    const struct object_model *model = search->set->models[verdict->candidate.model];
    float explained =
        verdict->visible * candidate_view(search, &verdict->candidate)->area_m2 / model->most_area_m2;
    return verdict->odds + (model->from_mesh ? EXPLAINED_ODDS * explained : 0);
}

/* The odds do not charge a pose for being hidden, as objects often are. But of two poses of one object, the
 * one that explains more of the frame is the likelier. The object keeps the better odds. */
static void keep_likelier_pose(const struct search *search, struct verdict *winner, struct verdict *repeat)
{
    if (pose_merit(search, repeat) <= pose_merit(search, winner))
        return;
    struct verdict former = *winner;
    *winner = *repeat;
    winner->odds = former.odds;
    winner->score = former.score;
    winner->rival = former.rival;
    winner->repeat = false;
    *repeat = former;
    repeat->odds = -INFINITY;
    repeat->repeat = true;
}

static void compete(struct search *search, struct verdict *verdict)
{
    verdict->rival = -1;
    verdict->score = logistic(verdict->odds);
    for (struct verdict *other = search->verdicts; other < verdict && verdict->odds > -INFINITY; other++) {
        if (other->repeat)
            continue;
        bool overlaps = contested(search, &verdict->support, &other->support) > SHARED_SURFACE;
        if (other->candidate.model == verdict->candidate.model) {
            verdict->repeat |= overlaps || is_inside(search, verdict, other);
            if (overlaps)
                keep_likelier_pose(search, other, verdict);
        } else if (overlaps && verdict->rival < 0) {
            verdict->rival = (int)(other - search->verdicts);
        }
    }
    if (verdict->rival >= 0 && !verdict->repeat)
        share_score(&search->verdicts[verdict->rival], verdict);
}

void verdicts_compete(struct search *search)
{
    qsort(search->verdicts, search->verdict_count, sizeof search->verdicts[0], compare_odds);
    while (search->verdict_count > 0 && search->verdicts[search->verdict_count - 1].odds == -INFINITY)
        search->verdict_count--;
    for (int i = 0; i < search->verdict_count; i++)
        compete(search, &search->verdicts[i]);
}
