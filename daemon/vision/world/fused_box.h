/* A box averaged over its sightings. */
#pragma once

#include "vision/world/solid.h"

/* Start from zero, and again to forget. */
struct fused_box {
    struct solid box;
    float weight, orientation_votes;
};

/* A box that is far from the mean replaces it: the thing has been moved. The weight is above 0, and the
 * mean keeps at most `most_weight`. */
void fused_box_add(struct fused_box *fused, struct solid box, float weight, float most_weight);
