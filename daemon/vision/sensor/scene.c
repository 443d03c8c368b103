/* Each stage reads those before it. */
#include "vision/sensor/scene.h"

void scene_prepare(struct scene *scene, const struct rgbd_image *image, struct search_options range,
                   const struct plane *support, enum cpu_level level)
{
    surface_compute(&scene->surface, image, range, level);
    segments_find(&scene->segments, &scene->surface);
    planes_find(&scene->planes, &scene->surface, &scene->segments, support);
    background_estimate(&scene->background, &scene->surface, &scene->segments, &scene->planes);
    foreground_find(&scene->foreground, &scene->surface, &scene->segments, &scene->planes,
                    &scene->background);
}

void scene_clear(struct scene *scene)
{
    foreground_clear(&scene->foreground);
    background_clear(&scene->background);
    planes_clear(&scene->planes);
    segments_clear(&scene->segments);
    surface_clear(&scene->surface);
}
