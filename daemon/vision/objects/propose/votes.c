/* The generalised Hough transform (Karpathy, section 3.4). Each match votes for where its object's centre is,
 * whatever segment it lies in, so the pieces of a half-hidden object add up. The votes are few and in three
 * dimensions, so their density is taken at the votes themselves and not on a grid:
 *
 *     density(v) = weight(v) * sqrt(sum over u of weight(u) * (1 - |u - v|^2 / r^2)^2) */
#include <stdlib.h>

#include "base/ranking.h"
#include "vision/objects/propose/propose.h"

static const float WORST_PART_COST = 50; /* a match that costs this much has no say */
static const float VOTE_SPREAD = 0.25F;  /* r, in diameters */
static const float SAME_PEAK = 0.3F;     /* in diameters */
static const float NEXT_VOTE_SHARE = 0.6F;
enum { VOTES_A_PEAK = 4 };

struct vote {
    struct hypothesis hypothesis;
    struct vec3 centre;
    float weight;
    int followers;
};

struct votes {
    int count;
    struct vote list[MOST_MATCHES];
    struct ranked order[MOST_MATCHES];
};

static void cast_votes(const struct query *query, const struct matched_seeds *seeds, enum family family,
                       struct votes *votes)
{
    votes->count = 0;
    for (const struct matched_seed *seed = seeds->list; seed < seeds->list + seeds->count; seed++) {
        const struct root_matches *matches = &seed->matches[family];
        for (int i = 0; i < matches->count && matches->list[i].cost < WORST_PART_COST; i++) {
            struct hypothesis guess = hypothesis_from_match(query, seed, &matches->list[i]);
            guess.origin = FROM_VOTES;
            votes->order[votes->count] = (struct ranked){(float)guess.model, votes->count};
            votes->list[votes->count++] = (struct vote){
                guess, pose_apply(&guess.pose, hypothesis_view(query, &guess)->box.pose.position),
                square(WORST_PART_COST - guess.root_cost), 0};
        }
    }
}

static float gap_m2(const struct vote *a, const struct vote *b)
{
    struct vec3 gap = vec3_sub(a->centre, b->centre);
    return vec3_dot(gap, gap);
}

/* Sets each cost to minus the density. All the sums advance together, so that the inner loop becomes vectors.
 */
static void smooth(struct vote *votes, struct ranked *order, int count, float radius_m)
{
    float x[MOST_MATCHES], y[MOST_MATCHES], z[MOST_MATCHES], sums[MOST_MATCHES];
    for (int i = 0; i < count; i++) {
        x[i] = votes[order[i].item].centre.x;
        y[i] = votes[order[i].item].centre.y;
        z[i] = votes[order[i].item].centre.z;
        sums[i] = 0;
    }
    for (int k = 0; k < count; k++) {
        const struct vote *other = &votes[order[k].item];
        for (int i = 0; i < count; i++) {
            struct vec3 gap = vec3_sub(vec3(x[i], y[i], z[i]), other->centre);
            sums[i] += other->weight * square(max_float(1 - vec3_dot(gap, gap) / square(radius_m), 0));
        }
    }
    for (int i = 0; i < count; i++) {
        struct vote *vote = &votes[order[i].item];
        order[i].cost = -sqrtf(sums[i]) * vote->weight;
        vote->hypothesis.group_cost = max_float(WORST_PART_COST - sqrtf(sums[i]) / 2, 0);
    }
}

COMPILE_FOR_LEVELS(void, smooth, (struct vote * votes, struct ranked *order, int count, float radius_m),
                   (votes, order, count, radius_m))

/* A vote near a denser one joins its peak, and counts for less with each that joined before it. */
static void join_peaks(struct vote *votes, struct ranked *order, int count, float radius_m, int first_group)
{
    qsort(order, count, sizeof *order, ranked_compare);
    for (int i = 0; i < count; i++) {
        struct vote *vote = &votes[order[i].item], *leader = vote;
        for (int k = 0; k < i && leader == vote; k++)
            if (votes[order[k].item].followers > 0 && gap_m2(vote, &votes[order[k].item]) < square(radius_m))
                leader = &votes[order[k].item];
        vote->hypothesis.group = first_group + (int)(leader - votes);
        for (int k = 0; k < leader->followers; k++)
            order[i].cost *= k + 1 < VOTES_A_PEAK ? NEXT_VOTE_SHARE : 0;
        leader->followers++;
    }
}

void propose_from_votes(const struct query *query, const struct matched_seeds *seeds,
                        struct hypotheses *hypotheses)
{
    struct votes votes;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        cast_votes(query, seeds, family, &votes);
        struct ranked *order = votes.order;
        qsort(order, votes.count, sizeof *order, ranked_compare);
        for (int first = 0, end; first < votes.count; first = end) {
            for (end = first + 1; end < votes.count && order[end].cost == order[first].cost;)
                end++;
            float diameter_m = hypothesis_model(query, &votes.list[order[first].item].hypothesis)->diameter_m;
            smooth_by_level[query->scene->surface.level](votes.list, order + first, end - first,
                                                         VOTE_SPREAD * diameter_m);
            join_peaks(votes.list, order + first, end - first, SAME_PEAK * diameter_m,
                       (1 + (int)family) * MOST_MATCHES);
        }
        qsort(order, votes.count, sizeof *order, ranked_compare);
        for (int i = 0; i < min_int(votes.count, query->effort.votes) && order[i].cost < 0; i++)
            hypotheses_add(hypotheses, votes.list[order[i].item].hypothesis);
    }
}
