/* What the planes of a frame would look like with nothing on them. */
#pragma once

#include "vision/sensor/planes.h"

/* Red, green and blue, and then the height over the fitted plane, since a sensor bends planes. */
typedef float backdrop __attribute__((vector_size(4 * sizeof(float))));

enum { BACKDROP_HEIGHT = 3 };

/* Start from zero. */
struct background {
    int width, height; /* in tiles of two cells by two */
    backdrop *tiles;

    uint8_t *classes; /* scratch, from here on */
    struct components components;
    backdrop *pyramid;
    float *weights;
};

void background_estimate(struct background *background, const struct surface *surface,
                         const struct segments *segments, const struct planes *planes);
void background_clear(struct background *background);

static inline backdrop background_at(const struct background *background, int x, int y)
{
    return background->tiles[y / 2 * background->width + x / 2];
}

/* Added to each channel before a ratio is taken, so that the noise of dark pixels counts for little. */
#define DARK_CHANNEL 16.0F

static inline struct vec3 backdrop_reciprocal(backdrop behind)
{
    backdrop reciprocal = 1 / (behind + DARK_CHANNEL);
    return vec3(reciprocal[0], reciprocal[1], reciprocal[2]);
}

/* How unlike its background a colour is. It is under 1 for noise, and for a soft shadow, which darkens all
 * channels alike. The three limits were read off masked objects on wooden tables. */
static inline float colour_deviation(struct vec3 rgb, struct vec3 reciprocal)
{
    const float most_lighter = 0.16F, most_darker = 0.42F, most_chroma = 0.15F, dark_ratio = 0.3F;
    float red = (rgb.x + DARK_CHANNEL) * reciprocal.x, green = (rgb.y + DARK_CHANNEL) * reciprocal.y,
          blue = (rgb.z + DARK_CHANNEL) * reciprocal.z, ratio = (red + green + blue) * (1.0F / 3);
    float chroma = (max_float(red, max_float(green, blue)) - min_float(red, min_float(green, blue))) /
                   (ratio + dark_ratio);
    return max_float(max_float((ratio - 1) * (1 / most_lighter), (1 - ratio) * (1 / most_darker)),
                     chroma * (1 / most_chroma));
}
