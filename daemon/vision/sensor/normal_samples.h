/* A few thousand points of a frame with their normals, in the optical frame: what up and the floor are
 * estimated from. */
#pragma once

#include "base/cpu.h"
#include "base/frame.h"

enum {
    MOST_NORMAL_SAMPLES = 96 * 72,
    SAMPLE_LANES = 8, /* sums run in this many parts, which the compiler puts side by side */
};

/* Stored by coordinate. Zero normals follow the last sample, up to a whole number of lanes. The order is
 * interleaved, so that the first quarter or half also covers the whole image. */
struct normal_samples {
    enum cpu_level level; /* for all that is computed from them */
    int count;
    float points[3][MOST_NORMAL_SAMPLES + SAMPLE_LANES], normals[3][MOST_NORMAL_SAMPLES + SAMPLE_LANES];
    float area_at_1_m; /* of a sample that faces the camera */
};

void normal_samples_take(const struct frame *frame, enum cpu_level level, struct normal_samples *samples);

static inline struct vec3 sample_point(const struct normal_samples *samples, int i)
{
    return vec3(samples->points[0][i], samples->points[1][i], samples->points[2][i]);
}

static inline struct vec3 sample_normal(const struct normal_samples *samples, int i)
{
    return vec3(samples->normals[0][i], samples->normals[1][i], samples->normals[2][i]);
}

/* A surface is level if its normal is within 20 degrees of up. */
#define LEVEL_COSINE 0.94F
