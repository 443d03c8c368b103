/* One step of mean shift on the sphere, from several starts at once. One cell's normal is noisy, and the sum
 * of those like it is not. */
#pragma once

#include "base/geometry.h"

enum { MODE_STARTS = 8 };

/* Replaces each direction with the sum of the normals whose cosine to it is over `least_cosine`. */
static inline void sum_like_normals(const struct vec3 *normals, int count, float least_cosine,
                                    struct vec3 directions[MODE_STARTS])
{
    float x[MODE_STARTS], y[MODE_STARTS], z[MODE_STARTS];
    float sum_x[MODE_STARTS] = {0}, sum_y[MODE_STARTS] = {0}, sum_z[MODE_STARTS] = {0};
    for (int k = 0; k < MODE_STARTS; k++) {
        x[k] = directions[k].x;
        y[k] = directions[k].y;
        z[k] = directions[k].z;
    }
    for (int i = 0; i < count; i++) {
        const struct vec3 normal = normals[i];
#pragma GCC unroll 1
        for (int k = 0; k < MODE_STARTS; k++) {
            float is_like = vec3_dot(normal, vec3(x[k], y[k], z[k])) > least_cosine ? 1 : 0;
            sum_x[k] += normal.x * is_like;
            sum_y[k] += normal.y * is_like;
            sum_z[k] += normal.z * is_like;
        }
    }
    for (int k = 0; k < MODE_STARTS; k++)
        directions[k] = vec3(sum_x[k], sum_y[k], sum_z[k]);
}
