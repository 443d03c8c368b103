/* Connected components of a grid, found on runs of cells. */
#pragma once

#include <stdint.h>

enum { NO_COMPONENT = 0 };

struct run {
    int first, length;
    int component; /* while components are being joined, an earlier run of the same one */
};

/* Start from zero. */
struct components {
    int count; /* with NO_COMPONENT */
    int run_count;
    struct run *runs; /* in raster order */
    int *sizes;       /* by component */

    uint8_t *marks; /* scratch, from here on */
    int32_t *starts;
    int capacity;
};

/* Neighbours with the same class, other than 0, are in one component. Those of under `least_cells` are in
 * none. The first and last columns must be of class 0. */
void components_find(struct components *components, const uint8_t *classes, int width, int height,
                     int least_cells);
void components_clear(struct components *components);
