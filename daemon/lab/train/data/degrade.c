/* Data augmentation. The amounts were set by eye, to span NYU Depth v2's filled depth and a live Kinect's. */
#include "lab/train/data/degrade.h"

#include <stdlib.h>
#include <string.h>

enum { RIPPLE_KNOTS = 48, MOST_PATCHES = 14, EDGE_SHIFT = 4 /* a step of a 16th of the depth is an edge */ };

#define NOISE_AT_1_M 0.0012F /* grows with the square of depth */
#define RIPPLE_M 0.012F

/* Smooth noise: random values at the knots of a grid, and straight lines between. */
struct ripples {
    float knots_per_px;
    float knots[RIPPLE_KNOTS + 1][RIPPLE_KNOTS + 1];
};

static void draw_ripples(struct ripples *ripples, const struct camera *camera, float knots_across,
                         struct random *random)
{
    ripples->knots_per_px = knots_across / max_int(camera->width, camera->height);
    for (int y = 0; y <= RIPPLE_KNOTS; y++)
        for (int x = 0; x <= RIPPLE_KNOTS; x++)
            ripples->knots[y][x] = random_normal(random);
}

static inline float ripple_at(const struct ripples *ripples, int x, int y)
{
    float across = x * ripples->knots_per_px, down = y * ripples->knots_per_px;
    const float *above = &ripples->knots[(int)down][(int)across],
                *below = &ripples->knots[(int)down + 1][(int)across];
    across -= (int)across;
    down -= (int)down;
    return (1 - down) * (above[0] + across * (above[1] - above[0])) +
           down * (below[0] + across * (below[1] - below[0]));
}

void degrade_rendering(struct rendering *rendering, struct random *random)
{
    const int width = rendering->camera.width, height = rendering->camera.height;
    struct ripples ripples;
    draw_ripples(&ripples, &rendering->camera, random_between(random, 0.3F, 1) * RIPPLE_KNOTS, random);
    float noise = NOISE_AT_1_M * random_between(random, 0.2F, 1.4F),
          ripple_m = RIPPLE_M * square(random_between(random, 0, 1));
    float smeared_share = max_float(0, random_between(random, -0.25F, 0.7F));
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float *depth_m = &rendering->depth_m[y * width + x];
            if (*depth_m == 0)
                continue;
            /* The neighbour is one that is still exact. */
            float beside_m = x + 1 < width && y + 1 < height ? depth_m[(x + y) % 2 ? 1 : width] : 0;
            if (beside_m > 0 && fabsf(beside_m - *depth_m) > *depth_m / (1 << EDGE_SHIFT) &&
                random_chance(random, smeared_share))
                *depth_m += random_between(random, 0, 1) * (beside_m - *depth_m);
            float spread_m = noise * square(*depth_m) + NOISE_AT_1_M;
            *depth_m +=
                spread_m * random_normal(random) + (spread_m / 2 + ripple_m) * ripple_at(&ripples, x, y);
            *depth_m = max_float(*depth_m, RENDER_NEAR_M);
        }
}

void degrade_elastically(struct room *room, struct random *random)
{
    const float most_bend_m = 0.05F;
    struct ripples ripples;
    draw_ripples(&ripples, &room->camera, random_between(random, 4, 14), random);
    float bend_m = random_between(random, 0, most_bend_m),
          noise = NOISE_AT_1_M * random_between(random, 0, 1);
    for (int y = 0, pixel = 0; y < room->camera.height; y++)
        for (int x = 0; x < room->camera.width; x++, pixel++) {
            float depth_m = room->depth_mm[pixel] / MM_PER_M;
            depth_m += bend_m * ripple_at(&ripples, x, y) + noise * square(depth_m) * random_normal(random);
            if (room->depth_mm[pixel] != NO_DEPTH)
                room->depth_mm[pixel] = (uint16_t)clamp_float(depth_m * MM_PER_M, 1, UINT16_MAX);
        }
}

static void blank(struct room *room, int left, int right, int y)
{
    left = max_int(left, 0);
    right = min_int(right, room->camera.width);
    if (y >= 0 && y < room->camera.height && left < right)
        memset(&room->depth_mm[y * room->camera.width + left], NO_DEPTH,
               (right - left) * sizeof *room->depth_mm);
}

static void cut_edges(struct room *room, struct random *random)
{
    const int width = room->camera.width;
    float lost_share = random_between(random, 0.1F, 1);
    int widest = 1 + (int)random_below(random, 3);
    for (int y = 0; y + 1 < room->camera.height; y++) {
        uint16_t row_mm[CELLS_MOST_PIXELS / 2];
        memcpy(row_mm, &room->depth_mm[y * width], width * sizeof *row_mm);
        for (int x = 0; x + 1 < width; x++) {
            int here_mm = row_mm[x], below_mm = room->depth_mm[(y + 1) * width + x],
                least_mm = here_mm >> EDGE_SHIFT;
            if (here_mm == NO_DEPTH)
                continue;
            if (abs(row_mm[x + 1] - here_mm) > least_mm && random_chance(random, lost_share)) {
                int left = x + 1 - (int)random_below(random, widest + 1);
                blank(room, left, left + widest, y);
            } else if (abs(below_mm - here_mm) > 2 * least_mm && random_chance(random, lost_share)) {
                blank(room, x, x + 1, y);
            }
        }
    }
}

void degrade_with_holes(struct room *room, struct random *random)
{
    const float least_radius_px = 2, most_radius_px = 14;
    cut_edges(room, random);
    for (int left = (int)random_below(random, MOST_PATCHES); left > 0; left--) {
        int x = (int)random_below(random, room->camera.width),
            y = (int)random_below(random, room->camera.height);
        float across_px = random_between(random, least_radius_px, most_radius_px);
        float down_px = random_between(random, least_radius_px, most_radius_px);
        for (int row = -(int)down_px; row <= (int)down_px; row++) {
            int half = round_int(across_px * sqrtf(1 - square(row / down_px)));
            blank(room, x - half, x + half, y + row);
        }
    }
}

void degrade_by_cropping(struct room *room, struct random *random)
{
    const int width = room->camera.width, height = room->camera.height;
    int side = round_int(width * random_within(random, 0.35F));
    int bottom = round_int(height * random_between(random, 0.72F, 1.15F));
    for (int y = 0; y < height; y++)
        if (y >= bottom)
            blank(room, 0, width, y);
        else
            blank(room, side > 0 ? 0 : width + side, side > 0 ? side : width, y);
}
