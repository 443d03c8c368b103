/* The space that windows slide through: 16 bytes for every cell near anything, empty or not, and a 3D
 * integral image of the occupied ones. Cells are ordered by y, then x, then height, so four that lie above
 * one another make one block for the dot product. */
#pragma once

#include "vision/furniture/basis.h"

/* A cell's first channels say which of these it is. The basis's follow. */
enum cell_state {
    STATE_OCCUPIED,
    STATE_FREE,    /* in front of what is seen: the TSDF is 1 */
    STATE_HIDDEN,  /* behind it: the TSDF is -1 */
    STATE_UNKNOWN, /* missing depth, or out of view */
    STATE_COUNT,
};

enum {
    CELL_BYTES = STATE_COUNT + BASIS_CHANNELS,
    BLOCK_CELLS = PRODUCT_BLOCK_BYTES / CELL_BYTES,
    VOLUME_HIGH = 16,
    FIRST_LAYER_ABOVE_FLOOR = 2,
    VOLUME_MARGIN = 10, /* round the occupied cells */
    VOLUME_MOST_ACROSS = CELLS_ACROSS + 2 * VOLUME_MARGIN,
};

struct cell_bytes {
    uint8_t channels[CELL_BYTES];
};

/* Start from zero. */
struct volume {
    const struct cells *cells;
    int left, back;    /* the place of its first cell among the cells' */
    int width, length; /* in x and in y */
    struct cell_bytes *bytes;
    int32_t *occluders; /* for a hidden cell, the pixel that hides it; for others SIGHT_OUT_OF_VIEW */
    int32_t *integral;
    struct cell_bytes states[STATE_COUNT];
    int capacity;
};

/* `cells` must outlive its use. */
void volume_fill(struct volume *volume, const struct products_kernels *kernels, const struct basis *basis,
                 const struct cells *cells);
void volume_clear(struct volume *volume);

static inline int volume_index(const struct volume *volume, int x, int y, int z)
{
    return (y * volume->width + x) * VOLUME_HIGH + z;
}

/* Where the integral image counts the occupied cells with a lower x, y and z. It is stored layer by layer. */
static inline int volume_corner(const struct volume *volume, int x, int y, int z)
{
    return (z * (volume->length + 1) + y) * (volume->width + 1) + x;
}

/* How many cells are occupied from (x, y, bottom) up to, but not including, (x + width, y + length, top). */
static inline int volume_count(const struct volume *volume, int x, int y, int width, int length, int bottom,
                               int top)
{
    const int32_t *high = &volume->integral[volume_corner(volume, x, y, top)];
    const int32_t *low = &volume->integral[volume_corner(volume, x, y, bottom)];
    int far = length * (volume->width + 1);
    return high[far + width] - high[far] - high[width] + high[0] -
           (low[far + width] - low[far] - low[width] + low[0]);
}
