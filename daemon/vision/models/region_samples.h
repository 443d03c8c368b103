/* A few hundred pixels of a region, in arrays that loops can take as vectors. */
#pragma once

#include "vision/sensor/scene.h"

/* Cells of a scene. With a margin, the outline is found within them, where the colour leaves the plane's. */
struct cell_list {
    const int32_t *cells;
    int count;
    bool has_margin;
    float cells_each; /* more than 1 if the list is a sample */
};

enum { MOST_REGION_SAMPLES = 512 };

struct region_samples {
    int count;
    float cells_each; /* how many cells one sample stands for */
    float ray_x[MOST_REGION_SAMPLES], ray_y[MOST_REGION_SAMPLES];
    int32_t colours[MOST_REGION_SAMPLES]; /* as unpack_rgb reads them */
    struct kinectd_box2d box2d;
    int on_border; /* of the image */
};

/* Without `by_colour`, the outline is that of the foreground's cells. */
void region_sample(const struct scene *scene, struct cell_list list, bool by_colour,
                   struct region_samples *samples);
