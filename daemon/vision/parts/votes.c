/* Each matched part votes for where its object's centre is. The votes are few and in three dimensions, so the
 * smoothed density is taken at the votes themselves and not on a grid. */
#include <stdlib.h>

#include "base/memory.h"
#include "vision/parts/parts.h"

static const float WORST_PART_COST = 50; /* a match that costs this much has no say */
static const float VOTE_SPREAD = 0.25F;  /* the smoothing kernel's radius, in diameters */
static const float SAME_PEAK = 0.3F;     /* in diameters */
enum { VOTES_A_PEAK = 4 };               /* the poses that are tried for it */
static const float NEXT_VOTE_SHARE = 0.6F;

struct vote {
    const struct seed *seed;
    const struct root_match *match;
    struct vec3 centre;
    float weight, density;
    int order, peak, followers; /* `peak` is the order of the vote that leads it */
};

static int cast_votes(const struct search *search, enum family family, struct vote *votes)
{
    int count = 0;
    for (const struct seed *seed = search->seeds; seed < search->seeds + search->seed_count; seed++) {
        const struct root_matches *matches = &seed->matches[family];
        for (const struct root_match *match = matches->list; match < matches->list + matches->count;
             match++) {
            struct candidate guess = candidate_from_match(search, seed, match);
            votes[count] = (struct vote){seed, match, candidate_box_pose(search, &guess).position,
                                         square(WORST_PART_COST - match->cost), .order = count};
            count += match->cost < WORST_PART_COST;
        }
    }
    return count;
}

static int compare_models(const void *a, const void *b)
{
    const struct vote *first = a, *second = b;
    return first->match->model != second->match->model ? first->match->model - second->match->model
                                                       : first->order - second->order;
}

static int compare_densities(const void *a, const void *b)
{
    const struct vote *first = a, *second = b;
    if (first->density != second->density)
        return first->density > second->density ? -1 : 1;
    return first->order - second->order;
}

static float gap_m2(const struct vote *a, const struct vote *b)
{
    struct vec3 gap = vec3_sub(a->centre, b->centre);
    return vec3_dot(gap, gap);
}

/* With a biweight kernel. A vote's own weight counts again, so that the best part leads its peak. */
static void smooth(struct vote *votes, int count, float radius_m)
{
    for (struct vote *vote = votes; vote < votes + count; vote++) {
        float sum = 0;
        for (const struct vote *other = votes; other < votes + count; other++)
            sum += other->weight * square(max_float(1 - gap_m2(vote, other) / square(radius_m), 0));
        vote->density = sqrtf(sum) * vote->weight;
    }
}

/* A vote near a denser one joins its peak, and counts for less with each that joined before it. */
static void suppress(struct vote *votes, int count, float radius_m)
{
    qsort(votes, count, sizeof *votes, compare_densities);
    for (struct vote *vote = votes; vote < votes + count; vote++) {
        struct vote *leader = votes;
        while (leader < vote && (leader->peak != leader->order || gap_m2(vote, leader) > square(radius_m)))
            leader++;
        vote->peak = leader->order;
        for (int i = 0; i < leader->followers; i++)
            vote->density *= NEXT_VOTE_SHARE;
        vote->density *= leader->followers++ < VOTES_A_PEAK ? 1 : 0;
    }
}

void votes_propose(struct search *search, enum family family)
{
    struct vote *votes = NEW(struct vote, MOST_MATCHES);
    int count = cast_votes(search, family, votes);
    qsort(votes, count, sizeof *votes, compare_models);
    for (int first = 0, end; first < count; first = end) {
        int model = votes[first].match->model;
        for (end = first + 1; end < count && votes[end].match->model == model;)
            end++;
        smooth(votes + first, end - first, VOTE_SPREAD * search->set->models[model]->diameter_m);
        suppress(votes + first, end - first, SAME_PEAK * search->set->models[model]->diameter_m);
    }
    qsort(votes, count, sizeof *votes, compare_densities);
    for (int i = 0; i < min_int(count, candidate_budget(search, family)) && votes[i].density > 0; i++) {
        struct candidate *candidate = &search->candidates[search->candidate_count++];
        *candidate = candidate_from_match(search, votes[i].seed, votes[i].match);
        candidate->group = votes[i].peak;
    }
    free(votes);
}
