/* Chooses the exemplars. The paper trains one for every rendering; here sightings that are alike in size, yaw
 * and place share one, whose window, occupation mask and reach they decide together. */
#pragma once

#include "lab/train/view.h"

/* One thing in one view. */
struct sighting {
    int view_number;
    struct upright_box box;
    int cell_count;
    struct cell_place *cells; /* its own */
    int exemplar;             /* the index of the one that it belongs to */
};

/* Gives the class its exemplars, with zero weights, and each sighting its exemplar. */
void exemplars_shape(struct sighting *sightings, int count, struct random *random,
                     struct furniture_class *class);

/* The place, among the cells', of the first cell of the window that fits the sighting best. */
void exemplar_place(const struct exemplar_shape *shape, const struct sighting *sighting, int *x, int *y);
