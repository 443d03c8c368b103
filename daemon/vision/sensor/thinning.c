/* An edge-preserving box filter: each block of pixels becomes the mean of those that are within a 32nd of the
 * depth at its centre, so that no depth is made up between two surfaces. */
#include "vision/sensor/thinning.h"

#include <string.h>

enum {
    SAME_SURFACE_SHIFT = 5, /* within a 32nd of the depth */
    SAMPLES_ACROSS = 3,     /* of a block, at least; more would cost time and add little */
    KINECT_FINE_STEP = 3,
    KINECT_COARSE_STEP = 8,
};

int thinning_step(const struct camera *camera, float focal_px, int most_pixels)
{
    int step = max_int(1, round_int(camera->fx / focal_px));
    while ((camera->width / step) * (camera->height / step) > most_pixels)
        step++;
    return step;
}

struct camera thinning_camera(const struct camera *camera, int step)
{
    float size = (float)step, middle = (size - 1) / 2;
    return (struct camera){camera->width / step, camera->height / step,        camera->fx / size,
                           camera->fy / size,    (camera->cx - middle) / size, (camera->cy - middle) / size};
}

/* The pixels of a block that count: every `skip`th from `first`, in both directions. */
struct block_pattern {
    int step, first, skip, stride;
};

/* The centre if it was measured, or else the first pixel that was. */
static inline uint16_t surface_of(const uint16_t *block, const struct block_pattern *pattern)
{
    uint16_t surface_mm = block[pattern->step / 2 * (pattern->stride + 1)];
    for (int y = pattern->first; surface_mm == NO_DEPTH && y < pattern->step; y += pattern->skip)
        for (int x = pattern->first; surface_mm == NO_DEPTH && x < pattern->step; x += pattern->skip)
            surface_mm = block[y * pattern->stride + x];
    return surface_mm;
}

/* Down each column of one row of blocks. A loop along the whole image, so that it is compiled to vectors. */
static void add_row(const uint16_t *restrict depths_mm, const uint16_t *restrict surfaces_mm, int width,
                    int16_t *restrict offsets_mm, int16_t *restrict counts)
{
    for (int x = 0; x < width; x++) {
        uint16_t reach_mm = surfaces_mm[x] >> SAME_SURFACE_SHIFT, offset_mm = depths_mm[x] - surfaces_mm[x];
        int16_t same = -(int16_t)(((uint16_t)(offset_mm + reach_mm) <= (uint16_t)(2 * reach_mm)) &
                                  (depths_mm[x] != NO_DEPTH));
        offsets_mm[x] = (int16_t)(offsets_mm[x] + (same & offset_mm));
        counts[x] = (int16_t)(counts[x] - same);
    }
}

static inline __attribute__((always_inline)) void thin_row(const uint16_t *blocks, int step, int stride,
                                                           uint16_t *out)
{
    const int skip = max_int(1, step / SAMPLES_ACROSS), block_count = stride / step,
              width = block_count * step;
    const struct block_pattern pattern = {step, (step - 1) % skip / 2, skip, stride};
    uint16_t surfaces_mm[CAMERA_MAX_SIDE_PX];
    int16_t offsets_mm[CAMERA_MAX_SIDE_PX], counts[CAMERA_MAX_SIDE_PX];
    memset(surfaces_mm, 0, width * sizeof *surfaces_mm);
    memset(offsets_mm, 0, width * sizeof *offsets_mm);
    memset(counts, 0, width * sizeof *counts);
    for (int block = 0; block < block_count; block++) {
        out[block] = surface_of(blocks + block * step, &pattern);
        for (int x = 0; x < step; x++)
            surfaces_mm[block * step + x] = out[block];
    }
    for (int y = pattern.first; y < step; y += skip)
        add_row(blocks + y * stride, surfaces_mm, width, offsets_mm, counts);
    for (int block = 0; block < block_count; block++) {
        int offset_mm = 0, count = 0;
        for (int x = pattern.first; x < step; x += skip) {
            offset_mm += offsets_mm[block * step + x];
            count += counts[block * step + x];
        }
        /* Rounds the mean to the nearest. The sum is small enough to be exact as a float. */
        int sum_mm = out[block] * count + offset_mm + count / 2;
        out[block] = count > 0 ? (uint16_t)((float)sum_mm / (float)count) : out[block];
    }
}

static void thin_rows(const struct frame *frame, int step, struct thin_depth *thin)
{
    int stride = frame->camera.width;
    thin->camera = thinning_camera(&frame->camera, step);
    for (int y = 0; y < thin->camera.height; y++) {
        const uint16_t *blocks = &frame->depth_mm[y * stride * step];
        uint16_t *out = &thin->depth_mm[y * thin->camera.width];
        /* A Kinect's two steps are spelled out, so that their short loops are unrolled. */
        if (step == KINECT_FINE_STEP)
            thin_row(blocks, KINECT_FINE_STEP, stride, out);
        else if (step == KINECT_COARSE_STEP)
            thin_row(blocks, KINECT_COARSE_STEP, stride, out);
        else
            thin_row(blocks, step, stride, out);
    }
}

COMPILE_FOR_LEVELS(void, thin_rows, (const struct frame *frame, int step, struct thin_depth *thin),
                   (frame, step, thin))

void thinning_apply(const struct frame *frame, int step, enum cpu_level level, struct thin_depth *thin)
{
    thin_rows_by_level[level](frame, step, thin);
}
