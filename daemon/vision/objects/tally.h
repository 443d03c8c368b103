/* Full-resolution matching (Karpathy, section 3.2): lays a view's points on the frame, and counts what each
 * meets. */
#pragma once

#include "vision/objects/search.h"

enum { TALLY_SEGMENTS = 12 };

/* How a view's points fell on one segment. */
struct segment_tally {
    int id;
    int on;      /* on its surface */
    int beneath; /* behind it */
};

struct tally {
    int facing;   /* points that face the camera; the next three are among them */
    int on;       /* on the measured surface */
    int floating; /* in front of it: the camera sees through them */
    int hidden;   /* behind it, out of view or on a hole */

    /* Means over the points that are on the surface. */
    float residual_m;  /* root mean square */
    float normals;     /* the cosine between the normals */
    float flatness;    /* the length of the mean normal */
    float tint, shade; /* differences */
    float texture;     /* the correlation of the colours, from -1 to 1 */

    int segment_count;
    struct segment_tally segments[TALLY_SEGMENTS];
};

void tally_view(const struct search *search, const struct view *view, const struct pose *pose,
                int point_count, struct tally *tally);
