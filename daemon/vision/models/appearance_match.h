/* Compares the appearance of a region with that of a taught view. */
#pragma once

#include "vision/models/appearance.h"
#include "vision/sensor/box_fit.h"

/* The ways in which two appearances differ. */
enum gap {
    GAP_SIZE,
    GAP_LENGTHWISE_SHAPE, /* whichever end comes first */
    GAP_UPWARD_SHAPE,
    GAP_LENGTHWISE_COLOUR, /* without colour, this and the next three are 0 */
    GAP_UPWARD_COLOUR,
    GAP_HISTOGRAM,
    GAP_HISTOGRAM_ON_PLANE,
    GAP_OVERALL, /* as appearance_distance gives it */
    GAP_COUNT,
};

struct appearance_gaps {
    float of[GAP_COUNT];
};

struct appearance_gaps appearance_compare(const struct appearance *seen, const struct appearance *taught,
                                          bool by_colour, enum cpu_level level);

/* For ranking alone: about 0.5 between views of one object, and over 1.5 between unlike things. Once it is
 * known to reach `limit`, only some value of at least that is returned. */
float appearance_distance(const struct appearance *seen, const struct appearance *taught, bool by_colour,
                          float limit, enum cpu_level level);

/* The part of that which size alone accounts for. */
float extents_distance(const float seen[EXTENT_COUNT], const float taught[EXTENT_COUNT]);

/* The motion that lays a taught region on a seen one. */
struct pose appearance_align(const struct appearance *seen, const struct appearance *taught, bool by_colour);

/* For a region with no relief: it lies flat or, if it is a hole with no heading, stands upright. */
struct box outline_box(const struct appearance *appearance);
