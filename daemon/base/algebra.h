/* The little linear algebra that vision needs, in doubles. */
#pragma once

#include "base/geometry.h"

/* Running sums of points. Start from zero. */
struct moments {
    double count, sum[3], products[3][3];
};

struct principal_axes {
    struct vec3 mean;
    struct mat3 axes;  /* rows, widest first; right-handed */
    float variance[3]; /* along each */
};

void moments_add(struct moments *moments, struct vec3 point);

/* Both need at least one point. */
struct principal_axes moments_axes(const struct moments *moments);
struct plane moments_plane(const struct moments *moments);

/* The plane of the two widest axes. */
struct plane principal_plane(const struct principal_axes *fit);

/* Solves matrix * x = vector for a symmetric, positive definite matrix, of which the lower triangle is read.
 * Both are overwritten, the vector with x. False if the matrix is not definite. */
bool solve_symmetric(int size, double *matrix, double *vector);
