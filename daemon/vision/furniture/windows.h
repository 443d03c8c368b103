/* The first stage: exemplar SVMs slide over the floor (sections 2.2 and 2.4 of the paper). The best few
 * windows are scored again, with occlusion reasoning and, where the floor is not in view,
 * at other heights. */
#pragma once

#include "vision/furniture/volume.h"

enum {
    EXEMPLAR_MOST_ACROSS = 48,
    EXEMPLAR_MOST_BLOCKS = 2048,
    WINDOWS_MOST = 48, /* of a class */
};

/* A window with a lower score is dropped. It is the SVM's margin for what is not furniture. */
#define WINDOW_LEAST_SCORE (-1.0F)

/* Four cells of a window, from height BLOCK_CELLS * level up. */
struct block {
    uint8_t x, y, level;
    uint8_t mask; /* a bit for each cell that is in the occupation mask; the others' weights are 0 */
};

/* All fields have four bytes, and are stored as they stand. */
struct exemplar_shape {
    int32_t width, length, height; /* of the window, in cells */
    int32_t stride;
    int32_t least_cells;              /* occupied, above the floor; a window with fewer is empty */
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
    int16_t x, y, lift; /* of its first cell in the volume */
    float score;
};

/* The parts of the search, so that each can be measured without. */
enum {
    SEARCH_JUMPING = 1,
    SEARCH_LOCAL = 2,
    SEARCH_OCCLUSION = 4,
    SEARCH_FIRST_STAGE = 8,
    SEARCH_SECOND_STAGE = 16,
    SEARCH_WHOLE = 31,
};

/* For one thread at a time. */
struct window_search {
    const struct products_kernels *kernels;
    unsigned parts;
    int64_t scored_count; /* of windows, in all */
    struct volume volume;
    struct window passed[VOLUME_MOST_ACROSS * VOLUME_MOST_ACROSS];  /* by window_search_scan */
    struct window best[VOLUME_MOST_ACROSS * VOLUME_MOST_ACROSS];    /* about each cell of the floor */
    struct cell_bytes gathered[EXEMPLAR_MOST_BLOCKS * BLOCK_CELLS]; /* by window_search_gather */
};

struct window_search *window_search_create(enum cpu_level level);
void window_search_destroy(struct window_search *window_search);

/* Lists the exemplar's windows that are not empty and reach the score, and returns how many. */
int window_search_scan(struct window_search *window_search, const struct exemplar *exemplar,
                       float least_score);

/* Copies out the window's blocks, with cells that something outside it hides marked as unknown. */
void window_search_gather(struct window_search *window_search, const struct window *window);

/* The best windows of a class's exemplars, best first, of which no two overlap much. Returns how many. */
int window_search_search(struct window_search *window_search, const struct exemplar *exemplars, int count,
                         struct window windows[WINDOWS_MOST]);

struct upright_box window_box(const struct volume *volume, const struct window *window);
