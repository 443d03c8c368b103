/* Connected regions of a grid, found on runs of cells. */
#pragma once

#include <stdint.h>

enum { NO_REGION = 0, LEAST_REGION_CELLS = 10 };

struct run {
    int first, length;
    int region; /* while regions are being joined, an earlier run of the same one */
};

/* Start from zero. */
struct regions {
    int count; /* with NO_REGION */
    int run_count;
    struct run *runs; /* in raster order */
    int *sizes;       /* by region */
    int capacity;
};

/* Neighbours with the same class, other than 0, are in one region. Specks are in none. The first and last
 * columns must be of class 0. */
void regions_find(struct regions *regions, const uint8_t *classes, int width, int height);
void regions_clear(struct regions *regions);
