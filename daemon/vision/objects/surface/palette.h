/* The colours of a piece of surface, wherever on it they lie. */
#pragma once

#include "vision/objects/surface/surface.h"

enum { PALETTE_CHROMAS = 9, PALETTE_SHADES = 3, PALETTE_BINS = 256 };

/* A soft histogram of tints. Each bin is the root of its share, so that a dot product compares two. */
struct palette {
    uint8_t roots[PALETTE_BINS];
    float detail; /* how much neighbouring cells differ, from 0 to 1 */
};

struct palette palette_of(const struct surface *surface, const int *cells, int count);

/* The Bhattacharyya coefficient, from 0 to 1. */
float palette_likeness(const struct palette *a, const struct palette *b);

/* Raises each bin to at least the other's. */
void palette_include(struct palette *envelope, const struct palette *palette);

/* The share of `palette` that the envelope accounts for. */
float palette_explained(const struct palette *palette, const struct palette *envelope);
