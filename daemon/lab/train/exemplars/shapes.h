/* Chooses the exemplars. The paper trains one for every rendering; here positives that are alike in size, yaw
 * and place share one, whose window, occupation mask and reach they decide together. */
#pragma once

#include "lab/train/data/sample.h"

/* One instance in one view. */
struct positive {
    int view_number;
    struct upright_box box;
    int cell_count;
    struct cell_place *cells; /* its own */
    int exemplar;             /* the index of the one that it belongs to */
};

/* Gives the class its exemplars, with zero weights, and each positive its exemplar. */
void exemplars_shape(struct positive *positives, int count, struct random *random,
                     struct furniture_class *class);
