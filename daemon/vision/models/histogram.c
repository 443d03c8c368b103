#include "vision/models/histogram.h"

#include <stdlib.h>

static const float DARKEST_SHADE = 110;
static const float SHADE_STEP = 55;
static const float CHROMA_BINS = 0.5F; /* bins for each root of a step of chroma */
enum { ENVELOPE_SLACK = 2, MOST_DETAIL = 40 };

struct bin_pair {
    int low;
    float weights[2];
};

static struct bin_pair between_bins(float place, int bin_count)
{
    place = clamp_float(place, 0, (float)bin_count - 1.001F);
    int low = (int)place;
    return (struct bin_pair){low, {(float)low + 1 - place, place - (float)low}};
}

/* Bins are finest near grey, where white, cream and wood must be told apart. */
static struct bin_pair chroma_bins(uint8_t value)
{
    const float knee = 3;
    float chroma = (float)(value - TINT_GREY), compressed = sqrtf(fabsf(chroma) + knee * knee) - knee;
    return between_bins((HISTOGRAM_CHROMAS - 1) / 2.0F + copysignf(compressed, chroma) * CHROMA_BINS,
                        HISTOGRAM_CHROMAS);
}

static int tint_gap(struct tint a, struct tint b)
{
    return abs(a.shade - b.shade) + abs(a.red_green - b.red_green) + abs(a.yellow_blue - b.yellow_blue);
}

/* Away from edges, where the background would count. */
static float measure_detail(const struct surface *surface, const int *cells, int count)
{
    int width = surface->grid.width, sum = 0, inner = 0;
    for (int i = 0; i < count; i++) {
        int cell = cells[i];
        if (!(surface->open[cell - 2] & surface->open[cell + 2] & surface->open[cell - 2 * width] &
              surface->open[cell + 2 * width] & surface->open[cell - 1] & surface->open[cell + 1] &
              surface->open[cell - width] & surface->open[cell + width]))
            continue;
        sum += min_int(tint_gap(surface->tints[cell], surface->tints[cell + 1]) +
                           tint_gap(surface->tints[cell], surface->tints[cell + width]),
                       MOST_DETAIL);
        inner++;
    }
    return (float)sum / (float)(MOST_DETAIL * max_int(inner, 1));
}

struct histogram histogram_of(const struct surface *surface, const int *cells, int count)
{
    float shares[HISTOGRAM_BINS] = {0};
    for (int i = 0; i < count; i++) {
        struct tint tint = surface->tints[cells[i]];
        struct bin_pair shade =
            between_bins(((float)tint.shade - DARKEST_SHADE) / SHADE_STEP, HISTOGRAM_SHADES);
        struct bin_pair red = chroma_bins(tint.red_green), yellow = chroma_bins(tint.yellow_blue);
        float *first = shares + (shade.low * HISTOGRAM_CHROMAS + red.low) * HISTOGRAM_CHROMAS + yellow.low;
        for (int s = 0; s < 2; s++)
            for (int r = 0; r < 2; r++)
                for (int y = 0; y < 2; y++)
                    first[(s * HISTOGRAM_CHROMAS + r) * HISTOGRAM_CHROMAS + y] +=
                        shade.weights[s] * red.weights[r] * yellow.weights[y];
    }
    struct histogram histogram = {.detail = measure_detail(surface, cells, count)};
    float each = 1 / (float)max_int(count, 1);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        histogram.roots[bin] = (uint8_t)(sqrtf(shares[bin] * each) * UINT8_MAX + 0.5F);
    return histogram;
}

float histogram_likeness(const struct histogram *a, const struct histogram *b)
{
    int sum = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        sum += a->roots[bin] * b->roots[bin];
    return (float)sum / square(UINT8_MAX);
}

void histogram_include(struct histogram *envelope, const struct histogram *histogram)
{
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        envelope->roots[bin] = max_int(envelope->roots[bin], histogram->roots[bin]);
}

float histogram_explained(const struct histogram *histogram, const struct histogram *envelope)
{
    int sum = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        sum += min_int(histogram->roots[bin] * histogram->roots[bin],
                       ENVELOPE_SLACK * envelope->roots[bin] * envelope->roots[bin]);
    return (float)sum / square(UINT8_MAX);
}
