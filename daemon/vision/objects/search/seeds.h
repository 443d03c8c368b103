/* Where root templates are taken and tried. */
#pragma once

#include "vision/objects/search/search.h"

/* Adds about `quota` seeds on one segment. */
typedef void segment_seeder(struct search *search, int id, int quota);

segment_seeder seeds_scatter;

/* Shares the budget of seeds among the segments that could be an object, or part of one. */
void seeds_place(struct search *search, segment_seeder *seeder);

/* Whether a cell of this segment may be a seed. */
bool seeds_allow(const struct search *search, int id, int cell);

/* A cell has a sound normal if it faces the camera and its neighbours are in its segment. */
static inline bool can_seed(const struct surface *surface, const int32_t *segment_ids, int cell)
{
    const float least_facing = 0.25F;
    int id = segment_ids[cell], width = surface->grid.width;
    int neighbours = (segment_ids[cell - 1] == id) + (segment_ids[cell + 1] == id) +
                     (segment_ids[cell - width] == id) + (segment_ids[cell + width] == id);
    return neighbours == 4 && surface->open[cell] && -surface->normal_z[cell] > least_facing;
}
