/* Intersection over union. It is 0 if either lacks the box. */
#pragma once

#include "lab/eval/sightings.h"

double overlap_2d(const struct sighting *found, const struct sighting *label);

/* Both boxes have z up. A found box that leans by over 20 degrees overlaps nothing. */
double overlap_3d(const struct sighting *found, const struct sighting *label);
