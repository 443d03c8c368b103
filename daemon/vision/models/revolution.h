/* A mug is round but for its handle. Its body fits at any turn about its axis, and outweighs the handle in
 * every score, so the turn is chosen apart: by the points that are not round, alone. */
#pragma once

#include "vision/models/symmetry.h"
#include "vision/models/view_cloud.h"

enum { ASYMMETRIC_POINTS = 128 };

/* In the frame of the object's box. */
struct revolution {
    bool exists;
    bool by_colour; /* its shape is round, and its pattern is not */
    struct vec3 centre, axis;
    struct view_cloud asymmetric; /* the first ASYMMETRIC_POINTS */
};

static inline struct pose revolution_motion(const struct revolution *revolution, float angle_rad)
{
    return turn_about(revolution->centre, vec3_scale(revolution->axis, angle_rad));
}
