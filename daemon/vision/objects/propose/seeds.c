#include "vision/objects/hypothesis.h"

static const float SEED_AREA_M2 = 0.0007F;
static const float LEAST_SEEDS = 4;
static const float MOST_SEEDS_A_SEGMENT = 24;
static const float SEED_BUDGET = 380;
static const float LEAST_SHARE_OF_VIEW = 0.2F;
static const float BACKDROP_DIAMETERS = 0.9F; /* the radius from which a segment is more than any object */
static const float OFF_PLANE_PER_M = 0.025F;
enum { TRIES_A_SEED = 3 };

static bool is_backdrop(const struct query *query, const struct segment *segment)
{
    return segment->radius_m > BACKDROP_DIAMETERS * query->set->most_diameter_m;
}

/* A small or far segment has too few cells to be told from anything, so its share falls with them. */
static float wanted_seeds(const struct query *query, const struct segment *segment)
{
    const float cells_a_seed = 8;
    if (segment->area_m2 < LEAST_SHARE_OF_VIEW * query->set->least_area_m2)
        return 0;
    return min_float(clamp_float(segment->area_m2 / SEED_AREA_M2, LEAST_SEEDS, MOST_SEEDS_A_SEGMENT),
                     (float)segment->count / cells_a_seed);
}

/* On a table or a wall, only what stands out from its plane can be an object that has merged with it. */
static bool seeds_allow(const struct query *query, int id, int cell)
{
    const struct segment *segment = &query->scene->segments.list[id];
    if (is_backdrop(query, segment)) {
        struct vec3 point = surface_point(&query->scene->surface, cell);
        if (plane_height_m(&segment->plane, point) < OFF_PLANE_PER_M * point.z)
            return false;
    }
    return can_seed(&query->scene->surface, query->scene->segments.ids, cell);
}

static void seeds_scatter(const struct query *query, int id, int quota, struct seeds *seeds)
{
    const struct segment *segment = &query->scene->segments.list[id];
    int end = min_int(seeds->count + quota, MOST_SEEDS);
    int tries = quota * (is_backdrop(query, segment) ? 1 : TRIES_A_SEED);
    for (int i = 0; i < tries && seeds->count < end; i++) {
        int cell = segment_sample(&query->scene->segments, segment, i);
        if (seeds_allow(query, id, cell))
            seeds->list[seeds->count++] = (struct seed){.cell = cell, .segment = id};
    }
}

void seeds_place(const struct query *query, struct seeds *seeds)
{
    const struct segments *segments = &query->scene->segments;
    float wanted = 0, owed = 0;
    for (int id = 1; id < segments->count; id++)
        wanted += wanted_seeds(query, &segments->list[id]);
    float share = min_float(SEED_BUDGET / max_float(wanted, 1), 1);
    seeds->count = 0;
    for (int id = 1; id < segments->count; id++) {
        owed += share * wanted_seeds(query, &segments->list[id]);
        int quota = (int)owed;
        owed -= (float)quota;
        if (quota > 0)
            seeds_scatter(query, id, quota, seeds);
    }
}
