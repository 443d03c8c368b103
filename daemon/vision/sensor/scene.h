/* A frame, prepared for finding and teaching objects. */
#pragma once

#include "vision/sensor/foreground.h"

/* Start from zero. It borrows the image, and keeps its memory from frame to frame. */
struct scene {
    struct surface surface;
    struct segments segments;
    struct planes planes;
    struct background background;
    struct foreground foreground;
};

/* `support`, if not NULL, is the plane that things stand on. */
void scene_prepare(struct scene *scene, const struct rgbd_image *image, struct search_options range,
                   const struct plane *support, enum cpu_level level);
void scene_clear(struct scene *scene);
