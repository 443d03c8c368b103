/* What stands or lies on the planes of a frame, by its height, its colour or the hole that it leaves in the
 * depth; and two ways of dividing that into regions that may each be one object. */
#pragma once

#include "vision/sensor/background.h"

/* A cell is foreground if it has any of these. */
enum cue {
    CUE_RAISED = 1, /* its depth, measured or filled, is over the plane */
    CUE_COLOUR = 2, /* it has not the plane's colour */
    CUE_HOLE = 4,   /* it is within a wide hole, as of glass */
};

/* Start from zero. */
struct foreground {
    uint8_t *cues;                          /* by cell */
    float *heights_m;                       /* by cell, over its plane; 0 where it has none, or no depth */
    float least_deviation[MOST_PLANES + 1]; /* by plane: more than 1 where it has a grain or a pattern */

    /* Both have a margin of one cell, in which an outline can be found at full resolution. */
    struct segments blobs;  /* all that touches in the image */
    struct segments pieces; /* blobs cut at steps of depth, and their thick parts from their thin ones */
};

void foreground_find(struct foreground *foreground, const struct surface *surface,
                     const struct segments *segments, const struct planes *planes,
                     const struct background *background);
void foreground_clear(struct foreground *foreground);
