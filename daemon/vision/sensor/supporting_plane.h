/* The surface that objects stand on. */
#pragma once

#include "vision/sensor/segments.h"

/* Fits a plane to a segment, if it is flat, wide enough to stand things on and, where `up` is not NULL,
 * level. */
bool segment_as_support(const struct surface *surface, const struct segments *segments, int id,
                        const struct vec3 *up, struct plane *plane);
