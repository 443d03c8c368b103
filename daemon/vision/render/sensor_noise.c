/* A model of structured light, after Khoshelham and Elberink, "Accuracy and resolution of Kinect depth data"
 * (2012). The Kinect measures the disparity f * b / z of its projected dots in eighths of a pixel, so both
 * noise and steps grow with the square of depth. It matches patches of dots, so errors come in small blocks:
 * each block samples the scene a little off centre, which makes edges ragged. There is no depth where the
 * projector cannot shine, where a surface is seen at a grazing angle, or out of range. */
#include "vision/render/sensor_noise.h"

#include <string.h>

#include "base/frame.h"
#include "base/random.h"

#define BASELINE_M 0.075F
#define DISPARITY_STEPS_AT_1_M (8 * 580 * BASELINE_M)
#define DISPARITY_NOISE_STEPS 0.35F
#define NEAREST_M 0.45F
#define FARTHEST_M 8.0F
#define EDGE_SLOPE 25.0F /* tangent of the angle between the ray and the normal, as are the next two */
#define LEAST_GRAZING_SLOPE 5.0F
#define MOST_GRAZING_SLOPE 10.0F

enum { BLOCK_PX = 3, COLOUR_NOISE_LEVELS = 2 };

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

/* A slope shows on both sides of a pixel, and an edge on one. `at` is not on the image's border. */
static inline bool is_lost(const float *at, int width, const struct block *block)
{
    float left = fabsf(at[-1] - *at), right = fabsf(at[1] - *at);
    float above = fabsf(at[-width] - *at), below = fabsf(at[width] - *at);
    float slope = max_float(min_float(left, right), min_float(above, below));
    float edge = max_float(max_float(left, right), max_float(above, below));
    return slope > block->grazing_step * *at || edge > block->edge_step * *at;
}

/* The projector is to the right. Going left, a point is lit if it falls to the left of all before it. */
static void measure_row(const struct rendering *rendering, const struct block *blocks, int y,
                        uint16_t *row_mm)
{
    const int width = rendering->camera.width, height = rendering->camera.height;
    const float parallax_px = rendering->camera.fx * BASELINE_M;
    float leftmost_px = INFINITY;
    for (int x = width - 1; x >= 0; x--) {
        const struct block *block = &blocks[(unsigned)x / BLOCK_PX];
        const float *at = rendering->depth_m + clamp_int(y + block->shift_y, 1, height - 2) * width +
                          clamp_int(x + block->shift_x, 1, width - 2);
        row_mm[x] = NO_DEPTH;
        if (*at == 0)
            continue;
        float nearness = 1 / *at, projector_px = x - parallax_px * nearness;
        bool lit = projector_px < leftmost_px + 1;
        leftmost_px = min_float(leftmost_px, projector_px);
        if (!lit || *at < NEAREST_M || *at > FARTHEST_M || is_lost(at, width, block))
            continue;
        int steps = round_int(DISPARITY_STEPS_AT_1_M * nearness + block->noise_steps);
        row_mm[x] = round_int(MM_PER_M * DISPARITY_STEPS_AT_1_M / steps);
    }
}

void sensor_measure_depth(const struct rendering *rendering, uint64_t seed, uint16_t *depth_mm)
{
    const struct camera *camera = &rendering->camera;
    if (camera->width < BLOCK_PX || camera->height < BLOCK_PX) {
        memset(depth_mm, NO_DEPTH, camera_pixels(camera) * sizeof *depth_mm);
        return;
    }
    struct random random = {seed};
    struct block blocks[CAMERA_MAX_SIDE_PX / BLOCK_PX + 1] = {0};
    for (int y = 0; y < camera->height; y++) {
        for (int i = 0; y % BLOCK_PX == 0 && i * BLOCK_PX < camera->width; i++)
            blocks[i] = draw_block(&random, camera->fx);
        measure_row(rendering, blocks, y, depth_mm + y * camera->width);
    }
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
