/* Decides which part of the frame a posed view accounts for. */
#pragma once

#include "vision/objects/hypothesis.h"

enum { SUPPORT_CELLS = 256 };

/* Enough of a support's cells to describe it. */
struct support_cells {
    struct cell_list list;
    int32_t room[SUPPORT_CELLS + SUPPORT_SEGMENTS];
};

/* False if the view lies on nothing. */
bool support_find(const struct query *query, const struct hypothesis *hypothesis,
                  const struct comparison *comparison, struct support *support, struct support_cells *cells);

static inline bool support_has(const struct support *support, int id)
{
    bool has = false;
    for (int i = 0; i < support->count; i++)
        has |= support->ids[i] == id;
    return has;
}

static inline bool support_is_region(const struct scene *scene, const struct support *support)
{
    return support->layer != &scene->segments;
}

bool support_holds(const struct scene *scene, const struct support *support, int cell);

/* Sets the byte of each cell that it holds. */
void support_paint(const struct scene *scene, const struct support *support, uint8_t *marks);

/* Widens a box in the image to the other segments that lie within the object, as beyond what hides its
 * middle. */
struct kinectd_box2d support_bound(const struct scene *scene, const struct support *support,
                                   struct kinectd_box2d box);
