/* Things that are packed side by side make one surface in depth, with a dark line between them. */
#pragma once

#include "vision/sensor/segments.h"

/* Clears the class of the cells on such lines, in each of the present segments that they cut into a few large
 * parts. Print does not: it leaves many small ones. False if nothing changed.  */
bool cut_seams(const struct surface *surface, struct segments *segments);
