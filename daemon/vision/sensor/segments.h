/* Splits a surface where it steps or folds inwards. Things meet in concave creases, so a segment is mostly
 * one thing, or one convex piece of it. */
#pragma once

#include "vision/sensor/components.h"
#include "vision/sensor/surface.h"

enum { NO_SEGMENT = NO_COMPONENT, FEWEST_CELLS = 4 /* of a segment of any kind */ };

static const float STEP_PER_M = 0.035F; /* neighbours this far apart in depth lie at 78 degrees to the view */

static inline bool on_one_surface(float depth_m, float neighbour_m)
{
    return fabsf(neighbour_m - depth_m) < STEP_PER_M * depth_m;
}

struct segment {
    int first, count; /* in `cells` */
    float area_m2;
    struct vec3 centre;
    float radius_m; /* twice the deviation along its longest axis */
    struct plane plane;
};

/* Start from zero. */
struct segments {
    int count;            /* with NO_SEGMENT, which is empty */
    struct segment *list; /* by id */
    int32_t *ids;         /* by cell */
    int32_t *cells;       /* segment after segment, each in raster order */

    struct components components; /* scratch, from here on */
    struct components parts;
    uint8_t *classes, *marks;
    int32_t *scratch;
    size_t capacity;
};

void segments_find(struct segments *segments, const struct surface *surface);
void segments_clear(struct segments *segments);

/* For other ways of dividing a grid: reset it, add the components of `classes` as segments, and list their
 * cells. Such segments have only `first` and `count`. */
void segments_reset(struct segments *segments, size_t cells);
void segments_add_components(struct segments *segments);
void segments_list_cells(struct segments *segments, int end);

/* Ends a round of growth: each of the `count` cells that wait in `scratch` joins the segment that is at the
 * same place in `cells`. Returns how many have none, and still wait. */
int segments_settle(const struct segments *segments, int count);

/* The `index`th of a sequence of a segment's cells, any beginning of which covers it evenly. */
static inline int segment_sample(const struct segments *segments, const struct segment *segment, int index)
{
    const uint32_t golden_turn = 0x9e3779b9;
    uint32_t fraction = golden_turn * (uint32_t)(index + 1);
    return segments->cells[segment->first + (int)((uint64_t)fraction * (uint64_t)segment->count >> 32)];
}
