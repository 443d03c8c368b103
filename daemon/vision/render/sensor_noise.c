/* A model of structured light, after Khoshelham and Elberink, "Accuracy and resolution of Kinect depth data"
 * (2012). The Kinect measures the disparity f * b / z of its projected dots in eighths of a pixel, so both
 * noise and steps grow with the square of depth. It matches patches of dots, so errors come in small blocks:
 * each block samples the scene a little off centre, which makes edges ragged. There is no depth where the
 * projector cannot shine, where a surface is seen at a grazing angle, or out of range. */
#include "vision/render/sensor_noise.h"

#include <string.h>

#include "base/frame.h"
#include "base/memory.h"
#include "base/random.h"

#define KINECT_STEPS_AT_1_M (8 * 580 * SENSOR_KINECT.baseline_m) /* a sensor with less noise has more */
#define DISPARITY_NOISE_STEPS 0.35F
#define NEAREST_M 0.45F
#define FARTHEST_M 8.0F
#define EDGE_SLOPE 25.0F /* tangent of the angle between the ray and the normal, as are the next two */
#define LEAST_GRAZING_SLOPE 5.0F
#define MOST_GRAZING_SLOPE 10.0F

enum { BLOCK_PX = 3, COPIED_PX = 4, MOST_PX = CAMERA_MAX_SIDE_PX + COPIED_PX, COLOUR_NOISE_LEVELS = 2 };

struct block {
    int shift_x, shift_y;
    float noise_steps;
    float grazing_step, edge_step; /* the relative change of depth in one pixel at which it is lost */
};

static struct block draw_block(struct random *random, float focal_px)
{
    static const int8_t shifts[8] = {-1, 1};
    uint64_t bits = random_bits(random);
    bool loses_edges = bits >> 6 & 1;
    return (struct block){.shift_x = shifts[bits & 7],
                          .shift_y = shifts[bits >> 3 & 7],
                          .noise_steps = DISPARITY_NOISE_STEPS * random_normal(random),
                          .grazing_step =
                              random_between(random, LEAST_GRAZING_SLOPE, MOST_GRAZING_SLOPE) / focal_px,
                          .edge_step = loses_edges ? EDGE_SLOPE / focal_px : INFINITY};
}

/* One row, as its blocks sample it: the depth at each pixel and on its four sides. */
struct samples {
    float own[MOST_PX], left[MOST_PX], right[MOST_PX], above[MOST_PX], below[MOST_PX];
    float noise_steps[MOST_PX], grazing_step[MOST_PX], edge_step[MOST_PX];
    float projector_px[MOST_PX];
};

static inline void copy_samples(struct samples *samples, int x, const float *at, int width, int count)
{
    memcpy(samples->own + x, at, count * sizeof *at);
    memcpy(samples->left + x, at - 1, count * sizeof *at);
    memcpy(samples->right + x, at + 1, count * sizeof *at);
    memcpy(samples->above + x, at - width, count * sizeof *at);
    memcpy(samples->below + x, at + width, count * sizeof *at);
}

/* Away from the border a block is copied as one vector, whose spare lane the next block overwrites. */
static void sample_row(const struct rendering *rendering, const struct block *blocks, int y,
                       struct samples *samples)
{
    const int width = rendering->camera.width, height = rendering->camera.height;
    for (int first = 0; first < width; first += BLOCK_PX, blocks++) {
        const float *row = rendering->depth_m + clamp_int(y + blocks->shift_y, 1, height - 2) * width;
        if (first > 0 && first + COPIED_PX + 2 < width)
            copy_samples(samples, first, row + first + blocks->shift_x, width, COPIED_PX);
        else
            for (int x = first; x < first + BLOCK_PX; x++)
                copy_samples(samples, x, row + clamp_int(x + blocks->shift_x, 1, width - 2), width, 1);
    }
}

static void spread_block(const struct block *block, int first, struct samples *samples)
{
    for (int x = first; x < first + BLOCK_PX; x++) {
        samples->noise_steps[x] = block->noise_steps;
        samples->grazing_step[x] = block->grazing_step;
        samples->edge_step[x] = block->edge_step;
    }
}

/* Rounds a small number as round_int does, but vectorises at every level. */
static inline float round_by_adding(float value)
{
    const float no_fraction = 0x1.8p23F;
    return value + no_fraction - no_fraction;
}

/* A slope shows on both sides of a pixel, and an edge on one. It has no branch, so that it vectorises. */
static void measure_samples(struct samples *restrict samples, const struct sensor *sensor,
                            const struct camera *camera, uint16_t *restrict row_mm)
{
    const float parallax_px =
        camera->fx * sensor->baseline_m * (sensor->shadow_side == SHADOW_RIGHT ? -1.0F : 1);
    const float steps_at_1_m =
        KINECT_STEPS_AT_1_M * (sensor_noise_m(&SENSOR_KINECT, 1) / sensor_noise_m(sensor, 1));
    for (int x = 0, width = camera->width; x < width; x++) {
        float depth_m = samples->own[x], nearness = 1 / depth_m;
        float left = fabsf(samples->left[x] - depth_m), right = fabsf(samples->right[x] - depth_m);
        float above = fabsf(samples->above[x] - depth_m), below = fabsf(samples->below[x] - depth_m);
        float slope = max_float(min_float(left, right), min_float(above, below));
        float edge = max_float(max_float(left, right), max_float(above, below));
        bool lost = (depth_m < NEAREST_M) | (depth_m > FARTHEST_M) |
                    (slope > samples->grazing_step[x] * depth_m) | (edge > samples->edge_step[x] * depth_m);
        float steps = round_by_adding(steps_at_1_m * nearness + samples->noise_steps[x]);
        float measured_mm = round_by_adding(MM_PER_M * steps_at_1_m / steps);
        row_mm[x] = (uint16_t)(int)(lost ? NO_DEPTH : measured_mm);
        samples->projector_px[x] = (float)x - parallax_px * nearness;
    }
}

/* Going away from the projector, a point is lit if it falls beyond all before it. */
static void cast_shadows(const struct samples *samples, enum shadow_side side, int width, uint16_t *row_mm)
{
    int step = side == SHADOW_LEFT ? -1 : 1;
    float farthest_px = -INFINITY;
    for (int x = side == SHADOW_LEFT ? width - 1 : 0; x >= 0 && x < width; x += step) {
        if (samples->own[x] == 0)
            continue;
        float along_px = (float)step * samples->projector_px[x];
        if (along_px <= farthest_px - 1)
            row_mm[x] = NO_DEPTH;
        farthest_px = max_float(farthest_px, along_px);
    }
}

void sensor_measure_depth(const struct sensor *sensor, const struct rendering *rendering, uint64_t seed,
                          uint16_t *depth_mm)
{
    const struct camera *camera = &rendering->camera;
    if (camera->width < BLOCK_PX || camera->height < BLOCK_PX) {
        memset(depth_mm, NO_DEPTH, camera_pixels(camera) * sizeof *depth_mm);
        return;
    }
    struct random random = {seed};
    struct block blocks[CAMERA_MAX_SIDE_PX / BLOCK_PX + 1] = {0};
    struct samples *samples = NEW(struct samples, 1);
    for (int y = 0; y < camera->height; y++, depth_mm += camera->width) {
        for (int i = 0; y % BLOCK_PX == 0 && i * BLOCK_PX < camera->width; i++) {
            blocks[i] = draw_block(&random, camera->fx);
            spread_block(&blocks[i], i * BLOCK_PX, samples);
        }
        sample_row(rendering, blocks, y, samples);
        measure_samples(samples, sensor, camera, depth_mm);
        if (sensor->shadow_side != SHADOW_NONE)
            cast_shadows(samples, sensor->shadow_side, camera->width, depth_mm);
    }
    free(samples);
}

void sensor_measure_colour(const struct rendering *rendering, uint64_t seed, uint8_t *rgb)
{
    /* Each row takes its grain from a random place in one strip. */
    enum { PLACES = 4096 };
    int8_t grain[3 * CAMERA_MAX_SIDE_PX + PLACES] = {0};
    const int row_bytes = 3 * rendering->camera.width;
    struct random random = {~seed};
    for (int i = 0; i < row_bytes + PLACES; i++)
        grain[i] = (int8_t)round_int(COLOUR_NOISE_LEVELS * random_normal(&random));

    for (int y = 0; y < rendering->camera.height; y++, rgb += row_bytes) {
        const int8_t *noise = grain + random_below(&random, PLACES);
        const uint8_t *exact = rendering->rgb + y * row_bytes;
        for (int i = 0; i < row_bytes; i++)
            rgb[i] = clamp_int(exact[i] + noise[i], 0, UINT8_MAX);
    }
}
