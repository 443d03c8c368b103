/* Shares a budget of seeds among the segments that could be an object, or part of one. Every segment gets its
 * first few before any gets more. */
#include "vision/objects/propose/propose.h"

static const float SEED_AREA_M2 = 0.0018F;
static const float LEAST_SEEDS = 6, MOST_SEEDS_A_SEGMENT = 9;
static const float LEAST_SHARE_OF_VIEW = 0.2F;
static const float BACKDROP_DIAMETERS = 0.7F; /* the radius from which a segment is more than any object */
static const float OFF_PLANE_PER_M = 0.025F;
enum { TRIES_A_SEED = 3, TRIES_A_ROUND = 64, COVER_SAMPLES = 8, FEWEST_SEEDS = 3 };

static bool is_backdrop(const struct query *query, int id)
{
    return query->scene->planes.of_segment[id] != NO_PLANE ||
           query->scene->segments.list[id].radius_m > BACKDROP_DIAMETERS * query->set->most_diameter_m;
}

/* A small or far segment has too few cells to be told from anything, so its share falls with them. */
static float wanted_seeds(const struct query *query, const uint8_t *explained, int id)
{
    const float cells_a_seed = 4.5F;
    const struct segments *segments = &query->scene->segments;
    const struct segment *segment = &segments->list[id];
    int open = 0;
    for (int i = 0; i < COVER_SAMPLES; i++)
        open += !explained[segment_sample(segments, segment, i)];
    if (open <= 1 || segment->area_m2 < LEAST_SHARE_OF_VIEW * query->set->least_area_m2 ||
        !is_in_turn(query, segment_sample(segments, segment, 0)))
        return 0;
    return min_float(clamp_float(segment->area_m2 / SEED_AREA_M2, LEAST_SEEDS, MOST_SEEDS_A_SEGMENT),
                     (float)segment->count / cells_a_seed);
}

/* On a table or a wall, only what stands out from its plane can be an object that has merged with it. */
static bool stands_out(const struct query *query, int id, int cell)
{
    const struct scene *scene = query->scene;
    if (scene->planes.of_segment[id] != NO_PLANE)
        return scene->foreground.cues[cell] & CUE_RAISED;
    struct vec3 point = surface_point(&scene->surface, cell);
    return fabsf(plane_height_m(&scene->segments.list[id].plane, point)) > OFF_PLANE_PER_M * point.z ||
           scene->foreground.cues[cell] & CUE_RAISED;
}

static void scatter(const struct query *query, const uint8_t *explained, int round, int id, int quota,
                    struct seeds *seeds)
{
    const struct segments *segments = &query->scene->segments;
    int end = min_int(seeds->count + quota, MOST_SEEDS);
    bool is_wide = is_backdrop(query, id);
    for (int i = 0; i < quota * TRIES_A_SEED && seeds->count < end; i++) {
        int cell = segment_sample(segments, &segments->list[id],
                                  (2 * query->options.turn.lap + round) * TRIES_A_ROUND + i);
        if (!explained[cell] && (!is_wide || stands_out(query, id, cell)) &&
            can_seed(&query->scene->surface, segments->ids, cell))
            seeds->cells[seeds->count++] = cell;
    }
}

void seeds_place(const struct query *query, const uint8_t *explained, int round, struct seeds *seeds)
{
    int count = query->scene->segments.count;
    float budget = (float)query->effort.seeds, first = 0, more = 0, owed = 0;
    for (int id = 1; id < count; id++) {
        float wanted = wanted_seeds(query, explained, id);
        first += min_float(wanted, FEWEST_SEEDS);
        more += max_float(wanted - FEWEST_SEEDS, 0);
    }
    float first_share = min_float(budget / max_float(first, 1), 1);
    float more_share = clamp_float((budget - first) / max_float(more, 1), 0, 1);
    seeds->count = 0;
    for (int id = 1; id < count; id++) {
        float wanted = wanted_seeds(query, explained, id);
        owed +=
            first_share * min_float(wanted, FEWEST_SEEDS) + more_share * max_float(wanted - FEWEST_SEEDS, 0);
        int quota = (int)owed;
        owed -= (float)quota;
        scatter(query, explained, round, id, quota, seeds);
    }
}
