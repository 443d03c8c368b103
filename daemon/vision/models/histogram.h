/* The colours of a piece of surface, wherever on it they lie. */
#pragma once

#include "vision/sensor/surface.h"

enum { HISTOGRAM_CHROMAS = 9, HISTOGRAM_SHADES = 3, HISTOGRAM_BINS = 256 };

/* A soft histogram of tints. Each bin is the root of its share, so that a dot product compares two. */
struct histogram {
    uint8_t roots[HISTOGRAM_BINS];
    float detail; /* how much neighbouring cells differ, from 0 to 1 */
};

struct histogram histogram_of(const struct surface *surface, const int *cells, int count);

/* The Bhattacharyya coefficient, from 0 to 1. */
float histogram_likeness(const struct histogram *a, const struct histogram *b);

/* Raises each bin to at least the other's. */
void histogram_include(struct histogram *envelope, const struct histogram *histogram);

/* The share of `histogram` that the envelope accounts for. */
float histogram_explained(const struct histogram *histogram, const struct histogram *envelope);
