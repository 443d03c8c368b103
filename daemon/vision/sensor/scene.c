#include "vision/sensor/scene.h"

void scene_prepare(struct scene *scene, const struct rgbd_image *image, struct search_options range,
                   enum cpu_level level)
{
    surface_compute(&scene->surface, image, range, level);
    segments_find(&scene->segments, &scene->surface);
}

void scene_clear(struct scene *scene)
{
    segments_clear(&scene->segments);
    surface_clear(&scene->surface);
}
