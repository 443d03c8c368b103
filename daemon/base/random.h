/* Seeded pseudo-random numbers (SplitMix64), the same on every machine. Not for secrets. */
#pragma once

#include <stdint.h>

struct random {
    uint64_t state; /* any value is a good seed */
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline uint32_t random_below(struct random *random, uint32_t limit)
{
    return (uint32_t)((random_bits(random) >> 32) * limit >> 32);
}

static inline float random_between(struct random *random, float low, float high)
{
    return low + (high - low) * (float)(random_bits(random) >> 40) * 0x1p-24F;
}

/* Near enough to a unit Gaussian for noise: the sum of four 16-bit uniform values, centred and scaled. */
static inline float random_normal(struct random *random)
{
    const float mean = 2 * 65535.0F, deviation = 37837.2F;
    uint64_t bits = random_bits(random);
    uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return ((float)sum - mean) / deviation;
}
