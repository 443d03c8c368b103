/* Full-resolution matching (Karpathy, section 3.2): lays a view's points on the frame, and notes what each
 * meets. */
#pragma once

#include "vision/models/view_cloud.h"
#include "vision/sensor/segments.h"

enum {
    COMPARISON_SEGMENTS = 12,
    COVER_POINTS = VIEW_POINTS / 2,
    MOST_TINT_GAP = 60 /* so that glare and stray points do not swamp a mean */
};

/* What a point on the surface of something else counts for, beside 1 for a point in free space. */
#define FOREIGN_WEIGHT 0.5F

enum point_state {
    POINT_AWAY,    /* it faces away from the camera */
    POINT_OUTSIDE, /* of the image */
    POINT_ON,      /* the measured surface */
    POINT_THROUGH, /* in front of it: the camera sees through the point */
    POINT_BEHIND,
    POINT_IN_HOLE,   /* where depth is missing, and was filled at the point's own or nearer */
    POINT_OVER_HOLE, /* where it was filled farther, or not at all */
    POINT_STATE_COUNT,
};

/* How a view's points fell on one segment. */
struct segment_hits {
    int id, on, behind;
};

struct comparison_task {
    const struct surface *surface;
    const int32_t *segment_ids;
    const struct view_cloud *cloud;
    int point_count; /* a multiple of 32 */
    struct pose pose;
};

/* Over the points that are on the surface or on a hole, in opponent colours. */
struct colour_comparison {
    struct vec3 taught_mean, seen_mean, taught_variance, seen_variance, covariance;
    float shade_gap, chroma_gap; /* point by point */
    float correlation;           /* of all three channels, from -1 to 1 */
};

struct comparison {
    int count, facing, counts[POINT_STATE_COUNT];
    int close; /* points within a third of the tolerance of the surface */

    /* Means over the points that are on the surface. */
    float residual_m; /* root mean square */
    float normals;    /* the cosine between the normals */
    float flatness;   /* the length of the mean normal */
    struct colour_comparison colours;

    int segment_count;
    struct segment_hits segments[COMPARISON_SEGMENTS]; /* the first that were met */
    int32_t cells[VIEW_POINTS], states[VIEW_POINTS];
    float distances[VIEW_POINTS]; /* from the surface, in tolerances; 0 for a point that is not on it */
};

/* A hole may be the object's own doing, so it counts for half. */
static inline float comparison_floating(const struct comparison *comparison)
{
    return (float)comparison->counts[POINT_THROUGH] + (float)comparison->counts[POINT_OVER_HOLE] / 2;
}
