/* The wide planes of a frame: tables, floors and walls. They are the backdrop of objects, and give a place
 * and a scale to what has no depth of its own. */
#pragma once

#include "vision/sensor/segments.h"

enum { NO_PLANE = 0, MOST_PLANES = 4 };

/* Start from zero. */
struct planes {
    int count;                          /* with NO_PLANE */
    struct plane list[MOST_PLANES + 1]; /* by id, widest first */
    uint8_t *of_segment;                /* the plane that a segment is part of */
    uint8_t *ids; /* by cell: the plane that it shows, that it stands on, or that lies behind its hole */
};

/* If `known` is not NULL, it is the only plane. */
void planes_find(struct planes *planes, const struct surface *surface, const struct segments *segments,
                 const struct plane *known);
void planes_clear(struct planes *planes);

/* Whether a segment is wide and flat enough to stand things on, and level if `up` is not NULL. */
bool segment_as_support(const struct surface *surface, const struct segments *segments, int id,
                        const struct vec3 *up, struct plane *plane);

/* Where the ray through (x, y, 1) meets the plane. Far, if it does not. */
static inline float plane_depth_m(const struct plane *plane, struct vec3 ray)
{
    const float least_slant = 0.05F;
    return plane->offset_m / max_float(-vec3_dot(plane->normal, ray), least_slant);
}
