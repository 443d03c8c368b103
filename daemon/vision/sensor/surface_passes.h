/* The passes that make a surface: the three modalities of Karpathy, "Scaling for Multimodal 3D Object
 * Detection", section 3.1, with the spreading of section 3.2.
 *
 * Gradient orientation and hue are one bit of eight. Depth orientation stays a whole normal, because
 * templates take it relative to the surface that they lie on. Each pass is a branch-free loop along a row,
 * which the compiler turns into vectors at each level; the reference is the same text, left scalar. */
#pragma once

#include "vision/sensor/segments.h"

/* No pass writes a map that it reads at another cell. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
#define EACH_COLUMN(surface)                                                                                 \
    INDEPENDENT for (int x = SURFACE_BORDER, end = (surface)->grid.width - SURFACE_BORDER; x < end; x++)

static const float CREASE_BEND = 0.13F;       /* how far normals two cells apart lean towards each other */
static const float CREASE_BEND_PER_M = 0.07F; /* more, as noise grows with depth */
static const float LEAST_GRADIENT = 36;       /* Sobel, of shade */
static const float LEAST_CHROMA = 10;

/* The depth of a cell: the mean of four of its pixels, or one of them if they straddle a step. */
static inline void reduce_depth(const struct surface *surface, int y, struct search_options range, int step)
{
    int width_px = surface->image.camera.width, first = (step - 1) / 4, second = step - 1 - first;
    const uint16_t *top = surface->image.filled_mm + (size_t)((y - SURFACE_BORDER) * step + first) * width_px;
    const uint16_t *bottom = top + (second - first) * width_px;
    float *depth_m = surface->depth_m + y * surface->grid.width;
    EACH_COLUMN (surface) {
        int at = (x - SURFACE_BORDER) * step;
        int a = top[at + first], b = top[at + second], c = bottom[at + first], d = bottom[at + second];
        int low = min_int(min_int(a, b), min_int(c, d)), high = max_int(max_int(a, b), max_int(c, d));
        int sum = (float)(high - low) < STEP_PER_M * (float)low ? a + b + c + d : 4 * d;
        float mean_m = (float)sum * (0.25F / MM_PER_M);
        depth_m[x] = ((mean_m >= range.near_m) & (mean_m <= range.far_m)) ? mean_m : 0;
    }
}

static inline void find_holes(const struct surface *surface, int y, int step)
{
    int width_px = surface->image.camera.width, first = (step - 1) / 4, second = step - 1 - first;
    const uint16_t *top =
        surface->image.measured_mm + (size_t)((y - SURFACE_BORDER) * step + first) * width_px;
    const uint16_t *bottom = top + (second - first) * width_px;
    uint8_t *holes = surface->holes + y * surface->grid.width;
    EACH_COLUMN (surface) {
        int at = (x - SURFACE_BORDER) * step;
        holes[x] = (top[at + first] == NO_DEPTH) + (top[at + second] == NO_DEPTH) +
                       (bottom[at + first] == NO_DEPTH) + (bottom[at + second] == NO_DEPTH) >
                   1;
    }
}

static inline uint32_t load_pixel(const uint8_t *rgb)
{
    uint32_t bytes;
    __builtin_memcpy(&bytes, rgb, sizeof bytes);
    return bytes;
}

static inline uint32_t average_pixels(uint32_t a, uint32_t b)
{
    return (a | b) - ((a ^ b) >> 1 & 0x7f7f7f7f);
}

static inline int green_of(uint32_t pixel)
{
    return (int)(pixel >> 8 & UINT8_MAX);
}

static inline void reduce_colour(const struct surface *surface, int y, int step)
{
    /* Evenly spaced from cell to cell, so that no line of half a cell is missed. */
    int row_bytes = 3 * surface->image.camera.width, first = step / 4, second = first + step / 2;
    const uint8_t *top = surface->image.rgb + (size_t)((y - SURFACE_BORDER) * step + first) * row_bytes;
    const uint8_t *bottom = top + (second - first) * row_bytes;
    struct cell_colour *colours = surface->colours + y * surface->grid.width;
    EACH_COLUMN (surface) {
        /* The right pixel is loaded with the byte before it, so that both loads stay within the cell. */
        int left = 3 * ((x - SURFACE_BORDER) * step + first),
            right = left + 3 * (second - first) - (step > 1);
        int shift = step > 1 ? 8 : 0;
        uint32_t a = load_pixel(top + left), b = load_pixel(bottom + left),
                 c = load_pixel(top + right) >> shift, d = load_pixel(bottom + right) >> shift;
        int high = max_int(max_int(green_of(a), green_of(b)), max_int(green_of(c), green_of(d)));
        int low = min_int(min_int(green_of(a), green_of(b)), min_int(green_of(c), green_of(d)));
        uint32_t bits = (average_pixels(average_pixels(a, b), average_pixels(c, d)) & 0xffffff) |
                        (uint32_t)(high - low) << 24;
        __builtin_memcpy(&colours[x], &bits, sizeof bits);
    }
}

/* One bit, for the eighth of a turn that holds the direction. */
static inline int octant_bit(float x, float y)
{
    bool below = y < 0;
    x = below ? -x : x;
    y = fabsf(y);
    int bit = x > y ? 1 : x > 0 ? 2 : -x < y ? 4 : 8;
    return below ? bit << 4 : bit;
}

static inline void find_tints(const struct surface *surface, int y)
{
    struct tint *tints = surface->tints + y * surface->grid.width;
    const struct cell_colour *colours = surface->colours + y * surface->grid.width;
    uint8_t *hues = surface->hues + y * surface->grid.width;
    EACH_COLUMN (surface) {
        struct vec3 tint = opponent_colour(unpack_rgb((int32_t)load_pixel(&colours[x].red)));
        float red_green = tint.y, yellow_blue = tint.z;
        tint_set_bits(&tints[x], (int)tint.x | (int)(red_green + (TINT_GREY + 0.5F)) << 8 |
                                     (int)(yellow_blue + (TINT_GREY + 0.5F)) << 16);
        int bit = octant_bit(red_green, yellow_blue);
        hues[x] = square(red_green) + square(yellow_blue) > square(LEAST_CHROMA) ? bit : 0;
    }
}

/* Doubling the angle makes opposite gradients one orientation. */
static inline void find_gradients(const struct surface *surface, int y)
{
    int width = surface->grid.width;
    const struct tint *row = surface->tints + y * width, *above = row - width, *below = row + width;
    uint8_t *gradients = surface->gradients + y * width;
    EACH_COLUMN (surface) {
        int falling = below[x + 1].shade - above[x - 1].shade,
            rising = above[x + 1].shade - below[x - 1].shade;
        float dx = (float)(falling + rising + 2 * (row[x + 1].shade - row[x - 1].shade));
        float dy = (float)(falling - rising + 2 * (below[x].shade - above[x].shade));
        int bit = octant_bit(dx * dx - dy * dy, 2 * dx * dy);
        gradients[x] = dx * dx + dy * dy > square(LEAST_GRADIENT) ? bit : 0;
    }
}

static inline void spread(const struct surface *surface, int y, const uint8_t *bits, uint8_t *spread_bits)
{
    int width = surface->grid.width;
    const uint8_t *row = bits + y * width;
    uint8_t *out = spread_bits + y * width;
    EACH_COLUMN (surface)
        out[x] = row[x - width] | row[x - 1] | row[x] | row[x + 1] | row[x + width];
}

/* How far two opposite neighbours lie, together, from the line through the middle; 0 across a step. */
static inline float bulge_m(float middle_m, float before_m, float after_m)
{
    return (on_one_surface(middle_m, before_m) & on_one_surface(middle_m, after_m))
               ? before_m + after_m - 2 * middle_m
               : 0;
}

static inline void smooth_depth(const struct surface *surface, int y)
{
    int width = surface->grid.width;
    const float *row = surface->depth_m + y * width, *above = row - width, *below = row + width;
    float *smooth_m = surface->smooth_m + y * width;
    EACH_COLUMN (surface) {
        float sides = bulge_m(row[x], row[x - 1], row[x + 1]) + bulge_m(row[x], above[x], below[x]);
        float corners =
            bulge_m(row[x], above[x - 1], below[x + 1]) + bulge_m(row[x], above[x + 1], below[x - 1]);
        smooth_m[x] = row[x] + sides / 8 + corners / 16;
    }
}

/* Depth's change for each cell, from the neighbours that are not across a step. */
static inline float slope_m(float middle_m, float before_m, float after_m)
{
    bool has_before = on_one_surface(middle_m, before_m), has_after = on_one_surface(middle_m, after_m);
    float change_m = (has_after ? after_m : middle_m) - (has_before ? before_m : middle_m);
    return (has_before & has_after) ? change_m / 2 : change_m;
}

static inline void find_normals(const struct surface *surface, int y)
{
    int width = surface->grid.width;
    const float *row = surface->smooth_m + y * width, *ray_x = surface->ray_x;
    float *out_x = surface->normal_x + y * width, *out_y = surface->normal_y + y * width,
          *out_z = surface->normal_z + y * width;
    float fx = surface->grid.fx, fy = surface->grid.fy, ray_y = surface->ray_y[y];
    EACH_COLUMN (surface) {
        float normal_x = fx * slope_m(row[x], row[x - 1], row[x + 1]);
        float normal_y = fy * slope_m(row[x], row[x - width], row[x + width]);
        float normal_z = -(row[x] + normal_x * ray_x[x] + normal_y * ray_y);
        float scale = 1 / sqrtf(square(normal_x) + square(normal_y) + square(normal_z) + 0x1p-40F);
        out_x[x] = normal_x * scale;
        out_y[x] = normal_y * scale;
        out_z[x] = normal_z * scale;
    }
}

/* Whether the surface folds inwards between the cells at `offset` to either side. */
static inline bool is_concave(const struct surface *surface, int cell, int offset, struct vec3 ray_before,
                              struct vec3 ray_after)
{
    int before = cell - offset, after = cell + offset;
    float middle_m = surface->smooth_m[cell], before_m = surface->smooth_m[before],
          after_m = surface->smooth_m[after];
    struct vec3 chord = vec3_sub(vec3_scale(ray_after, after_m), vec3_scale(ray_before, before_m));
    float bend = vec3_dot(vec3_sub(surface_normal(surface, before), surface_normal(surface, after)), chord);
    float limit = CREASE_BEND + CREASE_BEND_PER_M * middle_m;
    return on_one_surface(middle_m, before_m) & on_one_surface(middle_m, after_m) & (bend > 0) &
           (bend * bend > limit * limit * vec3_dot(chord, chord));
}

/* A cell just behind a step is closed too: it may belong to either side's blur. */
static inline bool is_behind_step(float middle_m, float other_m)
{
    return (other_m > 0) & (other_m < middle_m) & !on_one_surface(middle_m, other_m);
}

static inline void find_creases(const struct surface *surface, int y)
{
    const struct surface maps = *surface; /* a copy, which the byte stores below cannot alias */
    int width = maps.grid.width;
    const float *row = maps.smooth_m + y * width, *ray_x = maps.ray_x;
    float ray_above = maps.ray_y[y - 1], ray_y = maps.ray_y[y], ray_below = maps.ray_y[y + 1];
    EACH_COLUMN (surface) {
        int cell = y * width + x;
        bool concave =
            is_concave(&maps, cell, 1, vec3(ray_x[x - 1], ray_y, 1), vec3(ray_x[x + 1], ray_y, 1)) |
            is_concave(&maps, cell, width, vec3(ray_x[x], ray_above, 1), vec3(ray_x[x], ray_below, 1));
        bool behind = is_behind_step(row[x], row[x - 1]) | is_behind_step(row[x], row[x + 1]) |
                      is_behind_step(row[x], row[x - width]) | is_behind_step(row[x], row[x + width]);
        maps.open[cell] = (row[x] > 0) & !concave & !behind;
    }
}

static inline void compute_maps(struct surface *surface, struct search_options range)
{
    enum { KINECT_STEP_PX = 4 }; /* a constant stride lets the compiler use vectors */
    int end = surface->grid.height - SURFACE_BORDER;
    for (int y = SURFACE_BORDER; y < end; y++) {
        if (surface->step_px == KINECT_STEP_PX) {
            reduce_depth(surface, y, range, KINECT_STEP_PX);
            find_holes(surface, y, KINECT_STEP_PX);
        } else {
            reduce_depth(surface, y, range, surface->step_px);
            find_holes(surface, y, surface->step_px);
        }
    }
    for (int y = SURFACE_BORDER; y < end; y++)
        smooth_depth(surface, y);
    for (int y = SURFACE_BORDER; y < end; y++)
        find_normals(surface, y);
    for (int y = SURFACE_BORDER; y < end; y++)
        find_creases(surface, y);
    if (!surface->image.rgb)
        return;
    for (int y = SURFACE_BORDER; y < end; y++) {
        if (surface->step_px == KINECT_STEP_PX)
            reduce_colour(surface, y, KINECT_STEP_PX);
        else
            reduce_colour(surface, y, surface->step_px);
        find_tints(surface, y);
    }
    for (int y = SURFACE_BORDER; y < end; y++)
        find_gradients(surface, y);
    for (int y = SURFACE_BORDER; y < end; y++) {
        spread(surface, y, surface->gradients, surface->spread_gradients);
        spread(surface, y, surface->hues, surface->spread_hues);
    }
}
