/* The root filter (Karpathy, section 3.3): low-resolution templates, tried at every roll at each seed.
 *
 * The paper slides every template over the image. Here depth gives the scale and the normal two of the three
 * angles, and the index names the few templates whose keys are like the seed's. */
#include "vision/objects/propose/propose.h"

enum { MATCHES_A_MODEL = 2 }; /* at one seed, while other models want the places */

enum { MODELS_A_SHARE = 3 }; /* more models crowd the index, so more of its templates are tried */

struct seed_trial {
    _Alignas(PATCH_SAMPLES) struct rolled_patch rolled;
    const struct query *query;
    unsigned modalities[FAMILY_COUNT];
    struct matched_seed *seed;
};

/* The vertex of the parabola through the best roll and its neighbours. */
static float refine_roll(const int32_t costs[PATCH_ROLLS], int best)
{
    int before = costs[(best + PATCH_ROLLS - 1) % PATCH_ROLLS], after = costs[(best + 1) % PATCH_ROLLS];
    int curve = before + after - 2 * costs[best];
    return (float)best + (curve > 0 ? (float)(before - after) / (float)(2 * curve) : 0);
}

/* The match that must make way for one of this model: its own worst if it has its share, or else the last. */
static int place_to_free(const struct root_matches *matches, int model, int model_count)
{
    int held = 0, worst = 0;
    for (int i = 0; i < matches->count; i++) {
        if (matches->list[i].model == model) {
            held++;
            worst = i;
        }
    }
    if (model_count > 1 && held >= MATCHES_A_MODEL)
        return worst;
    return min_int(matches->count, MATCHES_A_SEED - 1);
}

static void try_template(struct seed_trial *trial, int entry)
{
    const struct query *query = trial->query;
    const struct set_entry *listed = &query->set->entries[entry];
    const struct object_model *model = query->set->models[listed->model];
    struct root_matches *matches = &trial->seed->matches[model_family(model)];
    int32_t costs[PATCH_ROLLS], least = INT32_MAX;
    query->kernels->match_rolls(&trial->rolled, &listed->template->root,
                                trial->modalities[model_family(model)], costs);
    for (int roll = 0; roll < PATCH_ROLLS; roll++)
        least = min_int(least, costs[roll] * PATCH_ROLLS + roll);
    int best = least % PATCH_ROLLS;
    float cost = (float)costs[best] / PATCH_SAMPLES;
    int place = place_to_free(matches, listed->model, query->set->family_counts[model_family(model)]);
    if (place < matches->count && matches->list[place].cost <= cost)
        return;
    matches->count += place == matches->count;
    for (; place > 0 && matches->list[place - 1].cost > cost; place--)
        matches->list[place] = matches->list[place - 1];
    matches->list[place] = (struct root_match){entry, listed->model, cost, refine_roll(costs, best)};
}

static void try_nearest(struct seed_trial *trial, const struct key_index *index, const struct patch_key *key,
                        int shares)
{
    const struct query *query = trial->query;
    int near[KEY_MOST_FOUND];
    int count = index ? key_index_search(index, key, shares, near) : 0;
    for (int i = 0; i < count; i++) {
        const char *root = (const char *)&query->set->entries[near[i]].template->root;
        for (size_t line = 0; line <= sizeof(struct root_template); line += PATCH_SAMPLES)
            __builtin_prefetch(root + line);
    }
    for (int i = 0; i < count; i++)
        try_template(trial, near[i]);
}

struct filtering {
    const struct query *query;
    const struct seeds *seeds;
    unsigned modalities;
    struct matched_seeds *matched;
};

static void filter_seed(void *context, int index, int worker)
{
    (void)worker;
    const struct filtering *job = context;
    const struct query *query = job->query;
    const struct object_set *set = query->set;
    struct seed_trial trial;
    struct patch_site site;
    struct patch patch;
    int cell = job->seeds->cells[index];
    query->kernels->patch_read(&query->scene->surface, query->scene->segments.ids, cell, &site, &patch);
    query->kernels->roll_patch(&patch, &trial.rolled);
    trial.query = query;
    trial.seed = &job->matched->list[index];
    *trial.seed =
        (struct matched_seed){.cell = cell, .segment = query->scene->segments.ids[cell], .frame = site.frame};
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        unsigned allowed = family_modalities(query, family);
        trial.modalities[family] = allowed & job->modalities ? allowed & job->modalities : allowed;
    }
    if (query->options.exhaustive) {
        for (int entry = 0; entry < set->entry_count; entry++)
            try_template(&trial, entry);
        return;
    }
    struct patch_key key = query->kernels->patch_key(&site, &patch);
    try_nearest(&trial,
                set->indexes[trial.modalities[FAMILY_COLOURED] & MODALITY_HUE ? INDEX_COLOURED
                                                                              : INDEX_COLOURED_SHAPE],
                &key, 1 + set->family_counts[FAMILY_COLOURED] / MODELS_A_SHARE);
    try_nearest(&trial, set->indexes[INDEX_PLAIN], &key,
                1 + set->family_counts[FAMILY_PLAIN] / MODELS_A_SHARE);
}

void root_filter(const struct query *query, const struct seeds *seeds, unsigned modalities,
                 struct matched_seeds *matched)
{
    matched->count = seeds->count;
    workers_run(query->workers, seeds->count, filter_seed,
                &(struct filtering){query, seeds, modalities, matched});
}

struct hypothesis hypothesis_from_match(const struct query *query, const struct matched_seed *seed,
                                        const struct root_match *match)
{
    const struct anchored_template *template = query->set->entries[match->entry].template;
    return (struct hypothesis){
        .origin = FROM_TEMPLATE,
        .model = match->model,
        .view = template->view,
        .segment = seed->segment,
        .pose = pose_compose(patch_rolled_frame(&seed->frame, match->roll), template->from_view),
        .root_cost = match->cost};
}
