/* The dense passes that make a surface's maps. */
#pragma once

#include "vision/sensor/surface.h"

struct surface_kernels {
    /* Fills every map, in a surface whose image, grid and rays are set and whose border is zero. */
    void (*compute)(struct surface *surface, struct search_options range);
};

DECLARE_KERNELS(surface)
