#include "vision/models/region_samples.h"

#include <string.h>

enum {
    SMALL_CELLS = 100, /* a smaller region gets the most samples, as its every pixel tells */
    WIDE_SAMPLES = 192,
    DITHER_SIDE = 4,
    DITHER_PLACES = DITHER_SIDE * DITHER_SIDE,
    BORDER_PX = 3,
};

/* The order of a Bayer matrix, so that any beginning covers a cell evenly. */
static const uint8_t DITHER[DITHER_PLACES] = {5, 15, 7, 13, 0, 10, 2, 8, 4, 14, 6, 12, 1, 11, 3, 9};

struct pixels {
    int count;
    int16_t x[MOST_REGION_SAMPLES], y[MOST_REGION_SAMPLES];
    int32_t colours[MOST_REGION_SAMPLES];
};

static int32_t read_pixel(const struct rgbd_image *image, int x, int y)
{
    const uint8_t *rgb = image->rgb + 3 * (y * image->camera.width + x);
    return rgb[0] | rgb[1] << 8 | rgb[2] << 16;
}

static void add_cell(const struct surface *surface, int column, int row, int first, int count,
                     struct pixels *pixels)
{
    int step = surface->step_px, left = (column - SURFACE_BORDER) * step, top = (row - SURFACE_BORDER) * step;
    for (int k = 0, i = pixels->count; k < count; k++, i++) {
        unsigned place = DITHER[(unsigned)(first + k) % DITHER_PLACES];
        pixels->x[i] = (int16_t)(left + (int)(place % DITHER_SIDE * step / DITHER_SIDE));
        pixels->y[i] = (int16_t)(top + (int)(place / DITHER_SIDE * step / DITHER_SIDE));
        pixels->colours[i] = surface->image.rgb ? read_pixel(&surface->image, pixels->x[i], pixels->y[i]) : 0;
    }
    pixels->count += count;
}

/* Of the last `count` pixels, keeps those that have not the plane's colour. */
static void keep_deviating(struct vec3 reciprocal, float least, int count, struct pixels *pixels)
{
    int32_t keeps[DITHER_PLACES], colours[DITHER_PLACES] = {0};
    int first = pixels->count -= count;
    memcpy(colours, pixels->colours + first, count * sizeof *colours);
    for (int k = 0; k < round_up(count, DITHER_SIDE); k++)
        keeps[k] = colour_deviation(unpack_rgb(colours[k]), reciprocal) > least;
    for (int k = 0; k < count; k++) {
        pixels->x[pixels->count] = pixels->x[first + k];
        pixels->y[pixels->count] = pixels->y[first + k];
        pixels->colours[pixels->count] = colours[k];
        pixels->count += keeps[k];
    }
}

static void finish(const struct surface *surface, const struct pixels *pixels,
                   struct region_samples *restrict samples)
{
    const struct camera camera = surface->image.camera;
    int16_t left = INT16_MAX, top = INT16_MAX, right = 0, bottom = 0;
    int on_border = 0;
    for (int i = 0; i < pixels->count; i++) {
        int16_t x = pixels->x[i], y = pixels->y[i];
        samples->ray_x[i] = ((float)x - camera.cx) * (1 / camera.fx);
        samples->ray_y[i] = ((float)y - camera.cy) * (1 / camera.fy);
        samples->colours[i] = pixels->colours[i];
        left = x < left ? x : left;
        top = y < top ? y : top;
        right = x > right ? x : right;
        bottom = y > bottom ? y : bottom;
        on_border += (x < BORDER_PX) | (y < BORDER_PX) | (x >= camera.width - BORDER_PX) |
                     (y >= camera.height - BORDER_PX);
    }
    int pad_px = (int)(sqrtf(samples->cells_each) * (float)surface->step_px / 2);
    struct kinectd_box2d *box = &samples->box2d;
    *box = (struct kinectd_box2d){max_int(left - pad_px, 0), max_int(top - pad_px, 0), 0, 0};
    box->width = min_int(right + pad_px + 1, camera.width) - box->x;
    box->height = min_int(bottom + pad_px + 1, camera.height) - box->y;
    samples->count = pixels->count;
    samples->on_border = on_border;
}

void region_sample(const struct scene *scene, struct cell_list list, bool by_colour,
                   struct region_samples *samples)
{
    const uint8_t *cues = scene->foreground.cues;
    int width = scene->surface.grid.width,
        budget = list.has_margin && list.count < SMALL_CELLS ? MOST_REGION_SAMPLES : WIDE_SAMPLES;
    int each = clamp_int(budget / list.count, 1, DITHER_PLACES), taken = min_int(list.count, budget);
    float stride = (float)list.count / (float)taken;
    struct pixels pixels;
    pixels.count = 0;
    for (int i = 0; i < taken; i++) {
        int cell = list.cells[(int)((float)i * stride)], plane = scene->planes.ids[cell], row = cell / width,
            column = cell - row * width;
        bool is_sure =
            !list.has_margin ||
            (cues[cell] &&
             (!by_colour || (cues[cell - 1] && cues[cell + 1] && cues[cell - width] && cues[cell + width])));
        if (!is_sure && (!by_colour || plane == NO_PLANE))
            continue;
        add_cell(&scene->surface, column, row, i * each, each, &pixels);
        if (!is_sure)
            keep_deviating(backdrop_reciprocal(background_at(&scene->background, column, row)),
                           scene->foreground.least_deviation[plane], each, &pixels);
    }
    samples->cells_each = list.cells_each * stride / (float)each;
    finish(&scene->surface, &pixels, samples);
}
