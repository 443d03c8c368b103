/* Each colour is shared trilinearly among the eight bins round it. With shares p and q, the Hellinger
 * distance is
 *
 *     H = sqrt(sum over bins of (sqrt(p) - sqrt(q))^2 / 2),
 *
 * so the roots are what is stored, in a byte each. */
#include "vision/models/histogram.h"

static const float DARKEST_SHADE = 75;
static const float SHADE_STEP = 52;
static const float CHROMA_BINS = 0.5F; /* bins for each root of a step of chroma */
enum { NOVELTY_SLACK = 2 }; /* on a root: one side may show four times more of a colour than all sides do */

/* A place among bins: the lower one, and the share that goes to the next. */
static inline float between_bins(float place, int bin_count, int *low)
{
    place = clamp_float(place, 0, (float)bin_count - 1.001F);
    *low = (int)place;
    return place - (float)*low;
}

static inline float shade_bins(float shade, int *low)
{
    return between_bins((shade - DARKEST_SHADE) * (1 / SHADE_STEP), HISTOGRAM_SHADES, low);
}

/* Bins are finest near grey, where white, cream and wood must be told apart. */
static inline float chroma_bins(float chroma, int *low)
{
    const float knee = 3;
    float compressed = sqrtf(fabsf(chroma) + knee * knee) - knee;
    return between_bins((HISTOGRAM_CHROMAS - 1) / 2.0F + copysignf(compressed, chroma) * CHROMA_BINS,
                        HISTOGRAM_CHROMAS, low);
}

static void take_roots(struct histogram *histogram, const float shares[HISTOGRAM_BINS], float total)
{
    float each = 1 / max_float(total, 1);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        histogram->roots[bin] = (uint8_t)(int)(sqrtf(shares[bin] * each) * UINT8_MAX + 0.5F);
}

static void fill(struct histogram *histogram, const float *shade, const float *red_green,
                 const float *yellow_blue, int count)
{
    float shares[HISTOGRAM_BINS] = {0}, lighter[HISTOGRAM_MOST_COLOURS], redder[HISTOGRAM_MOST_COLOURS],
          yellower[HISTOGRAM_MOST_COLOURS];
    int firsts[HISTOGRAM_MOST_COLOURS];
    for (int i = 0; i < count; i++) {
        int s, r, y;
        lighter[i] = shade_bins(shade[i], &s);
        redder[i] = chroma_bins(red_green[i], &r);
        yellower[i] = chroma_bins(yellow_blue[i], &y);
        firsts[i] = (s * HISTOGRAM_CHROMAS + r) * HISTOGRAM_CHROMAS + y;
    }
    for (int i = 0; i < count; i++)
        for (int s = 0; s < 2; s++)
            for (int r = 0; r < 2; r++)
                for (int y = 0; y < 2; y++)
                    shares[firsts[i] + (s * HISTOGRAM_CHROMAS + r) * HISTOGRAM_CHROMAS + y] +=
                        (s ? lighter[i] : 1 - lighter[i]) * (r ? redder[i] : 1 - redder[i]) *
                        (y ? yellower[i] : 1 - yellower[i]);
    take_roots(histogram, shares, (float)count);
}

COMPILE_FOR_LEVELS(void, fill,
                   (struct histogram * histogram, const float *shade, const float *red_green,
                    const float *yellow_blue, int count),
                   (histogram, shade, red_green, yellow_blue, count))

void histogram_fill(struct histogram *histogram, const float *shade, const float *red_green,
                    const float *yellow_blue, int count, enum cpu_level level)
{
    fill_by_level[level](histogram, shade, red_green, yellow_blue, count);
}

int histogram_bin(struct vec3 colour)
{
    int s, r, y;
    bool lighter = shade_bins(colour.x, &s) > 0.5F, redder = chroma_bins(colour.y, &r) > 0.5F,
         yellower = chroma_bins(colour.z, &y) > 0.5F;
    return ((s + lighter) * HISTOGRAM_CHROMAS + r + redder) * HISTOGRAM_CHROMAS + y + yellower;
}

void histogram_pool(struct histogram *pooled, const struct histogram *first, int count, int stride_bytes)
{
    float shares[HISTOGRAM_BINS] = {0};
    for (int i = 0; i < count; i++)
        for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
            shares[bin] += square(((const uint8_t *)first)[i * stride_bytes + bin]);
    take_roots(pooled, shares, (float)count * square(UINT8_MAX));
}

static float distance(const struct histogram *a, const struct histogram *b)
{
    int sum = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        int16_t gap = (int16_t)(a->roots[bin] - b->roots[bin]);
        sum += gap * gap;
    }
    return sqrtf((float)sum / (2 * square(UINT8_MAX)));
}

COMPILE_FOR_LEVELS(float, distance, (const struct histogram *a, const struct histogram *b), (a, b))

float histogram_distance(const struct histogram *a, const struct histogram *b, enum cpu_level level)
{
    return distance_by_level[level](a, b);
}

float histogram_novelty(const struct histogram *histogram, const struct histogram *known)
{
    int sum = 0;
    /* Squares of bytes fit in 16 bits, and so vectors hold twice as many. */
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        int16_t root = histogram->roots[bin], allowed = (int16_t)(NOVELTY_SLACK * known->roots[bin]);
        allowed = allowed < root ? allowed : root;
        sum += (uint16_t)((root - allowed) * (root + allowed));
    }
    return (float)sum / square(UINT8_MAX);
}
