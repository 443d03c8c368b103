/* A sensor that smooths its depth rounds off the crease where an object meets the table, and the two become
 * one component. Nothing convex has parts above its own face, so what rises from a wide plane
 * is something else. */
#pragma once

#include "vision/sensor/components.h"
#include "vision/sensor/surface.h"

/* Raises the class of the cells that stand above the plane of their component. Returns how many there were.
 */
int peel_planes(const struct surface *surface, const struct components *components, uint8_t *classes);
