/* A view's silhouette. Depth alone lets a face slide in its own plane; the silhouette says where it ends. */
#pragma once

#include "vision/objects/surface/surface.h"

enum { RIM_POINTS = 32 };

/* Only where the object was not hidden by something else. Any number of points from the start is spread
 * round it. */
struct rim {
    float x[RIM_POINTS], y[RIM_POINTS], z[RIM_POINTS];
    float out_x[RIM_POINTS], out_y[RIM_POINTS], out_z[RIM_POINTS]; /* length 1, across the line of sight */
    int count;
};

/* Whether a cell of the object is on its silhouette, and if so which way is out. `on_object` is by cell. */
bool rim_find_outwards(const struct surface *surface, const uint8_t *on_object, int cell,
                       struct vec3 *outwards);

void rim_add(struct rim *rim, struct vec3 point, struct vec3 outwards);

static inline struct vec3 rim_point(const struct rim *rim, int i)
{
    return vec3(rim->x[i], rim->y[i], rim->z[i]);
}

static inline struct vec3 rim_outwards(const struct rim *rim, int i)
{
    return vec3(rim->out_x[i], rim->out_y[i], rim->out_z[i]);
}
