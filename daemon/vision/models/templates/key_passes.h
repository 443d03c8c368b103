/* A patch's key, from sums round each ring that do not depend on where the ring starts. */
#pragma once

#include "vision/models/templates/patch.h"

/* How much each statistic weighs in the distance between keys. */
static const float KEY_OWN = 50;
static const float KEY_OUTLINE = 35;
static const float KEY_TILT = 2.0F;
static const float KEY_HEIGHT = 1.0F;
static const float KEY_MEAN = 1.3F;
static const float KEY_SPREAD = 1.6F;

static const float INNER_RING_SAMPLES = 4; /* what a ring borrows from the one inside it */
enum { KEY_MIDDLE = 64, WAVE_UNIT = 128 };

/* The cosines and sines of waves that go once and twice round a ring. */
static const int16_t WAVES[2][2][PATCH_ROLLS] = {
    {{128, 118, 91, 49, 0, -49, -91, -118, -128, -118, -91, -49, 0, 49, 91, 118},
     {0, 49, 91, 118, 128, 118, 91, 49, 0, -49, -91, -118, -128, -118, -91, -49}},
    {{128, 91, 0, -91, -128, -91, 0, 91, 128, 91, 0, -91, -128, -91, 0, 91},
     {0, 91, 128, 91, 0, -91, -128, -91, 0, 91, 128, 91, 0, -91, -128, -91}}};

static inline float ring_dot(const int16_t *a, const int16_t *b)
{
    int sum = 0;
#pragma GCC unroll 1
    for (int roll = 0; roll < PATCH_ROLLS; roll++)
        sum += a[roll] * b[roll];
    return (float)sum;
}

static inline float wave_height(const int16_t *ring, int turns)
{
    float along = ring_dot(ring, WAVES[turns - 1][0]), across = ring_dot(ring, WAVES[turns - 1][1]);
    return sqrtf(along * along + across * across) * (2.0F / (PATCH_ROLLS * WAVE_UNIT));
}

static inline uint8_t to_key(float value)
{
    return (uint8_t)clamp_int((int)(value + 0.5F), 0, INT8_MAX);
}

/* Values about zero, and zero where the sample is not the site's own. */
struct own_values {
    int16_t own[PATCH_SAMPLES], values[PATCH_VALUE_COUNT][PATCH_SAMPLES];
};

static inline void key_shape(const struct own_values *patch, int first, uint8_t *key)
{
    const int16_t *own = patch->own + first, *tilts = patch->values[VALUE_TILT_OUT] + first;
    key[0] = to_key(KEY_OWN * ring_dot(own, own) / PATCH_ROLLS);
    key[1] = to_key(KEY_OUTLINE * wave_height(own, 1));
    key[2] = to_key(KEY_OUTLINE * wave_height(own, 2));
    key[3] =
        to_key(KEY_MIDDLE + KEY_HEIGHT * ring_dot(own, patch->values[VALUE_HEIGHT] + first) / PATCH_ROLLS);
    key[4] = to_key(KEY_MIDDLE + KEY_TILT * ring_dot(own, tilts) / PATCH_ROLLS);
    key[5] = to_key(KEY_TILT * wave_height(tilts, 2));
}

/* Each ring leans on the one inside it, so that a ring with few samples of its own says nothing new. */
static inline void key_colour(const int16_t *own, const int16_t *values, uint8_t *key)
{
    float mean = 0, mean_square = 0, inner = 0;
    for (int first = 0; first < PATCH_SAMPLES; first += PATCH_ROLLS, inner = INNER_RING_SAMPLES) {
        float weight = 1 / max_float(ring_dot(own + first, own + first) + inner, 1);
        mean = (ring_dot(own + first, values + first) + inner * mean) * weight;
        mean_square = (ring_dot(values + first, values + first) + inner * mean_square) * weight;
        *key++ = to_key(KEY_MIDDLE + KEY_MEAN * mean);
        *key++ = to_key(KEY_SPREAD * sqrtf(max_float(mean_square - mean * mean, 0)));
    }
}

static inline struct patch_key patch_key(const struct patch_site *site, const struct patch *patch)
{
    struct own_values own;
    struct patch_key key;
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        own.own[i] = site->own[i];
        for (int value = 0; value < PATCH_VALUE_COUNT; value++)
            own.values[value][i] = (int16_t)(site->own[i] * (patch->values[value][i] - PATCH_MIDDLE));
    }
    for (int ring = 0; ring < PATCH_RINGS; ring++)
        key_shape(&own, ring * PATCH_ROLLS, key.bytes + ring * KEY_SHAPE_BYTES / PATCH_RINGS);
    for (int value = SHAPE_VALUE_COUNT; value < PATCH_VALUE_COUNT; value++)
        key_colour(own.own, own.values[value],
                   key.bytes + KEY_SHAPE_BYTES + (value - SHAPE_VALUE_COUNT) * 2 * PATCH_RINGS);
    return key;
}
