/* A view's silhouette. Depth alone lets a face slide in its own plane; the silhouette says where it ends. */
#pragma once

#include "vision/sensor/surface.h"

enum { SILHOUETTE_POINTS = 32, SILHOUETTE_SIDES = 8 };

/* Only where the object was not hidden by something else. Any number of points from the start is spread
 * round it. */
struct silhouette {
    float x[SILHOUETTE_POINTS], y[SILHOUETTE_POINTS], z[SILHOUETTE_POINTS];
    float out_x[SILHOUETTE_POINTS], out_y[SILHOUETTE_POINTS],
        out_z[SILHOUETTE_POINTS]; /* length 1, across the line of sight */
    int count;
    uint32_t sides[SILHOUETTE_SIDES]; /* a bit for each point that faces about that way */
};

/* Whether a cell of the object is on its silhouette, and if so which way is out. `on_object` is by cell. */
bool silhouette_find_outwards(const struct surface *surface, const uint8_t *on_object, int cell,
                              struct vec3 *outwards);

void silhouette_add(struct silhouette *silhouette, struct vec3 point, struct vec3 outwards);

static inline struct vec3 silhouette_point(const struct silhouette *silhouette, int i)
{
    return vec3(silhouette->x[i], silhouette->y[i], silhouette->z[i]);
}

static inline struct vec3 silhouette_outwards(const struct silhouette *silhouette, int i)
{
    return vec3(silhouette->out_x[i], silhouette->out_y[i], silhouette->out_z[i]);
}
