/* A cell is on a seam if it is a valley of brightness along its row or its column: its darkest pixel is
 * darker, by a margin, than the brightest in the two cells on each side. A segment is cut there if most of it
 * then falls into large parts. */
#include "vision/sensor/seams.h"

#include <string.h>

#include "base/memory.h"

enum { CROSS_SAMPLES = 4 }; /* each way: every pixel of a Kinect's cell */
enum { LEAST_PART_CELLS = 40, DARKER_LEVELS = 12, DARKER_FRACTION = 8 /* of the sides' brightness */ };
static const float LEAST_PART_SHARE = 0.6F; /* of a segment, that its large parts must hold */
static const float MOST_AREA_M2 = 0.2F;     /* a table's planks and a floor's tiles stay together */

struct division {
    int cells, in_parts, parts;
    float area_m2;
};

static inline int is_valley(int darkest, const uint8_t *brightest, int stride)
{
    int sides = min_int(max_int(brightest[-stride], brightest[-2 * stride]),
                        max_int(brightest[stride], brightest[2 * stride]));
    return darkest < sides - DARKER_LEVELS - sides / DARKER_FRACTION;
}

/* A seam may be one pixel wide, so this reads a whole cross, which no line between two cells can miss. */
static inline int darkest_green(const struct surface *surface, size_t middle)
{
    const uint8_t *green = surface->image.rgb + 3 * middle + 1;
    int step = surface->step_px, row_bytes = 3 * surface->image.camera.width, least = UINT8_MAX;
    for (int i = -step / 2; i < step - step / 2; i += 1 + (step - 1) / CROSS_SAMPLES)
        least = min_int(least, min_int(green[3 * i], green[i * row_bytes]));
    return least;
}

static bool may_be_packed(const struct division *division)
{
    return division->cells >= 2 * LEAST_PART_CELLS && division->area_m2 < MOST_AREA_M2;
}

/* Copies the classes of the segments that may be packed, with 0 in the valleys. */
static void cut_valleys(const struct surface *surface, const struct segments *segments,
                        const struct division *divisions, uint8_t *restrict cut)
{
    int width = surface->grid.width, end = (int)camera_pixels(&surface->grid);
    const struct cell_colour *colours = surface->colours;
    const struct components *components = &segments->components;
    uint8_t *restrict brightest = (uint8_t *)segments->scratch;
    for (int cell = 0; cell < end; cell++)
        brightest[cell] = (uint8_t)min_int(colours[cell].green + colours[cell].contrast / 2, UINT8_MAX);
    memset(cut, 0, end);
    for (const struct run *run = components->runs; run < components->runs + components->run_count; run++) {
        if (run->component == NO_COMPONENT || !may_be_packed(&divisions[run->component]))
            continue;
        size_t middle = surface_pixel(surface, run->first);
        for (int cell = run->first; cell < run->first + run->length; cell++, middle += surface->step_px) {
            int darkest = darkest_green(surface, middle);
            cut[cell] =
                segments->classes[cell] &
                ((is_valley(darkest, brightest + cell, 1) | is_valley(darkest, brightest + cell, width)) - 1);
        }
    }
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
    return division->parts > 1 && (float)division->in_parts > LEAST_PART_SHARE * (float)division->cells;
}

static bool cut_packed(const struct surface *surface, struct segments *segments)
{
    int width = surface->grid.width, end = (int)camera_pixels(&surface->grid);
    const uint8_t *classes = segments->classes;
    uint8_t *cut = segments->marks;
    struct division *divisions = NEW(struct division, segments->count);
    bool any = false;
    count_cells(surface, &segments->components, divisions);
    cut_valleys(surface, segments, divisions, cut);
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
