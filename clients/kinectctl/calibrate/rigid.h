/* Rotations and rigid motions, in doubles. */
#pragma once

#include <math.h>

#include "protocol/detection.h"

#define DEGREE_RAD (M_PI / 180)
#define MILLIMETRE_M 1e-3

struct vector {
    double x, y, z;
};

/* A unit quaternion. */
struct rotation {
    struct vector axis;
    double w;
};

/* Takes a point p to rotation * p + position. */
struct rigid {
    struct rotation rotation;
    struct vector position;
};

/* a + factor * b */
static inline struct vector vector_step(struct vector a, double factor, struct vector b)
{
    return (struct vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static inline struct vector vector_times(double factor, struct vector a)
{
    return vector_step((struct vector){0}, factor, a);
}

static inline double vector_dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double vector_length(struct vector a)
{
    return sqrt(vector_dot(a, a));
}

static inline struct vector vector_of(const double numbers[3])
{
    return (struct vector){numbers[0], numbers[1], numbers[2]};
}

/* From any quaternion but zero. */
struct rotation rotation_of(double x, double y, double z, double w);

/* To and from an axis whose length is the angle in radians, which comes back as at most pi. */
struct rotation rotation_from_vector(struct vector axis_rad);
struct vector rotation_to_vector(struct rotation rotation);

struct rotation rotation_compose(struct rotation second, struct rotation first);
struct rotation rotation_invert(struct rotation rotation);
struct vector rotation_apply(struct rotation rotation, struct vector point);

struct rigid rigid_compose(struct rigid second, struct rigid first);
struct rigid rigid_invert(struct rigid rigid);
bool rigids_are_near(struct rigid a, struct rigid b, double most_m, double most_rad);

/* x, y, z, qx, qy, qz, qw */
enum { RIGID_NUMBERS = 7 };
void rigid_to_numbers(struct rigid rigid, double numbers[RIGID_NUMBERS]);

/* The turn from `reference` to the nearest orientation that looks the same as `seen`, as a rotation vector in
 * the object's frame. `symmetry` is a detection's, with no count over RIGID_MOST_FOLDS. */
enum { RIGID_MOST_FOLDS = 12 };
struct vector rotation_error(struct rotation reference, struct rotation seen, const int symmetry[3]);
