/* The inner loops of inpainting. `depth` has a border of holes one pixel wide, and pixels are named by their
 * offset in it. */
#pragma once

#include <stdint.h>

#include "base/cpu.h"

enum {
    /* Depths within this share of each other lie on one surface. */
    INPAINT_SURFACE_DIVISOR = 32,
    /* Telea's 1 / distance^2, for a neighbour beside the pixel and one at its corner. */
    INPAINT_SIDE_WEIGHT = 2,
    INPAINT_CORNER_WEIGHT = 1,
    /* Kernels may write this many elements past the end of `waiting` and `estimates`. */
    INPAINT_SPARE = 32,
};

struct inpaint_kernels {
    /* Of the `width` pixels from `first`, lists in `front` the holes that have depth on one of their four
     * sides, and returns their count. waiting[x] becomes 1 for the other holes and 0 for all else. */
    int (*find_front)(const uint16_t *depth, int stride, int first, int width, uint8_t *waiting,
                      int32_t *front);

    /* For each listed pixel, its own depth if it has one, else the weighted mean of its neighbours on one
     * surface: that of the farthest in its row or, failing that, in its column, or else at a corner. */
    void (*estimate)(const uint16_t *depth, int stride, const int32_t *front, int count, uint16_t *estimates);
};

DECLARE_KERNELS(inpaint)
