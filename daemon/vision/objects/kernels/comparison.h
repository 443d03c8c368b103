/* Full-resolution matching (Karpathy, section 3.2): lays a view's points on the frame, and counts what each
 * meets. */
#pragma once

#include "vision/models/view_cloud.h"
#include "vision/sensor/segments.h"

enum {
    COMPARISON_SEGMENTS = 12,
    MOST_TINT_GAP = 60
}; /* so that glare and stray points do not swamp the mean */

/* What a point on the surface of something else counts for, beside 1 for a point in free space. */
#define FOREIGN_WEIGHT 0.5F

/* How a view's points fell on one segment. */
struct segment_hits {
    int id;
    int on;      /* on its surface */
    int beneath; /* behind it */
};

struct comparison_task {
    const struct surface *surface;
    const int32_t *segment_ids;
    const struct view_cloud *cloud;
    int point_count; /* a multiple of 32 */
    struct pose pose;
};

struct comparison {
    int facing;     /* points that face the camera; the next two are among them */
    int on;         /* on the measured surface */
    float floating; /* in front of it: the camera sees through them */

    /* Means over the points that are on the surface. */
    float residual_m;  /* root mean square */
    float normals;     /* the cosine between the normals */
    float flatness;    /* the length of the mean normal */
    float tint, shade; /* differences */
    float texture;     /* the correlation of the colours, from -1 to 1 */

    int segment_count;
    struct segment_hits segments[COMPARISON_SEGMENTS]; /* the first that were met */
};
