/* Segments are the connected components of the cells that have no concave crease or step (surface_passes.h).
 * Wide planes are then peeled from what stands on them, packed things are cut at their seams, and the
 * segments grow back over the creases. */
#include "vision/sensor/segments.h"

#include <string.h>

#include "base/algebra.h"
#include "base/memory.h"
#include "vision/sensor/marks.h"
#include "vision/sensor/peel.h"
#include "vision/sensor/seams.h"

enum {
    PEEL_ROUNDS = 2,   /* a table may be joined to a wall, and an object to the table */
    GROWTH_ROUNDS = 2, /* creases are up to four cells wide */
    SHAPE_SAMPLES = 48,
    LEAST_SEGMENT_CELLS = 10,
};

void segments_add_components(struct segments *segments)
{
    const struct components *components = &segments->components;
    for (const struct run *run = components->runs; run < components->runs + components->run_count; run++)
        for (int i = 0, length = run->component ? run->length : 0, id = segments->count - 1 + run->component;
             i < length; i++)
            segments->ids[run->first + i] = id;
    segments->count += components->count - 1;
}

static void label(struct segments *segments, const struct surface *surface)
{
    const struct camera *grid = &surface->grid;
    struct components *components = &segments->components;
    memcpy(segments->classes, surface->open, camera_pixels(grid));
    components_find(components, segments->classes, grid->width, grid->height, LEAST_SEGMENT_CELLS);
    for (int round = 0;
         round < PEEL_ROUNDS && peel_planes(surface, components, segments->classes) >= LEAST_SEGMENT_CELLS;
         round++)
        components_find(components, segments->classes, grid->width, grid->height, LEAST_SEGMENT_CELLS);
    segments_add_components(segments);
    if (surface->image.rgb && cut_seams(surface, segments)) {
        segments_reset(segments, camera_pixels(grid));
        components_find(components, segments->classes, grid->width, grid->height, LEAST_SEGMENT_CELLS);
        segments_add_components(segments);
    }
}

/* The segment of the neighbour whose normal is most like this cell's. */
static int nearest_segment(const struct surface *surface, const int32_t *ids, int cell)
{
    const int offsets[] = {-1, 1, -surface->grid.width, surface->grid.width};
    int best = NO_SEGMENT;
    static const float penalties[] = {INFINITY, 0}; /* in place of a branch, which could not be predicted */
    float best_likeness = -1;
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        int other = cell + offsets[i];
        int is_joined =
            (ids[other] != NO_SEGMENT) & on_one_surface(surface->depth_m[cell], surface->depth_m[other]);
        float likeness =
            vec3_dot(surface_normal(surface, cell), surface_normal(surface, other)) - penalties[is_joined];
        best ^= (best ^ ids[other]) & -(likeness > best_likeness);
        best_likeness = max_float(likeness, best_likeness);
    }
    return best;
}

int segments_settle(const struct segments *segments, int count)
{
    int32_t *waiting = segments->scratch, left = 0;
    for (int i = 0; i < count; i++) {
        segments->ids[waiting[i]] = segments->cells[i];
        waiting[left] = waiting[i];
        left += segments->cells[i] == NO_SEGMENT;
    }
    return left;
}

/* Gives the cells of creases to the segments beside them. */
static void grow(const struct segments *segments, const struct surface *surface)
{
    int32_t *ids = segments->ids, *waiting = segments->scratch, *chosen = segments->cells;
    uint8_t *restrict marks = segments->marks;
    const float *depth_m = surface->depth_m;
    int end = (int)camera_pixels(&surface->grid);
    for (int cell = 0; cell < end; cell++)
        marks[cell] = (ids[cell] == NO_SEGMENT) & (depth_m[cell] > 0);
    int count = list_marked(marks, end, waiting);
    for (int round = 0; round < GROWTH_ROUNDS; round++) {
        for (int i = 0; i < count; i++)
            chosen[i] = nearest_segment(surface, ids, waiting[i]);
        count = segments_settle(segments, count);
    }
}

/* A counting sort of the runs of one id. The grid begins and ends with cells of no segment. */
void segments_list_cells(struct segments *segments, int end)
{
    const int32_t *ids = segments->ids, *starts = segments->scratch;
    uint8_t *restrict marks = segments->marks;
    marks[0] = 0;
    for (int cell = 1; cell < end; cell++)
        marks[cell] = ids[cell] != ids[cell - 1];
    int run_count = list_marked(marks, end, segments->scratch) - 1;
    memset(segments->list, 0, segments->count * sizeof *segments->list);
    for (int run = 0; run < run_count; run++)
        segments->list[ids[starts[run]]].count += starts[run + 1] - starts[run];
    segments->list[NO_SEGMENT].count = 0;
    for (int id = 1, first = 0; id < segments->count; id++) {
        segments->list[id].first = first;
        first += segments->list[id].count;
        segments->list[id].count = 0;
    }
    for (int run = 0; run < run_count; run++) {
        int first = starts[run], length = starts[run + 1] - first;
        if (ids[first] == NO_SEGMENT)
            continue;
        struct segment *segment = &segments->list[ids[first]];
        int32_t *listed = segments->cells + segment->first + segment->count;
        for (int i = 0; i < length; i++)
            listed[i] = first + i;
        segment->count += length;
    }
}

static void measure(const struct segments *segments, const struct surface *surface, struct segment *segment)
{
    struct moments moments = {0};
    int samples = min_int(segment->count, SHAPE_SAMPLES);
    for (int i = 0; i < samples; i++) {
        int cell = segment_sample(segments, segment, i);
        moments_add(&moments, surface_point(surface, cell));
        segment->area_m2 += surface_area_m2(surface, cell);
    }
    struct principal_axes shape = moments_axes(&moments);
    segment->area_m2 *= (float)segment->count / (float)samples;
    segment->centre = shape.mean;
    segment->radius_m = 2 * sqrtf(shape.variance[0]);
    segment->plane = principal_plane(&shape);
}

void segments_reset(struct segments *segments, size_t cells)
{
    if (cells > segments->capacity) {
        segments->capacity = cells;
        RESIZE(segments->list, cells / FEWEST_CELLS + 1);
        RESIZE(segments->classes, cells);
        RESIZE(segments->marks, cells);
        RESIZE(segments->ids, cells);
        RESIZE(segments->cells, cells);
        RESIZE(segments->scratch, cells);
    }
    segments->count = 1;
    memset(segments->ids, 0, cells * sizeof *segments->ids);
}

static void find_segments(struct segments *segments, const struct surface *surface)
{
    size_t cells = camera_pixels(&surface->grid);
    segments_reset(segments, cells);
    label(segments, surface);
    grow(segments, surface);
    segments_list_cells(segments, (int)cells);
    for (int id = 1; id < segments->count; id++)
        measure(segments, surface, &segments->list[id]);
}

COMPILE_FOR_LEVELS(void, find_segments, (struct segments * segments, const struct surface *surface),
                   (segments, surface))

void segments_find(struct segments *segments, const struct surface *surface)
{
    find_segments_by_level[surface->level](segments, surface);
}

void segments_clear(struct segments *segments)
{
    components_clear(&segments->components);
    components_clear(&segments->parts);
    free(segments->classes);
    free(segments->marks);
    free(segments->list);
    free(segments->ids);
    free(segments->cells);
    free(segments->scratch);
    *segments = (struct segments){0};
}
