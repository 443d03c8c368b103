/* The colours of a piece of surface, wherever on it they lie. */
#pragma once

#include <stdint.h>

#include "base/cpu.h"
#include "base/geometry.h"

enum { HISTOGRAM_CHROMAS = 9, HISTOGRAM_SHADES = 4, HISTOGRAM_BINS = 336, HISTOGRAM_MOST_COLOURS = 80 };

/* A soft histogram of opponent colours. Each bin is the root of its share. */
struct histogram {
    uint8_t roots[HISTOGRAM_BINS];
};

void histogram_fill(struct histogram *histogram, const float *shade, const float *red_green,
                    const float *yellow_blue, int count, enum cpu_level level);

/* The bin that takes most of this colour. */
int histogram_bin(struct vec3 colour);

/* Of all that `count` histograms hold, which lie `stride_bytes` apart. */
void histogram_pool(struct histogram *pooled, const struct histogram *first, int count, int stride_bytes);

/* The Hellinger distance, from 0 to 1. */
float histogram_distance(const struct histogram *a, const struct histogram *b, enum cpu_level level);

/* The share of `histogram` that lies in bins which `known` has hardly any of. */
float histogram_novelty(const struct histogram *histogram, const struct histogram *known);
