/* Turns the root filter's matches into a short list of poses. Matches of one model on one segment form a
 * group; the groups take turns, best first, so that one easy object cannot use up the list. */
#include <stdlib.h>

#include "base/ranking.h"
#include "vision/objects/propose/propose.h"

/* Shape alone tells less than shape and colour, so it needs more tries. */
enum { BUDGET_A_MODEL = 1, BUDGET_A_PLAIN_MODEL = 24, MOST_BUDGET = 400 };
enum { GROUPS_A_SEGMENT = 4, MOST_A_GROUP = 16 };
static const float ABSENT_COST = 6; /* over a seed's best, for a model that it did not match */
static const float TURN_COST = 4;   /* for each hypothesis that the group already has */
static const float SAME_POSE_M = 0.015F;
static const float SAME_POSE_RAD = 0.25F;

/* The seeds of one segment, and the family whose matches are meant. */
struct seed_run {
    const struct matched_seed *seeds;
    int count;
    enum family family;
};

struct offers {
    int count, group_count;
    struct hypothesis list[MOST_MATCHES];
    struct ranked order[MOST_MATCHES];
};

static float model_cost(const struct root_matches *matches, int model)
{
    float absent = matches->list[0].cost + ABSENT_COST;
    for (int i = 0; i < matches->count; i++)
        if (matches->list[i].model == model)
            return min_float(matches->list[i].cost, absent);
    return absent;
}

static const struct root_match *match_of(struct seed_run run, int index)
{
    const struct root_matches *matches = &run.seeds[index / MATCHES_A_SEED].matches[run.family];
    return index % MATCHES_A_SEED < matches->count ? &matches->list[index % MATCHES_A_SEED] : NULL;
}

/* The models with the least mean cost over the seeds. */
static int rank_models(struct seed_run run, struct ranked models[GROUPS_A_SEGMENT])
{
    bool ranked[OBJECTS_MAX_MODELS] = {0};
    int count = 0;
    for (int i = 0; i < run.count * MATCHES_A_SEED; i++) {
        const struct root_match *match = match_of(run, i);
        if (!match || ranked[match->model])
            continue;
        ranked[match->model] = true;
        float cost = 0;
        for (int k = 0; k < run.count; k++)
            cost += model_cost(&run.seeds[k].matches[run.family], match->model) / (float)run.count;
        count = ranking_insert(models, count, GROUPS_A_SEGMENT, (struct ranked){cost, match->model});
    }
    return count;
}

static bool is_offered(const struct offers *offers, int first, const struct hypothesis *hypothesis)
{
    for (const struct hypothesis *other = offers->list + first; other < offers->list + offers->count; other++)
        if (other->view == hypothesis->view &&
            poses_are_near(other->pose, hypothesis->pose, SAME_POSE_M, SAME_POSE_RAD))
            return true;
    return false;
}

static void offer_group(const struct query *query, struct seed_run run, struct ranked model,
                        struct offers *offers)
{
    struct ranked best[MOST_A_GROUP];
    int count = 0, first = offers->count;
    for (int i = 0; i < run.count * MATCHES_A_SEED; i++)
        if (match_of(run, i) && match_of(run, i)->model == model.item)
            count = ranking_insert(best, count, MOST_A_GROUP, (struct ranked){match_of(run, i)->cost, i});
    for (int i = 0; i < count; i++) {
        struct hypothesis hypothesis = hypothesis_from_match(query, &run.seeds[best[i].item / MATCHES_A_SEED],
                                                             match_of(run, best[i].item));
        hypothesis.group = offers->group_count;
        hypothesis.group_cost = model.cost;
        if (is_offered(offers, first, &hypothesis))
            continue;
        offers->order[offers->count] = (struct ranked){
            best[i].cost + model.cost + TURN_COST * (float)(offers->count - first), offers->count};
        offers->list[offers->count++] = hypothesis;
    }
    offers->group_count++;
}

static void gather_offers(const struct query *query, const struct matched_seeds *seeds, enum family family,
                          struct offers *offers)
{
    offers->count = 0;
    for (int first = 0, end; first < seeds->count; first = end) {
        for (end = first + 1; end < seeds->count && seeds->list[end].segment == seeds->list[first].segment;)
            end++;
        struct seed_run run = {seeds->list + first, end - first, family};
        struct ranked models[GROUPS_A_SEGMENT];
        for (int i = 0, count = rank_models(run, models); i < count; i++)
            offer_group(query, run, models[i], offers);
    }
}

void propose_from_templates(const struct query *query, const struct matched_seeds *seeds,
                            struct hypotheses *hypotheses)
{
    struct offers offers;
    offers.group_count = 0;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        int each = family_modalities(query, family) == MODALITY_DEPTH ? BUDGET_A_PLAIN_MODEL : BUDGET_A_MODEL;
        int budget = min_int(query->effort.matches + each * query->set->family_counts[family], MOST_BUDGET);
        gather_offers(query, seeds, family, &offers);
        qsort(offers.order, offers.count, sizeof offers.order[0], ranked_compare);
        for (int i = 0; i < min_int(offers.count, budget); i++)
            hypotheses_add(hypotheses, offers.list[offers.order[i].item]);
    }
}
