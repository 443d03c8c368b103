/* The paper's jumping window, over a whole room. Hard-negative mining searches with it. */
#pragma once

#include "vision/furniture/exemplars/windows.h"

enum {
    JUMPING_MARGIN = 10 /* round the occupied cells */,
    JUMPING_MOST_ACROSS = CELLS_ACROSS + 2 * JUMPING_MARGIN
};

struct jumping_search {
    struct volume *volume;
    /* The integral image: how many occupied cells above the floor have a lower z, y and x. */
    int32_t counts[VOLUME_HIGH + 1][JUMPING_MOST_ACROSS + 1][JUMPING_MOST_ACROSS + 1];
    struct window windows[JUMPING_MOST_ACROSS * JUMPING_MOST_ACROSS];
};

/* Fills the volume, which has been started, with the whole room. */
void jumping_prepare(struct jumping_search *search);

/* Scores the exemplar's windows that are near where it was trained and not empty. Returns how many it listed.
 */
int jumping_scan(struct jumping_search *search, const struct exemplar *exemplar);
