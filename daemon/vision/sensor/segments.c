#include "vision/sensor/segments.h"

#include <string.h>

#include "base/algebra.h"
#include "base/memory.h"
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
    float best_likeness = -1;
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        int other = cell + offsets[i];
        if (ids[other] == NO_SEGMENT || !on_one_surface(surface->depth_m[cell], surface->depth_m[other]))
            continue;
        float likeness = vec3_dot(surface_normal(surface, cell), surface_normal(surface, other));
        if (likeness > best_likeness) {
            best_likeness = likeness;
            best = ids[other];
        }
    }
    return best;
}

/* Gives the cells of creases to the segments beside them. */
static void grow(const struct surface *surface, int32_t *ids, int32_t *waiting, int32_t *chosen)
{
    int count = 0, end = (int)camera_pixels(&surface->grid);
    for (int cell = 0; cell < end; cell++) {
        waiting[count] = cell;
        count += (ids[cell] == NO_SEGMENT) & (surface->depth_m[cell] > 0);
    }
    for (int round = 0; round < GROWTH_ROUNDS; round++) {
        for (int i = 0; i < count; i++)
            chosen[i] = nearest_segment(surface, ids, waiting[i]);
        int left = 0;
        for (int i = 0; i < count; i++) {
            ids[waiting[i]] = chosen[i];
            waiting[left] = waiting[i];
            left += chosen[i] == NO_SEGMENT;
        }
        count = left;
    }
}

static int run_length(const int32_t *ids, int cell, int end)
{
    int length = 1;
    while (cell + length < end && ids[cell + length] == ids[cell])
        length++;
    return length;
}

void segments_list_cells(struct segments *segments, int end)
{
    const int32_t *ids = segments->ids;
    memset(segments->list, 0, segments->count * sizeof *segments->list);
    for (int cell = 0, length; cell < end; cell += length) {
        length = run_length(ids, cell, end);
        segments->list[ids[cell]].count += length;
    }
    for (int id = 0, first = 0; id < segments->count; id++) {
        segments->list[id].first = first;
        first += segments->list[id].count;
        segments->list[id].count = 0;
    }
    for (int cell = 0, length; cell < end; cell += length) {
        struct segment *segment = &segments->list[ids[cell]];
        length = run_length(ids, cell, end);
        if (ids[cell] == NO_SEGMENT)
            continue;
        int32_t *listed = segments->cells + segment->first + segment->count;
        for (int i = 0; i < length; i++)
            listed[i] = cell + i;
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
        RESIZE(segments->ids, cells);
        RESIZE(segments->cells, cells);
        RESIZE(segments->scratch, cells);
    }
    segments->count = 1;
    memset(segments->ids, 0, cells * sizeof *segments->ids);
}

void segments_find(struct segments *segments, const struct surface *surface)
{
    size_t cells = camera_pixels(&surface->grid);
    segments_reset(segments, cells);
    label(segments, surface);
    grow(surface, segments->ids, segments->scratch, segments->cells);
    segments_list_cells(segments, (int)cells);
    for (int id = 1; id < segments->count; id++)
        measure(segments, surface, &segments->list[id]);
}

void segments_clear(struct segments *segments)
{
    components_clear(&segments->components);
    components_clear(&segments->parts);
    free(segments->classes);
    free(segments->list);
    free(segments->ids);
    free(segments->cells);
    free(segments->scratch);
    *segments = (struct segments){0};
}
