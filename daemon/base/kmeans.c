/* Lloyd's algorithm, from randomly chosen points, for a fixed number of iterations. */
#include "base/kmeans.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

enum { ROUNDS = 12 };

float squared_distance(const float *a, const float *b, int width)
{
    float sum = 0;
    for (int i = 0; i < width; i++)
        sum += square(a[i] - b[i]);
    return sum;
}

static float assign(struct point_set points, int centre_count, const float *centres, int *nearest)
{
    double total = 0;
    for (int point = 0; point < points.count; point++) {
        float least = INFINITY;
        for (int centre = 0; centre < centre_count; centre++) {
            float distance = squared_distance(points.numbers + point * points.stride,
                                              centres + centre * points.width, points.width);
            if (distance < least) {
                least = distance;
                nearest[point] = centre;
            }
        }
        total += least;
    }
    return (float)(total / points.count);
}

/* A centre that has no points starts again from a random one. */
static void move_centres(struct point_set points, int centre_count, struct random *random, float *centres,
                         const int *nearest)
{
    int *counts = NEW(int, centre_count);
    for (int centre = 0; centre < centre_count; centre++)
        memcpy(centres + centre * points.width,
               points.numbers + random_below(random, points.count) * points.stride,
               points.width * sizeof *centres);
    for (int point = 0; nearest && point < points.count; point++) {
        float *centre = centres + nearest[point] * points.width, share = 1.0F / ++counts[nearest[point]];
        for (int i = 0; i < points.width; i++)
            centre[i] += share * (points.numbers[point * points.stride + i] - centre[i]);
    }
    free(counts);
}

float kmeans(struct point_set points, int centre_count, struct random *random, float *centres, int *nearest)
{
    float spread = 0;
    for (int round = 0; round < ROUNDS; round++) {
        move_centres(points, centre_count, random, centres, round > 0 ? nearest : NULL);
        spread = assign(points, centre_count, centres, nearest);
    }
    return spread;
}
