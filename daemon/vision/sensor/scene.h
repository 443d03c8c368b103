/* A frame, prepared for finding and teaching objects: its maps at the root filter's resolution, and its
 * segments. */
#pragma once

#include "vision/sensor/segments.h"

/* Start from zero. It borrows the image, and keeps its memory from frame to frame. */
struct scene {
    struct surface surface;
    struct segments segments;
};

void scene_prepare(struct scene *scene, const struct rgbd_image *image, struct search_options range,
                   enum cpu_level level);
void scene_clear(struct scene *scene);
