/* Turns the root filter's matches into a short list of poses. Matches of one model on one segment form a
 * group; the groups take turns, best first, so that one easy object cannot use up the list. */
#include <stdlib.h>

#include "vision/objects/hypothesis.h"

/* Shape alone tells less than shape and colour, so it needs more tries. */
enum { HYPOTHESES_AT_LEAST = 220, HYPOTHESES_A_MODEL = 1, HYPOTHESES_A_PLAIN_MODEL = 24 };
enum { GROUPS_A_SEGMENT = 4, MOST_A_GROUP = 32 };
static const float ABSENT_COST = 6; /* over a seed's best, for a model that it did not match */
static const float TURN_COST = 2;   /* for each hypothesis that the group already has */
static const float GROUP_WEIGHT = 1;
static const float SAME_POSE_M = 0.015F;
static const float SAME_POSE_RAD = 0.25F;

struct offer {
    const struct seed *seed;
    const struct root_match *match;
    int group, order;
    float group_cost, priority; /* lower comes first */
};

struct offers {
    enum family family;
    int count, group_count;
    struct offer list[MOST_MATCHES];
};

static int compare_offers(const void *a, const void *b)
{
    const struct offer *first = a, *second = b;
    if (first->priority != second->priority)
        return first->priority < second->priority ? -1 : 1;
    return first->order - second->order;
}

static float model_cost(const struct root_matches *matches, int model)
{
    float absent = matches->list[0].cost + ABSENT_COST;
    for (int i = 0; i < matches->count; i++)
        if (matches->list[i].model == model)
            return min_float(matches->list[i].cost, absent);
    return absent;
}

struct group {
    int model;
    float cost;
};

/* The models that the seeds of one segment like best. */
static int rank_models(const struct seed *seeds, int seed_count, enum family family, struct group *groups)
{
    bool ranked[OBJECTS_MAX_MODELS] = {0};
    int count = 0, most = GROUPS_A_SEGMENT;
    for (int i = 0; i < seed_count * MATCHES_A_SEED; i++) {
        const struct root_matches *matches = &seeds[i / MATCHES_A_SEED].matches[family];
        struct group group = {matches->list[i % MATCHES_A_SEED].model, 0};
        if (i % MATCHES_A_SEED >= matches->count || ranked[group.model])
            continue;
        ranked[group.model] = true;
        for (int k = 0; k < seed_count; k++)
            group.cost += model_cost(&seeds[k].matches[family], group.model) / (float)seed_count;
        if (count == most && groups[most - 1].cost <= group.cost)
            continue;
        int place = count < most ? count++ : most - 1;
        for (; place > 0 && groups[place - 1].cost > group.cost; place--)
            groups[place] = groups[place - 1];
        groups[place] = group;
    }
    return count;
}

static void offer_group(struct offers *offers, const struct seed *seeds, int seed_count, struct group group)
{
    struct offer *first = offers->list + offers->count;
    int count = 0;
    for (const struct seed *seed = seeds; seed < seeds + seed_count; seed++) {
        const struct root_matches *matches = &seed->matches[offers->family];
        for (const struct root_match *match = matches->list; match < matches->list + matches->count;
             match++) {
            if (match->model != group.model)
                continue;
            int place = count++;
            for (; place > 0 && first[place - 1].match->cost > match->cost; place--)
                first[place] = first[place - 1];
            first[place] =
                (struct offer){seed, match, offers->group_count, offers->count + count, group.cost, 0};
        }
    }
    count = min_int(count, MOST_A_GROUP);
    for (int turn = 0; turn < count; turn++)
        first[turn].priority = first[turn].match->cost + GROUP_WEIGHT * group.cost + TURN_COST * (float)turn;
    offers->count += count;
    offers->group_count++;
}

static void gather_offers(const struct seeds *all, enum family family, struct offers *offers)
{
    offers->family = family;
    offers->count = offers->group_count = 0;
    for (int first = 0, end; first < all->count; first = end) {
        const struct seed *seeds = all->list + first;
        for (end = first + 1; end < all->count && all->list[end].segment == seeds->segment;)
            end++;
        struct group groups[GROUPS_A_SEGMENT];
        int group_count = rank_models(seeds, end - first, family, groups);
        for (int i = 0; i < group_count; i++)
            offer_group(offers, seeds, end - first, groups[i]);
    }
}

/* `earlier` links each hypothesis to the one before it in its group; both count from 1. */
static bool is_listed(const struct hypotheses *hypotheses, const int *earlier, int last,
                      const struct hypothesis *hypothesis)
{
    for (; last > 0; last = earlier[last - 1]) {
        const struct hypothesis *other = &hypotheses->list[last - 1];
        if (other->view == hypothesis->view &&
            poses_are_near(other->pose, hypothesis->pose, SAME_POSE_M, SAME_POSE_RAD))
            return true;
    }
    return false;
}

static struct hypothesis hypothesis_from_match(const struct query *query, const struct seed *seed,
                                               const struct root_match *match)
{
    const struct anchored_template *template = query->set->entries[match->entry].template;
    return (struct hypothesis){
        .model = match->model,
        .view = template->view,
        .segment = seed->segment,
        .pose = pose_compose(patch_rolled_frame(&seed->frame, match->roll), template->from_view),
        .root_cost = match->cost,
        .group_cost = match->cost};
}

static int hypothesis_budget(const struct query *query, enum family family)
{
    int each =
        family_modalities(query, family) == MODALITY_DEPTH ? HYPOTHESES_A_PLAIN_MODEL : HYPOTHESES_A_MODEL;
    return min_int(HYPOTHESES_AT_LEAST + each * query->set->family_counts[family], MOST_A_FAMILY);
}

void propose_from_templates(const struct query *query, const struct seeds *seeds, enum family family,
                            struct hypotheses *hypotheses)
{
    struct offers offers;
    gather_offers(seeds, family, &offers);
    qsort(offers.list, offers.count, sizeof offers.list[0], compare_offers);
    int end = hypotheses->count + hypothesis_budget(query, family);
    int last_of_group[MOST_MATCHES] = {0}, earlier[MOST_HYPOTHESES];
    for (const struct offer *offer = offers.list;
         offer < offers.list + offers.count && hypotheses->count < end; offer++) {
        struct hypothesis hypothesis = hypothesis_from_match(query, offer->seed, offer->match);
        hypothesis.group = offer->group;
        hypothesis.group_cost = offer->group_cost;
        if (is_listed(hypotheses, earlier, last_of_group[offer->group], &hypothesis))
            continue;
        earlier[hypotheses->count] = last_of_group[offer->group];
        hypotheses->list[hypotheses->count++] = hypothesis;
        last_of_group[offer->group] = hypotheses->count;
    }
}
