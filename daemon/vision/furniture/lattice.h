/* Who neighbours whom among the occupied cells, at 0.1, 0.2, 0.4 and 0.8 m. A sparse convolution is one
 * product for each tap of its kernel, over the pairs of cells that the tap joins. */
#pragma once

#include "vision/furniture/cells.h"
#include "vision/furniture/products.h"

enum { LATTICE_LEVELS = 4 };

enum reach {
    REACH_SELF,     /* 1 tap */
    REACH_AROUND,   /* 3 x 3 x 3 taps */
    REACH_CHILDREN, /* 2 x 2 x 2 taps, from the finer level */
    REACH_PARENT,   /* 2 x 2 x 2 taps, from the coarser level */
};

struct lattice;

struct lattice *lattice_create(void);
void lattice_destroy(struct lattice *lattice);

/* The rows of level 0 are the places, in order. They are distinct, and at most CELLS_MOST. */
void lattice_build(struct lattice *lattice, const struct cell_place *places, int count);

int lattice_count(const struct lattice *lattice, int level);
int reach_taps(enum reach reach);

/* `level` is that of the `to` rows. Within a tap, no row occurs twice on either side. */
struct row_pairs lattice_pairs(const struct lattice *lattice, int level, enum reach reach, int tap);
