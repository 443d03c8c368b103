/* Whether a detection lies on a label. Each gives 0 if either lacks what it compares. */
#pragma once

#include "lab/eval/sightings.h"

/* Intersection over union. */
double overlap_2d(const struct sighting *found, const struct sighting *label);

/* The same for boxes that have z up. A found box that leans by over 20 degrees overlaps nothing. */
double overlap_3d(const struct sighting *found, const struct sighting *label);

/* True if the found box's centre is within the label's spot. */
bool overlap_spot(const struct sighting *found, const struct sighting *label);
