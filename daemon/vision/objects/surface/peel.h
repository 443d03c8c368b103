/* A sensor that smooths its depth rounds off the crease where an object meets the table, and the two become
 * one region. Nothing convex has parts above its own face, so what rises from a wide plane
 * is something else. */
#pragma once

#include "vision/objects/surface/regions.h"
#include "vision/objects/surface/surface.h"

/* Raises the class of the cells that stand above the plane of their region. Returns how many there were. */
int peel_planes(const struct surface *surface, const struct regions *regions, uint8_t *classes);
