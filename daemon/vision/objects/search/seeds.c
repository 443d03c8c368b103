#include "vision/objects/search/seeds.h"

static const float SEED_AREA_M2 = 0.0007F;
static const float LEAST_SEEDS = 4;
static const float MOST_SEEDS_A_SEGMENT = 24;
static const float SEED_BUDGET = 380;
static const float LEAST_SHARE_OF_VIEW = 0.2F;
static const float BACKDROP_DIAMETERS = 0.9F; /* the radius from which a segment is more than any object */
static const float OFF_PLANE_PER_M = 0.025F;
enum { TRIES_A_SEED = 3 };

static bool is_backdrop(const struct search *search, const struct segment *segment)
{
    return segment->radius_m > BACKDROP_DIAMETERS * search->set->most_diameter_m;
}

/* A small or far segment has too few cells to be told from anything, so its share falls with them. */
static float wanted_seeds(const struct search *search, const struct segment *segment)
{
    const float cells_a_seed = 8;
    if (segment->area_m2 < LEAST_SHARE_OF_VIEW * search->set->least_area_m2)
        return 0;
    return min_float(clamp_float(segment->area_m2 / SEED_AREA_M2, LEAST_SEEDS, MOST_SEEDS_A_SEGMENT),
                     (float)segment->count / cells_a_seed);
}

/* On a table or a wall, only what stands out from its plane can be an object that has merged with it. */
bool seeds_allow(const struct search *search, int id, int cell)
{
    const struct segment *segment = &search->segments.list[id];
    if (is_backdrop(search, segment)) {
        struct vec3 point = surface_point(&search->surface, cell);
        if (plane_height_m(&segment->plane, point) < OFF_PLANE_PER_M * point.z)
            return false;
    }
    return can_seed(&search->surface, search->segments.ids, cell);
}

void seeds_scatter(struct search *search, int id, int quota)
{
    const struct segment *segment = &search->segments.list[id];
    int end = min_int(search->seed_count + quota, MOST_SEEDS);
    int tries = quota * (is_backdrop(search, segment) ? 1 : TRIES_A_SEED);
    for (int i = 0; i < tries && search->seed_count < end; i++) {
        int cell = segment_sample(&search->segments, segment, i);
        if (seeds_allow(search, id, cell))
            search->seeds[search->seed_count++] = (struct seed){.cell = cell, .segment = id};
    }
}

void seeds_place(struct search *search, segment_seeder *seeder)
{
    const struct segments *segments = &search->segments;
    float wanted = 0, owed = 0;
    for (int id = 1; id < segments->count; id++)
        wanted += wanted_seeds(search, &segments->list[id]);
    float share = min_float(SEED_BUDGET / max_float(wanted, 1), 1);
    search->seed_count = 0;
    for (int id = 1; id < segments->count; id++) {
        owed += share * wanted_seeds(search, &segments->list[id]);
        int quota = (int)owed;
        owed -= (float)quota;
        if (quota > 0)
            seeder(search, id, quota);
    }
}
