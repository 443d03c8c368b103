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

static inline int darkest(struct cell_colour colour)
{
    return colour.green - colour.contrast / 2;
}

static inline int is_valley(const struct cell_colour *at, int stride)
{
    int sides = min_int(max_int(darkest(at[-stride]), darkest(at[-2 * stride])),
                        max_int(darkest(at[stride]), darkest(at[2 * stride])));
    return darkest(*at) < sides - DARKER_LEVELS - sides / DARKER_FRACTION;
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

bool cut_seams(const struct surface *surface, struct segments *segments)
{
    int width = surface->grid.width, end = (int)camera_pixels(&surface->grid);
    const struct cell_colour *colours = surface->colours;
    const uint8_t *classes = segments->classes;
    uint8_t *restrict cut = memcpy(segments->scratch, classes, end);
    struct division *divisions = NEW(struct division, segments->count);
    bool any = false;
    count_cells(surface, &segments->components, divisions);
    for (int cell = 2 * width; cell < end - 2 * width; cell++)
        cut[cell] = classes[cell] & ((is_valley(colours + cell, 1) | is_valley(colours + cell, width)) - 1);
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
