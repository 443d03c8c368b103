/* The root filter (Karpathy, section 3.3): low-resolution templates, tried at every roll at each seed.
 *
 * The paper slides every template over the image. Here depth gives the scale and the normal two of the three
 * angles. The seeds of a segment choose a few candidate models together, so that look-alikes of one patch do
 * not crowd out the model that suits them all. Each seed then takes the nearest clusters of the candidates'
 * indexes, and tries the templates there whose keys are most like its own. */
#include "vision/objects/propose/candidates.h"
#include "vision/objects/propose/propose.h"

enum { MATCHES_A_MODEL = 2 }; /* at one seed, while other models want the places */
enum { MOST_RUN_SEEDS = 16 };
static const float MOST_THING_RADIUS_M = 0.2F;

/* A seed's clusters are dealt into shares, and a few templates are tried from each share. More models get
 * more shares. Larger numbers found no more objects in trials with 10 to 1,000 meshes. */
enum { MODELS_A_SHARE = 3, MOST_SHARES = 3, CLUSTERS_A_SHARE = 3, LEAST_CLUSTERS = 4 };
enum { MOST_CLUSTERS = MOST_SHARES * CLUSTERS_A_SHARE };

/* A run of seeds that lie on one thing, and the family that is tried on them. */
struct trial {
    _Alignas(PATCH_SAMPLES) struct rolled_patch rolled; /* of the seed in hand */
    struct probe probes[MOST_RUN_SEEDS];
    struct matched_seed *seeds;
    int seed_count;
    const struct query *query;
    enum family family;
    unsigned modalities;
    enum index_kind kind;
};

struct member_template {
    const struct member *member;
    int number;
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

static const struct root_template *root_of(struct member_template template)
{
    return &template.member->templates[template.number].root;
}

static void try_template(const struct trial *trial, int seed, struct member_template template)
{
    struct root_matches *matches = &trial->seeds[seed].matches[trial->family];
    int32_t costs[PATCH_ROLLS];
    int best =
        trial->query->kernels->match_rolls(&trial->rolled, root_of(template), trial->modalities, costs);
    int model = template.member->model;
    float cost = (float)costs[best] / PATCH_SAMPLES;
    if (matches->count == MATCHES_A_SEED && matches->list[MATCHES_A_SEED - 1].cost <= cost)
        return;
    int place = place_to_free(matches, model, trial->query->set->family_counts[trial->family]);
    if (place < matches->count && matches->list[place].cost <= cost)
        return;
    matches->count += place == matches->count;
    for (; place > 0 && matches->list[place - 1].cost > cost; place--)
        matches->list[place] = matches->list[place - 1];
    matches->list[place] = (struct root_match){model, template.number, cost, refine_roll(costs, best)};
}

static void try_all(struct trial *trial, int seed)
{
    const struct members *members = &trial->query->set->members[trial->family];
    trial->query->kernels->roll_patch(&trial->probes[seed].patch, &trial->rolled);
    for (const struct member *member = members->list; member < members->list + members->count; member++)
        for (int number = 0; number < member->indexes[INDEX_SHAPE].key_count; number++)
            try_template(trial, seed, (struct member_template){member, number});
}

/* The nearest of all the candidates' clusters, counting each model's cost too. An item is a member times
 * KEY_MOST_SLOTS, plus a cluster. */
static int choose_clusters(const struct trial *trial, const struct key_query *key,
                           const struct candidates *candidates, int most, struct ranked *chosen)
{
    const struct member *members = trial->query->set->members[trial->family].list;
    int count = 0, each = clamp_int(2 * most / candidates->count, LEAST_CLUSTERS, most);
    for (int i = 0; i < candidates->count; i++) {
        struct ranked model = candidates->list[i], near[KEY_LANES];
        int found = key_index_near_clusters(&members[model.item].indexes[trial->kind], key, each, near);
        for (int k = 0; k < found; k++)
            count = ranking_insert(
                chosen, count, most,
                (struct ranked){near[k].cost + model.cost, model.item * KEY_MOST_SLOTS + near[k].item});
    }
    return count;
}

static int choose_templates(const struct trial *trial, const struct key_query *key,
                            const struct candidates *candidates,
                            struct member_template templates[MOST_SHARES * KEY_LANES])
{
    const struct member *members = trial->query->set->members[trial->family].list;
    struct ranked chosen[MOST_CLUSTERS];
    int shares = min_int(1 + candidates->count / MODELS_A_SHARE, MOST_SHARES), count = 0;
    int chosen_count =
        choose_clusters(trial, key, candidates, max_int(shares * CLUSTERS_A_SHARE, LEAST_CLUSTERS), chosen);
    for (int share = 0; share < min_int(shares, chosen_count); share++) {
        const struct member *owners[MOST_CLUSTERS] = {0};
        struct key_cluster clusters[MOST_CLUSTERS];
        struct near_key near[KEY_LANES];
        int dealt = 0;
        for (int i = share; i < chosen_count; i += shares, dealt++) {
            owners[dealt] = &members[chosen[i].item / KEY_MOST_SLOTS];
            clusters[dealt] =
                (struct key_cluster){&owners[dealt]->indexes[trial->kind], chosen[i].item % KEY_MOST_SLOTS};
        }
        int found = key_clusters_search(clusters, dealt, key, trial->query->effort.templates_a_share, near);
        for (int i = 0; i < found; i++)
            templates[count++] = (struct member_template){owners[near[i].cluster], near[i].name};
    }
    return count;
}

static void try_nearest(struct trial *trial, int seed, const struct candidates *candidates)
{
    struct member_template templates[MOST_SHARES * KEY_LANES];
    int count = choose_templates(trial, &trial->probes[seed].keys[trial->kind], candidates, templates);
    trial->query->kernels->roll_patch(&trial->probes[seed].patch, &trial->rolled);
    /* Templates are seldom in the processor's cache, so each is fetched a few tries before its own. */
    const int ahead = 4;
    for (int i = 0; i < count + ahead; i++) {
        for (size_t line = 0; i < count && line < sizeof(struct root_template); line += PATCH_SAMPLES)
            __builtin_prefetch((const char *)root_of(templates[i]) + line);
        if (i >= ahead)
            try_template(trial, seed, templates[i - ahead]);
    }
}

static void try_family(struct trial *trial, float area_m2)
{
    struct probes probes = {trial->probes, min_int(trial->seed_count, MOST_PROBES), area_m2};
    struct candidates candidates;
    candidates_choose(trial->query, probes, trial->family, trial->kind, &candidates);
    for (int seed = 0; seed < trial->seed_count; seed++) {
        if (trial->query->options.exhaustive)
            try_all(trial, seed);
        else
            try_nearest(trial, seed, &candidates);
    }
}

struct filtering {
    const struct query *query;
    const struct seeds *seeds;
    unsigned modalities;
    struct matched_seeds *matched;
    int run_starts[MOST_SEEDS + 1];
};

/* A plane or a wide segment may show another thing at each seed. */
static bool is_one_thing(const struct scene *scene, int cell)
{
    int id = scene->segments.ids[cell];
    return scene->planes.of_segment[id] == NO_PLANE &&
           scene->segments.list[id].radius_m < MOST_THING_RADIUS_M;
}

static void read_seed(const struct query *query, int cell, struct probe *probe, struct matched_seed *seed)
{
    const struct scene *scene = query->scene;
    query->kernels->patch_read(&scene->surface, scene->segments.ids, cell, &probe->site, &probe->patch);
    struct patch_key key = query->kernels->patch_key(&probe->site, &probe->patch);
    for (enum index_kind kind = 0; kind < INDEX_KIND_COUNT; kind++)
        probe->keys[kind] = key_query_of(query->kernels, key, index_key_bytes(kind));
    *seed =
        (struct matched_seed){.cell = cell, .segment = scene->segments.ids[cell], .frame = probe->site.frame};
}

static void filter_run(void *context, int run, int worker)
{
    (void)worker;
    const struct filtering *job = context;
    const struct query *query = job->query;
    const int first = job->run_starts[run], *cells = job->seeds->cells + first;
    struct trial trial;
    trial.query = query;
    trial.seeds = job->matched->list + first;
    trial.seed_count = job->run_starts[run + 1] - first;
    for (int i = 0; i < trial.seed_count; i++)
        read_seed(query, cells[i], &trial.probes[i], &trial.seeds[i]);
    const struct segment *segment = &query->scene->segments.list[trial.seeds[0].segment];
    for (trial.family = 0; trial.family < FAMILY_COUNT; trial.family++) {
        unsigned allowed = family_modalities(query, trial.family);
        trial.modalities = allowed & job->modalities ? allowed & job->modalities : allowed;
        trial.kind = trial.modalities & MODALITY_HUE ? INDEX_COLOURED : INDEX_SHAPE;
        if (query->set->members[trial.family].count > 0)
            try_family(&trial, is_one_thing(query->scene, cells[0]) ? segment->area_m2 : 0);
    }
}

void root_filter(const struct query *query, const struct seeds *seeds, unsigned modalities,
                 struct matched_seeds *matched)
{
    const int32_t *ids = query->scene->segments.ids;
    struct filtering job = {.query = query, .seeds = seeds, .modalities = modalities, .matched = matched};
    int run_count = 0;
    for (int i = 0; i < seeds->count; i++)
        if (i == 0 || ids[seeds->cells[i]] != ids[seeds->cells[i - 1]] ||
            !is_one_thing(query->scene, seeds->cells[i]) ||
            i - job.run_starts[run_count - 1] == MOST_RUN_SEEDS)
            job.run_starts[run_count++] = i;
    job.run_starts[run_count] = matched->count = seeds->count;
    workers_run(query->workers, run_count, filter_run, &job);
}

struct hypothesis hypothesis_from_match(const struct query *query, const struct matched_seed *seed,
                                        const struct root_match *match)
{
    const struct anchored_template *template =
        object_model_templates(query->set->models[match->model]) + match->template;
    return (struct hypothesis){
        .origin = FROM_TEMPLATE,
        .model = match->model,
        .view = template->view,
        .segment = seed->segment,
        .pose = pose_compose(patch_rolled_frame(&seed->frame, match->roll), template->from_view),
        .root_cost = match->cost};
}
