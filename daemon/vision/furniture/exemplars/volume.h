/* The space that windows slide through: 16 bytes for every cell of a region, empty or not. Cells are ordered
 * by y, then x, then height, so four that lie above one another make one block for the dot product. */
#pragma once

#include "vision/furniture/exemplars/basis.h"

/* A cell's first channels say which of these it is. The basis's follow. */
enum cell_state {
    STATE_OCCUPIED,
    STATE_FREE,    /* in front of what is seen: the TSDF is 1 */
    STATE_HIDDEN,  /* behind it: the TSDF is -1 */
    STATE_UNKNOWN, /* missing depth, out of view, or hidden by something else */
    STATE_COUNT,
};

enum {
    CELL_BYTES = STATE_COUNT + BASIS_CHANNELS,
    BLOCK_CELLS = PRODUCT_BLOCK_BYTES / CELL_BYTES,
    VOLUME_HIGH = 16,
    FIRST_LAYER_ABOVE_FLOOR = 2,
};

struct cell_bytes {
    uint8_t channels[CELL_BYTES];
};

/* In the places of the cells' grid, which it may overhang. */
struct cell_region {
    int left, back, bottom;
    int width, length, height; /* the height is at most VOLUME_HIGH */
};

/* For one thread at a time. */
struct volume {
    const struct products_kernels *kernels;
    const struct cells *cells;
    const struct basis *basis;
    bool is_coded[CELLS_MOST]; /* cells are coded when a region first holds them */
    uint8_t codes[CELLS_MOST][BASIS_CHANNELS];

    struct cell_region region;
    struct cell_bytes *bytes;
    int capacity;
};

struct volume *volume_create(enum cpu_level level);
void volume_destroy(struct volume *volume);

/* Both must outlive their use. */
void volume_start(struct volume *volume, const struct cells *cells, const struct basis *basis);

/* Occlusion reasoning: what is hidden by anything but `own` is marked unknown. With NULL there is none. */
void volume_fill(struct volume *volume, struct cell_region region, const struct upright_box *own);

/* The lowest cell of a column, by its place in the cells' grid. */
static inline struct cell_bytes *volume_column(const struct volume *volume, int x, int y)
{
    return &volume->bytes[((y - volume->region.back) * volume->region.width + x - volume->region.left) *
                          VOLUME_HIGH];
}
