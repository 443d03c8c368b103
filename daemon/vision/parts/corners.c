/* Seeds the search for parts at Harris corners. The structure tensor sums the gradients of shade and of the
 * normal, so that plain objects have corners too. */
#include <stdlib.h>

#include "base/memory.h"
#include "vision/objects/search/seeds.h"
#include "vision/parts/parts.h"

static const float HARRIS_K = 0.04F;
static const float NORMAL_GAIN = 100; /* in steps of shade */
static const float LEAST_RESPONSE = 1;
enum { CORNER_SHARE = 2 }; /* of the seeds that the root filter would give a segment */
enum { MOST_TRIED_CELLS = 600, CORNER_GAP_CELLS = 2 };

struct tensor {
    float xx, xy, yy;
};

struct corner {
    int cell;
    float response;
};

static void add_gradient(struct tensor *tensor, float dx, float dy)
{
    tensor->xx += dx * dx;
    tensor->xy += dx * dy;
    tensor->yy += dy * dy;
}

/* Each of the four squares that meet at the cell gives a gradient along its diagonals. */
static float harris_response(const struct surface *surface, int cell)
{
    int width = surface->grid.width;
    const int squares[] = {cell, cell - 1, cell - width, cell - width - 1};
    struct tensor tensor = {0};
    for (size_t i = 0; i < COUNT_OF(squares); i++) {
        int a = squares[i], b = a + 1, c = a + width, d = c + 1;
        add_gradient(&tensor, (float)(surface->tints[d].shade - surface->tints[a].shade),
                     (float)(surface->tints[c].shade - surface->tints[b].shade));
        add_gradient(&tensor, NORMAL_GAIN * (surface->normal_x[d] - surface->normal_x[a]),
                     NORMAL_GAIN * (surface->normal_x[c] - surface->normal_x[b]));
        add_gradient(&tensor, NORMAL_GAIN * (surface->normal_y[d] - surface->normal_y[a]),
                     NORMAL_GAIN * (surface->normal_y[c] - surface->normal_y[b]));
    }
    return tensor.xx * tensor.yy - square(tensor.xy) - HARRIS_K * square(tensor.xx + tensor.yy);
}

static int compare_corners(const void *a, const void *b)
{
    const struct corner *first = a, *second = b;
    if (first->response != second->response)
        return first->response > second->response ? -1 : 1;
    return first->cell - second->cell;
}

static bool is_crowded(const struct search *search, int first, int cell)
{
    int width = search->surface.grid.width;
    for (int i = first; i < search->seed_count; i++)
        if (abs(search->seeds[i].cell % width - cell % width) <= CORNER_GAP_CELLS &&
            abs(search->seeds[i].cell / width - cell / width) <= CORNER_GAP_CELLS)
            return true;
    return false;
}

void corners_seed_segment(struct search *search, int id, int quota)
{
    const struct segment *segment = &search->segments.list[id];
    struct corner corners[MOST_TRIED_CELLS];
    int tries = min_int(segment->count, MOST_TRIED_CELLS), count = 0, first = search->seed_count;
    for (int i = 0; i < tries; i++) {
        int cell = tries == segment->count ? search->segments.cells[segment->first + i]
                                           : segment_sample(&search->segments, segment, i);
        if (!seeds_allow(search, id, cell))
            continue;
        corners[count] = (struct corner){cell, harris_response(&search->surface, cell)};
        count += corners[count].response > LEAST_RESPONSE;
    }
    qsort(corners, count, sizeof corners[0], compare_corners);
    int end = min_int(first + CORNER_SHARE * quota, MOST_SEEDS);
    for (int i = 0; i < count && search->seed_count < end; i++)
        if (!is_crowded(search, first, corners[i].cell))
            search->seeds[search->seed_count++] = (struct seed){.cell = corners[i].cell, .segment = id};
}
