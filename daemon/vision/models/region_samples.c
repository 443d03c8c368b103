/* Cells are taken at an even stride, and pixels within each by ordered dithering. The pixels are read in a
 * loop of their own, as most miss the cache. In cells at the outline, only those that have not the plane's
 * colour are kept. */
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

/* A cell at the outline, and the first of its pixels. */
struct doubtful_cell {
    int column, row, plane, first;
};

struct pixels {
    int count, each; /* in all, and from one cell */
    int16_t x[MOST_REGION_SAMPLES], y[MOST_REGION_SAMPLES];
    int32_t colours[MOST_REGION_SAMPLES + DITHER_SIDE];
    int doubtful_count;
    struct doubtful_cell doubtful[MOST_REGION_SAMPLES];
};

static void add_cell(int step, int column, int row, int first, struct pixels *pixels)
{
    int left = (column - SURFACE_BORDER) * step, top = (row - SURFACE_BORDER) * step;
    for (int k = 0, i = pixels->count; k < pixels->each; k++, i++) {
        unsigned place = DITHER[(unsigned)(first + k) % DITHER_PLACES];
        pixels->x[i] = (int16_t)(left + (int)(place % DITHER_SIDE * step / DITHER_SIDE));
        pixels->y[i] = (int16_t)(top + (int)(place / DITHER_SIDE * step / DITHER_SIDE));
    }
    pixels->count += pixels->each;
}

static void read_colours(const struct rgbd_image *image, struct pixels *restrict pixels)
{
    memset(pixels->colours, 0, (pixels->count + DITHER_SIDE) * sizeof *pixels->colours);
    for (int i = 0, count = image->rgb ? pixels->count : 0; i < count; i++) {
        const uint8_t *rgb = image->rgb + 3 * (pixels->y[i] * image->camera.width + pixels->x[i]);
        pixels->colours[i] = rgb[0] | rgb[1] << 8 | rgb[2] << 16;
    }
}

static void drop_plane_colours(const struct scene *scene, struct pixels *restrict pixels)
{
    int32_t drops[MOST_REGION_SAMPLES + DITHER_SIDE];
    int count = 0, each = pixels->each;
    memset(drops, 0, pixels->count * sizeof *drops);
    for (const struct doubtful_cell *cell = pixels->doubtful;
         cell < pixels->doubtful + pixels->doubtful_count; cell++) {
        struct vec3 reciprocal =
            backdrop_reciprocal(background_at(&scene->background, cell->column, cell->row));
        float least = scene->foreground.least_deviation[cell->plane];
        for (int k = 0; k < round_up(each, DITHER_SIDE); k++)
            drops[cell->first + k] =
                (k < each) &
                (colour_deviation(unpack_rgb(pixels->colours[cell->first + k]), reciprocal) <= least);
    }
    for (int i = 0; i < pixels->count; i++) {
        pixels->x[count] = pixels->x[i];
        pixels->y[count] = pixels->y[i];
        pixels->colours[count] = pixels->colours[i];
        count += !drops[i];
    }
    pixels->count = count;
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

static void sample_cells(const struct scene *scene, struct cell_list list, bool by_colour,
                         struct region_samples *samples)
{
    const uint8_t *cues = scene->foreground.cues;
    int width = scene->surface.grid.width,
        budget = list.has_margin && list.count < SMALL_CELLS ? MOST_REGION_SAMPLES : WIDE_SAMPLES;
    int each = clamp_int(budget / list.count, 1, DITHER_PLACES), taken = min_int(list.count, budget);
    float stride = (float)list.count / (float)taken;
    struct pixels pixels;
    pixels.count = pixels.doubtful_count = 0;
    pixels.each = each;
    for (int i = 0; i < taken; i++) {
        int cell = list.cells[(int)((float)i * stride)], plane = scene->planes.ids[cell], row = cell / width,
            column = cell - row * width;
        bool is_sure =
            !list.has_margin ||
            (cues[cell] &&
             (!by_colour || (cues[cell - 1] && cues[cell + 1] && cues[cell - width] && cues[cell + width])));
        if (!is_sure && (!by_colour || plane == NO_PLANE))
            continue;
        pixels.doubtful[pixels.doubtful_count] = (struct doubtful_cell){column, row, plane, pixels.count};
        pixels.doubtful_count += !is_sure;
        add_cell(scene->surface.step_px, column, row, i * each, &pixels);
    }
    read_colours(&scene->surface.image, &pixels);
    if (pixels.doubtful_count > 0)
        drop_plane_colours(scene, &pixels);
    samples->cells_each = list.cells_each * stride / (float)each;
    finish(&scene->surface, &pixels, samples);
}

COMPILE_FOR_LEVELS(void, sample_cells,
                   (const struct scene *scene, struct cell_list list, bool by_colour,
                    struct region_samples *samples),
                   (scene, list, by_colour, samples))

void region_sample(const struct scene *scene, struct cell_list list, bool by_colour,
                   struct region_samples *samples)
{
    sample_cells_by_level[scene->surface.level](scene, list, by_colour, samples);
}
