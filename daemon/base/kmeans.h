/* k-means clustering. */
#pragma once

#include "base/random.h"

/* Rows of `width` numbers, `stride` apart. */
struct point_set {
    const float *numbers;
    int count, width, stride;
};

/* Writes `centre_count` rows of the set's width, and the nearest centre of each point. Returns the mean of
 * the squared distances to those. The set must not be empty; a centre may end up with no point. */
float kmeans(struct point_set points, int centre_count, struct random *random, float *centres, int *nearest);

float squared_distance(const float *a, const float *b, int width);
