/* Compares the appearance of a region with that of a taught view. */
#pragma once

#include "vision/models/appearance.h"
#include "vision/sensor/box_fit.h"

struct profile_distance {
    float shape, colour;
};

/* With `reversed`, as if one were turned end for end. */
struct profile_distance profile_compare(const struct profile *a, const struct profile *b, bool reversed);

/* Whether their lengthwise profiles agree better end for end. */
bool appearance_is_reversed(const struct appearance *seen, const struct appearance *taught, bool by_colour);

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
