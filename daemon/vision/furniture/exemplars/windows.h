/* Exemplar SVMs, which verify a proposal and say which way it faces. */
#pragma once

#include "vision/furniture/exemplars/volume.h"

enum {
    EXEMPLAR_MOST_ACROSS = 48,
    EXEMPLAR_MOST_BLOCKS = 2048,
    FURNITURE_MOST_EXEMPLARS = 256, /* of a class */
};

/* The SVM's margin for what is not furniture. Lower scores count as this. */
#define WINDOW_LEAST_SCORE (-1.0F)

/* Four cells of a window, from height BLOCK_CELLS * level up. */
struct block {
    uint8_t x, y, level;
    uint8_t mask; /* a bit for each cell that is in the occupation mask; the others' weights are 0 */
};

/* All fields have four bytes, and are stored as they stand. */
struct exemplar_shape {
    int32_t width, length, height;    /* of the window, in cells */
    int32_t stride;                   /* of hard-negative mining */
    int32_t least_cells;              /* occupied, above the floor; mining jumps over a window with fewer */
    int32_t left, right, back, front; /* local search: the places that the window's first cell takes */
    struct upright_box box;           /* from the centre of that cell */
    float scale, bias;                /* from the sum of the products to the score */
    int32_t block_count;
};

struct exemplar {
    struct exemplar_shape shape;
    struct block *blocks;
    int8_t *weights; /* PRODUCT_BLOCK_BYTES for each block */
};

struct window {
    const struct exemplar *exemplar;
    int x, y; /* the place of its first cell */
    float score;
};

/* With the centre of the exemplar's box nearest to a point of the floor. */
struct window window_at(const struct exemplar *exemplar, float x_m, float y_m);

struct cell_region window_region(const struct window *window);

/* The windows, of which there is at least one, are of one exemplar and lie within the volume's region. */
void windows_score(const struct volume *volume, struct window *windows, int count);

struct verification {
    float score;       /* of the best window */
    int quarter_turns; /* from the box's front to the one that the exemplars find, 0 to 3 */
};

/* Fills the volume about the box. */
struct verification exemplars_verify(struct volume *volume, const struct exemplar *exemplars, int count,
                                     const struct upright_box *box);
