/* The kernel map of a sparse convolution: which occupied cells are neighbours, at 0.1, 0.2, 0.4 and 0.8 m.
 * The convolution is then one matrix product for each tap of its kernel, over the pairs of cells that the tap
 * joins. */
#pragma once

#include "vision/furniture/cells/cells.h"
#include "vision/furniture/products.h"

enum { KERNEL_MAP_LEVELS = 4, KERNEL_MAP_ACROSS = CELLS_ACROSS + 8 /* so that cells may be shifted */ };

enum conv_kind {
    CONV_POINTWISE,   /* 1 tap */
    CONV_SUBMANIFOLD, /* 3 x 3 x 3 taps */
    CONV_DOWN,        /* 2 x 2 x 2 taps, from the finer level */
    CONV_UP,          /* 2 x 2 x 2 taps, from the coarser level */
};

struct kernel_map;

struct kernel_map *kernel_map_create(void);
void kernel_map_destroy(struct kernel_map *kernel_map);

/* The rows of level 0 are the places, in order. They are distinct, and at most CELLS_MOST. */
void kernel_map_build(struct kernel_map *kernel_map, const struct cell_place *places, int count);

int kernel_map_count(const struct kernel_map *kernel_map, int level);
int conv_taps(enum conv_kind kind);

/* `level` is that of the `to` rows. Within a tap, no row occurs twice on either side. */
struct row_pairs kernel_map_pairs(const struct kernel_map *kernel_map, int level, enum conv_kind kind,
                                  int tap);
