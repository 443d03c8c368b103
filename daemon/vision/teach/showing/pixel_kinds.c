/* The scene's foreground (vision/sensor/foreground.c), at full resolution: a cell inside it counts whole, and
 * at its outline each pixel's colour is compared with the plane's. An edge at depth n before a background at
 * depth f casts a shadow of the projector that is focal * baseline * (1 / n - 1 / f) pixels wide. */
#include "vision/teach/showing/pixel_kinds.h"

#include <string.h>

#include "base/memory.h"

static const float LEVEL_NOISES = 7; /* as high as the plan leaves a pixel out of every piece */
enum { SHADOW_SLACK_PX = 2 };

static float height_at(const struct scene *scene, int x, int y)
{
    const struct rgbd_image *image = &scene->surface.image;
    float depth_m = (float)image->measured_mm[y * image->camera.width + x] / MM_PER_M;
    return plane_height_m(&scene->planes.list[1], camera_lift(&image->camera, x, y, depth_m));
}

static bool is_level(const struct scene *scene, int x, int y)
{
    const struct rgbd_image *image = &scene->surface.image;
    float depth_m = (float)image->measured_mm[y * image->camera.width + x] / MM_PER_M;
    return fabsf(height_at(scene, x, y)) < LEVEL_NOISES * sensor_noise_m(&image->sensor, depth_m);
}

static bool is_coloured(const struct scene *scene, int x, int y)
{
    const struct surface *surface = &scene->surface;
    if (!surface->image.rgb)
        return false;
    int column = min_int(x / surface->step_px + SURFACE_BORDER, surface->grid.width - 1),
        row = min_int(y / surface->step_px + SURFACE_BORDER, surface->grid.height - 1);
    const uint8_t *rgb = surface->image.rgb + 3 * (y * surface->image.camera.width + x);
    return colour_deviation(vec3(rgb[0], rgb[1], rgb[2]),
                            backdrop_reciprocal(background_at(&scene->background, column, row))) >
           scene->foreground.least_deviation[1];
}

static void classify_cell(const struct scene *scene, int cell, uint8_t *kinds)
{
    const struct surface *surface = &scene->surface;
    const struct camera *camera = &surface->image.camera;
    const uint8_t *cues = scene->foreground.cues + cell;
    int width = surface->grid.width, step = surface->step_px;
    int left = (cell % width - SURFACE_BORDER) * step, top = (cell / width - SURFACE_BORDER) * step;
    int shared_cues = cues[0] & cues[-1] & cues[1] & cues[-width] & cues[width];
    for (int y = max_int(top, 1); y < min_int(top + step, camera->height - 1); y++)
        for (int x = max_int(left, 1); x < min_int(left + step, camera->width - 1); x++) {
            int pixel = y * camera->width + x;
            bool differs = shared_cues & CUE_COLOUR || is_coloured(scene, x, y);
            if (surface->image.measured_mm[pixel] == NO_DEPTH)
                kinds[pixel] = differs || *cues & CUE_HOLE ? PIXEL_HOLE : PIXEL_OTHER;
            else if (differs && is_level(scene, x, y))
                kinds[pixel] = PIXEL_FLAT;
        }
}

/* Of the holes between two measured pixels of a row, the shadow is those beside the farther. Where it falls
 * on the plane, a pixel of another colour is the object's all the same. */
static void clear_shadow(const struct scene *scene, int far_x, int near_x, int y, uint8_t *kinds)
{
    const struct rgbd_image *image = &scene->surface.image;
    const uint16_t *row_mm = image->measured_mm + y * image->camera.width;
    float shadow_px = image->camera.fx * image->sensor.baseline_m * MM_PER_M *
                      (1.0F / (float)row_mm[near_x] - 1.0F / (float)row_mm[far_x]);
    int step = near_x > far_x ? 1 : -1;
    int count = min_int(abs(near_x - far_x) - 1, round_int(shadow_px) + SHADOW_SLACK_PX);
    bool is_on_plane = is_level(scene, far_x, y);
    for (int i = 1; i <= count; i++)
        if (!is_on_plane || !is_coloured(scene, far_x + i * step, y))
            kinds[y * image->camera.width + far_x + i * step] = PIXEL_OTHER;
}

static void clear_shadows(const struct scene *scene, uint8_t *kinds)
{
    const struct rgbd_image *image = &scene->surface.image;
    bool falls_left = image->sensor.shadow_side == SHADOW_LEFT;
    for (int y = 0; y < image->camera.height; y++)
        for (int x = 0, before = -1; x < image->camera.width; x++) {
            if (image->measured_mm[y * image->camera.width + x] == NO_DEPTH)
                continue;
            if (before >= 0 && before < x - 1)
                clear_shadow(scene, falls_left ? before : x, falls_left ? x : before, y, kinds);
            before = x;
        }
}

void pixel_kinds_find(const struct scene *scene, uint8_t *kinds)
{
    const struct segments *blobs = &scene->foreground.blobs;
    memset(kinds, PIXEL_OTHER, camera_pixels(&scene->surface.image.camera));
    for (int id = 1; id < blobs->count; id++)
        for (int i = 0; i < blobs->list[id].count; i++)
            classify_cell(scene, blobs->cells[blobs->list[id].first + i], kinds);
    if (scene->surface.image.sensor.shadow_side != SHADOW_NONE)
        clear_shadows(scene, kinds);
}
