#include "vision/models/histogram.h"

static const float DARKEST_SHADE = 75;
static const float SHADE_STEP = 52;
static const float CHROMA_BINS = 0.5F; /* bins for each root of a step of chroma */
enum { NOVELTY_SLACK = 4 }; /* one side may show so many times more of a colour than all sides do */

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
static struct bin_pair chroma_bins(float chroma)
{
    const float knee = 3;
    float compressed = sqrtf(fabsf(chroma) + knee * knee) - knee;
    return between_bins((HISTOGRAM_CHROMAS - 1) / 2.0F + copysignf(compressed, chroma) * CHROMA_BINS,
                        HISTOGRAM_CHROMAS);
}

static void take_roots(struct histogram *histogram, const float shares[HISTOGRAM_BINS], float total)
{
    float each = 1 / max_float(total, 1);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        histogram->roots[bin] = (uint8_t)(int)(sqrtf(shares[bin] * each) * UINT8_MAX + 0.5F);
}

void histogram_fill(struct histogram *histogram, const struct vec3 *colours, int count)
{
    float shares[HISTOGRAM_BINS] = {0};
    for (int i = 0; i < count; i++) {
        struct bin_pair shade =
            between_bins((colours[i].x - DARKEST_SHADE) * (1 / SHADE_STEP), HISTOGRAM_SHADES);
        struct bin_pair red = chroma_bins(colours[i].y), yellow = chroma_bins(colours[i].z);
        float *first = shares + (shade.low * HISTOGRAM_CHROMAS + red.low) * HISTOGRAM_CHROMAS + yellow.low;
        for (int s = 0; s < 2; s++)
            for (int r = 0; r < 2; r++)
                for (int y = 0; y < 2; y++)
                    first[(s * HISTOGRAM_CHROMAS + r) * HISTOGRAM_CHROMAS + y] +=
                        shade.weights[s] * red.weights[r] * yellow.weights[y];
    }
    take_roots(histogram, shares, (float)count);
}

void histogram_pool(struct histogram *pooled, const struct histogram *first, int count, int stride_bytes)
{
    float shares[HISTOGRAM_BINS] = {0};
    for (int i = 0; i < count; i++)
        for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
            shares[bin] += square(((const uint8_t *)first)[i * stride_bytes + bin]);
    take_roots(pooled, shares, (float)count * square(UINT8_MAX));
}

float histogram_distance(const struct histogram *a, const struct histogram *b)
{
    int sum = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        int16_t gap = (int16_t)(a->roots[bin] - b->roots[bin]);
        sum += gap * gap;
    }
    return sqrtf((float)sum / (2 * square(UINT8_MAX)));
}

float histogram_novelty(const struct histogram *histogram, const struct histogram *known)
{
    int sum = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        sum += max_int(histogram->roots[bin] * histogram->roots[bin] -
                           NOVELTY_SLACK * known->roots[bin] * known->roots[bin],
                       0);
    return (float)sum / square(UINT8_MAX);
}
