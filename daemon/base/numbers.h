/* Scalar helpers. */
#pragma once

#include <math.h>

#define PI_F 3.14159265F
#define RAD_PER_DEG (PI_F / 180)
#define MM_PER_M 1000.0F

static inline int min_int(int a, int b)
{
    return a < b ? a : b;
}

static inline int max_int(int a, int b)
{
    return a > b ? a : b;
}

static inline int clamp_int(int value, int low, int high)
{
    return min_int(max_int(value, low), high);
}

/* Unlike fminf and fmaxf, these compile to one instruction. */
static inline float min_float(float a, float b)
{
    return a < b ? a : b;
}

static inline float max_float(float a, float b)
{
    return a > b ? a : b;
}

static inline float clamp_float(float value, float low, float high)
{
    return min_float(max_float(value, low), high);
}

static inline int round_int(float value)
{
    return (int)lrintf(value);
}

static inline int round_up(int value, int step)
{
    return (value + step - 1) / step * step;
}

static inline float square(float value)
{
    return value * value;
}

static inline float logistic(float value)
{
    return 1 / (1 + expf(-value));
}

/* libm's atan2f, acosf, log1pf and their kin round differently on AArch64. Its doubles agree to a float. */
static inline float arc_tangent(float y, float x)
{
    return (float)atan2((double)y, (double)x);
}

static inline float arc_cosine(float value)
{
    return (float)acos((double)value);
}

static inline float log_one_plus(float value)
{
    return (float)log1p((double)value);
}
