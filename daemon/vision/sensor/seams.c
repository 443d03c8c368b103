/* A cell is on a seam if it is a valley of brightness along its row or its column: darker, by a margin, than
 * the brighter of the two cells on each side. A segment is cut there if most of it then falls into large
 * parts. */
#include "vision/sensor/seams.h"

#include <string.h>

#include "base/memory.h"

enum { LEAST_PART_CELLS = 40, DARKER_LEVELS = 12, DARKER_FRACTION = 8 /* of the sides' brightness */ };
static const float LEAST_PART_SHARE = 0.6F; /* of a segment, that its large parts must hold */
static const float MOST_AREA_M2 = 0.2F;     /* a table's planks and a floor's tiles stay together */

struct division {
    int cells, in_parts, parts;
    float area_m2;
};

static inline int is_valley(const int16_t *at, int stride)
{
    int16_t sides =
        (int16_t)min_int(max_int(at[-stride], at[-2 * stride]), max_int(at[stride], at[2 * stride]));
    return *at < (int16_t)(sides - DARKER_LEVELS - sides / DARKER_FRACTION);
}

/* Copies the classes, with 0 in the valleys. */
static void cut_valleys(const struct surface *surface, const uint8_t *classes, int16_t *restrict darkest,
                        uint8_t *restrict cut)
{
    int width = surface->grid.width, end = (int)camera_pixels(&surface->grid);
    const struct cell_colour *colours = surface->colours;
    for (int cell = 0; cell < end; cell++)
        darkest[cell] = (int16_t)(colours[cell].green - colours[cell].contrast / 2);
    memcpy(cut, classes, end);
    for (int cell = 2 * width; cell < end - 2 * width; cell++)
        cut[cell] &= (is_valley(darkest + cell, 1) | is_valley(darkest + cell, width)) - 1;
}

static void count_cells(const struct surface *surface, const struct components *components,
                        struct division *divisions)
{
    for (const struct run *run = components->runs; run < components->runs + components->run_count; run++) {
        divisions[run->component].cells += run->length;
        divisions[run->component].area_m2 +=
            (float)run->length * surface_area_m2(surface, run->first + run->length / 2);
    }
}

/* Components are numbered in the order of their first runs. */
static void count_parts(const struct segments *segments, struct division *divisions)
{
    const struct components *parts = &segments->parts;
    int met = NO_COMPONENT;
    for (const struct run *run = parts->runs; run < parts->runs + parts->run_count; run++) {
        if (run->component > met) {
            met = run->component;
            divisions[segments->ids[run->first]].parts++;
            divisions[segments->ids[run->first]].in_parts += parts->sizes[met];
        }
    }
}

static bool is_packed(const struct division *division)
{
    return division->parts > 1 && (float)division->in_parts > LEAST_PART_SHARE * (float)division->cells &&
           division->area_m2 < MOST_AREA_M2;
}

static bool cut_packed(const struct surface *surface, struct segments *segments)
{
    int width = surface->grid.width, end = (int)camera_pixels(&surface->grid);
    const uint8_t *classes = segments->classes;
    uint8_t *cut = segments->marks;
    struct division *divisions = NEW(struct division, segments->count);
    bool any = false;
    count_cells(surface, &segments->components, divisions);
    cut_valleys(surface, classes, (int16_t *)segments->scratch, cut);
    components_find(&segments->parts, cut, width, surface->grid.height, LEAST_PART_CELLS);
    count_parts(segments, divisions);
    for (int id = 1; id < segments->count; id++)
        any |= is_packed(&divisions[id]);
    for (int cell = 0; cell < end && any; cell++)
        if (cut[cell] != classes[cell] && is_packed(&divisions[segments->ids[cell]]))
            segments->classes[cell] = 0;
    free(divisions);
    return any;
}

COMPILE_FOR_LEVELS(bool, cut_packed, (const struct surface *surface, struct segments *segments),
                   (surface, segments))

bool cut_seams(const struct surface *surface, struct segments *segments)
{
    return cut_packed_by_level[surface->level](surface, segments);
}
