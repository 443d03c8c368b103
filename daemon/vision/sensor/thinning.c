#include "vision/sensor/thinning.h"

#include <stdlib.h>

enum {
    SAME_SURFACE_SHIFT = 5, /* within a 32nd of the depth */
    SAMPLES_ACROSS = 3,     /* of a block, at least; more would cost time and add little */
    NEIGHBOUR_SHIFT = 3,    /* a step of over an eighth of the depth is an edge */
};

int thinning_step(const struct camera *camera, float focal_px, int most_pixels)
{
    int step = max_int(1, round_int(camera->fx / focal_px));
    while ((camera->width / step) * (camera->height / step) > most_pixels)
        step++;
    return step;
}

static struct camera thinning_camera(const struct camera *camera, int step)
{
    float size = (float)step, middle = (size - 1) / 2;
    return (struct camera){camera->width / step, camera->height / step,        camera->fx / size,
                           camera->fy / size,    (camera->cx - middle) / size, (camera->cy - middle) / size};
}

static uint16_t block_mean_mm(const uint16_t *block, int stride, int step)
{
    int skip = max_int(1, step / SAMPLES_ACROSS), first = (step - 1) % skip / 2;
    int surface_mm = block[step / 2 * (stride + 1)], sum_mm = 0, count = 0;
    for (int y = first; y < step; y += skip)
        for (int x = first; x < step; x += skip) {
            int depth_mm = block[y * stride + x];
            if (surface_mm == NO_DEPTH)
                surface_mm = depth_mm;
            bool same =
                depth_mm != NO_DEPTH && abs(depth_mm - surface_mm) <= surface_mm >> SAME_SURFACE_SHIFT;
            sum_mm += same ? depth_mm : 0;
            count += same;
        }
    return (uint16_t)(count > 0 ? (sum_mm + count / 2) / count : surface_mm);
}

void thinning_apply(const struct frame *frame, int step, struct thin_depth *thin)
{
    int stride = frame->camera.width;
    thin->camera = thinning_camera(&frame->camera, step);
    uint16_t *out = thin->depth_mm;
    for (int y = 0; y < thin->camera.height; y++)
        for (int x = 0; x < thin->camera.width; x++)
            *out++ = block_mean_mm(&frame->depth_mm[(y * stride + x) * step], stride, step);
}

/* The neighbour if it is on the pixel's surface, or else the pixel. */
static inline int along_surface(const uint16_t *depth_mm, int pixel, int offset)
{
    return abs(depth_mm[pixel + offset] - depth_mm[pixel]) < depth_mm[pixel] >> NEIGHBOUR_SHIFT
               ? pixel + offset
               : pixel;
}

struct vec3 thin_normal(const struct thin_depth *thin, const struct vec3 *points, int pixel)
{
    const uint16_t *depth_mm = thin->depth_mm;
    int width = thin->camera.width;
    struct vec3 across =
        vec3_sub(points[along_surface(depth_mm, pixel, 1)], points[along_surface(depth_mm, pixel, -1)]);
    struct vec3 down = vec3_sub(points[along_surface(depth_mm, pixel, width)],
                                points[along_surface(depth_mm, pixel, -width)]);
    return vec3_unit(vec3_cross(down, across));
}
