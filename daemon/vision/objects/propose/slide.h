/* ICP cannot place a flat face within its own plane, unless the depth steps at its outline. A sheet on a
 * table, or one of many packed cartons, has no such step. */
#pragma once

#include "vision/objects/hypothesis.h"

/* The motion in the plane that lays the view's face on its support. False if it is not one flat face. */
bool slide_onto_support(const struct query *query, const struct verified *verified, struct pose *motion);
