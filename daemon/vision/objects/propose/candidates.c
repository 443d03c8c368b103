/* A cascade. Each stage costs more for a model than the one before, and keeps a fixed number of models:
 *
 *     doubt = COLOUR_COST * (share of the probes' colours that the model lacks) + SIZE_COST * log(area ratio)
 *     doubt + the mean distance from the probes' keys to the nearest centre of the model's index
 *     doubt + the mean distance to its nearest key
 *
 * The area ratio counts only where the model is smaller than what the probes lie on. Neither it nor colour is
 * a veto, as things that touch may share a segment, and light changes colours. */
#include "vision/objects/propose/candidates.h"

#include <string.h>

/* Chosen for recall beside 1,000 stretched and recoloured meshes. Costs are in steps of a key's byte. */
enum { KEPT_BY_COLOUR = 96, KEPT_BY_CENTRES = 40, MOST_BY_SHAPE_ALONE = 48 };
static const float COLOUR_COST = 40, SIZE_COST = 20;
static const float SIZE_SLACK = 0.1F, MOST_SIZE_GAP = 1; /* in logarithms of areas */
enum { PLENTY = 60 };     /* the root of the share from which a model has a colour in full, of 255 */
enum { SAMPLE_STEP = 3 }; /* between the samples whose colours count */

struct cascade {
    const struct members *members;
    struct probes probes;
    enum index_kind kind;
    float doubts[OBJECTS_MAX_MODELS]; /* by member */
    int count;
    struct ranked list[OBJECTS_MAX_MODELS];
};

static void doubt_sizes(struct cascade *cascade)
{
    float log_area = cascade->probes.area_m2 > 0 ? logf(cascade->probes.area_m2) - SIZE_SLACK : -INFINITY;
    for (int member = 0; member < cascade->count; member++)
        cascade->doubts[member] =
            SIZE_COST * clamp_float(log_area - cascade->members->list[member].log_area, 0, MOST_SIZE_GAP);
}

static void doubt_colours(const struct query *query, struct cascade *cascade)
{
    uint16_t lacking[OBJECTS_MAX_MODELS];
    int count = cascade->count, sample_count = 0;
    memset(lacking, 0, count * sizeof *lacking);
    for (int i = 0; i < cascade->probes.count * PATCH_SAMPLES; i += SAMPLE_STEP) {
        const struct patch_site *site = &cascade->probes.list[i / PATCH_SAMPLES].site;
        if (!site->own[i % PATCH_SAMPLES])
            continue;
        struct tint tint = query->scene->surface.tints[site->cells[i % PATCH_SAMPLES]];
        int bin = histogram_bin(
            vec3(tint.shade, (float)(tint.red_green - TINT_GREY), (float)(tint.yellow_blue - TINT_GREY)));
        const uint8_t *roots = query->set->colour_roots + bin * count;
        for (int member = 0; member < count; member++)
            lacking[member] += PLENTY - (roots[member] < PLENTY ? roots[member] : PLENTY);
        sample_count++;
    }
    float each = COLOUR_COST / (float)(PLENTY * max_int(sample_count, 1));
    for (int member = 0; member < count; member++)
        cascade->doubts[member] += each * (float)lacking[member];
}

typedef float key_distance(const struct key_index *index, const struct key_query *query);

static float distance_to_centre(const struct key_index *index, const struct key_query *query)
{
    struct ranked centre = {0};
    key_index_near_clusters(index, query, 1, &centre);
    return centre.cost;
}

static float distance_to_key(const struct key_index *index, const struct key_query *query)
{
    struct ranked centre = {0};
    struct near_key key = {0};
    key_index_near_clusters(index, query, 1, &centre);
    key_clusters_search(&(struct key_cluster){index, centre.item}, 1, query, 1, &key);
    return key.distance;
}

static void keep_by_keys(struct cascade *cascade, key_distance *distance, int most)
{
    if (cascade->count <= most)
        return;
    for (struct ranked *entry = cascade->list; entry < cascade->list + cascade->count; entry++) {
        const struct key_index *index = &cascade->members->list[entry->item].indexes[cascade->kind];
        float sum = 0;
        for (int i = 0; i < cascade->probes.count; i++)
            sum += distance(index, &cascade->probes.list[i].keys[cascade->kind]);
        entry->cost = cascade->doubts[entry->item] + sum / (float)cascade->probes.count;
    }
    cascade->count = ranking_keep(cascade->list, cascade->count, most);
}

void candidates_choose(const struct query *query, struct probes probes, enum family family,
                       enum index_kind kind, struct candidates *candidates)
{
    struct cascade cascade;
    cascade.members = &query->set->members[family];
    cascade.probes = probes;
    cascade.kind = kind;
    cascade.count = cascade.members->count;
    doubt_sizes(&cascade);
    /* A search by shape alone must find what has the wrong colours, unless there are too many to try. */
    bool by_colour = family_modalities(query, family) & MODALITY_HUE &&
                     (kind == INDEX_COLOURED || cascade.count > MOST_BY_SHAPE_ALONE);
    if (by_colour)
        doubt_colours(query, &cascade);
    for (int member = 0; member < cascade.count; member++)
        cascade.list[member] = (struct ranked){cascade.doubts[member], member};
    if (by_colour && cascade.count > KEPT_BY_COLOUR)
        cascade.count = ranking_keep(cascade.list, cascade.count, KEPT_BY_COLOUR);
    keep_by_keys(&cascade, distance_to_centre, KEPT_BY_CENTRES);
    keep_by_keys(&cascade, distance_to_key, MOST_CANDIDATES);
    candidates->count = cascade.count;
    memcpy(candidates->list, cascade.list, cascade.count * sizeof *cascade.list);
}
