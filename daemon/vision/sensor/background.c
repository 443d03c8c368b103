/* Light changes smoothly over a plane, and whatever lies on it has an edge. So the bare plane is taken to be
 * its widest patches of smooth colour, and is carried under the rest by pull-push interpolation (Gortler et
 * al., "The Lumigraph", 1996): sums are pulled up a pyramid, and each level's gaps are filled from the one
 * above, as value = (sum + k * above) / (weight + k). */
#include "vision/sensor/background.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"

enum {
    BLOCK_CELLS = 4, /* the side of the pyramid's finest blocks */
    MOST_LEVELS = 10,
    EDGE_LEVELS = 14,    /* a step of colour between cells that is an edge, on black */
    EDGE_FRACTION = 24,  /* and the part of the brightness that is added to it */
    WIDE_FRACTION = 4,   /* of the widest smooth patch, for another to count as bare too */
    SMOOTH_FRACTION = 3, /* of a plane; where less of it is smooth it has a pattern, and all of it counts */
};
static const float PRIOR_CELLS = 2; /* k */

struct level {
    int width, height;
    backdrop *values;
    float *weights;
};

static int colour_step(struct cell_colour a, struct cell_colour b)
{
    return max_int(abs(a.red - b.red), max_int(abs(a.green - b.green), abs(a.blue - b.blue)));
}

/* Gives the plane's id to each of its cells that has no edge. */
static void mark_smooth(const struct surface *surface, const struct segments *segments,
                        const struct planes *planes, uint8_t *restrict classes)
{
    int width = surface->grid.width, end = (int)camera_pixels(&surface->grid);
    const struct cell_colour *colours = surface->colours;
    for (int cell = 0; cell < end; cell++)
        classes[cell] = planes->of_segment[segments->ids[cell]];
    for (int cell = 0; cell < end - width; cell++) {
        int step = max_int(colour_step(colours[cell], colours[cell + 1]),
                           colour_step(colours[cell], colours[cell + width]));
        classes[cell] &=
            -(max_int(step, colours[cell].contrast) < EDGE_LEVELS + colours[cell].green / EDGE_FRACTION);
    }
}

static void add_cells(const struct surface *surface, const struct plane *plane, int first, int count,
                      const struct level *level)
{
    int y = first / surface->grid.width, start = first % surface->grid.width,
        row = y / BLOCK_CELLS * level->width;
    for (int x = start, cell = first; x < start + count; x++, cell++) {
        struct cell_colour colour = surface->colours[cell];
        struct vec3 point = vec3_scale(vec3(surface->ray_x[x], surface->ray_y[y], 1), surface->depth_m[cell]);
        level->values[row + x / BLOCK_CELLS] +=
            (backdrop){colour.red, colour.green, colour.blue, plane_height_m(plane, point)};
        level->weights[row + x / BLOCK_CELLS]++;
    }
}

static void add_bare_cells(const struct background *background, const struct surface *surface,
                           const struct segments *segments, const struct planes *planes, int plane,
                           const struct level *level)
{
    const struct components *smooth = &background->components, *whole = &segments->components;
    int widest = 0, bare = 0, all = 0;
    for (const struct run *run = smooth->runs; run < smooth->runs + smooth->run_count; run++)
        if (run->component && background->classes[run->first] == plane)
            widest = max_int(widest, smooth->sizes[run->component]);
    for (const struct run *run = smooth->runs; run < smooth->runs + smooth->run_count; run++) {
        if (run->component && background->classes[run->first] == plane &&
            WIDE_FRACTION * smooth->sizes[run->component] >= widest) {
            add_cells(surface, &planes->list[plane], run->first, run->length, level);
            bare += run->length;
        }
    }
    for (int id = 1; id < segments->count; id++)
        all += planes->of_segment[id] == plane ? segments->list[id].count : 0;
    for (const struct run *run = whole->runs;
         run < whole->runs + whole->run_count && SMOOTH_FRACTION * bare < all; run++)
        if (planes->of_segment[run->component] == plane)
            add_cells(surface, &planes->list[plane], run->first, run->length, level);
}

/* Bilinear, at a place on a grid that is twice as fine. */
static backdrop interpolate(const struct level *level, int x, int y)
{
    const backdrop *near = level->values + y / 2 * level->width;
    const backdrop *far =
        level->values + clamp_int(y / 2 + (y & 1 ? 1 : -1), 0, level->height - 1) * level->width;
    int other = clamp_int(x / 2 + (x & 1 ? 1 : -1), 0, level->width - 1);
    return (9 * near[x / 2] + 3 * (near[other] + far[x / 2]) + far[other]) * (1.0F / 16);
}

/* Turns the sums of the first level into values. The memory after it must be zero. */
static void pull_push(struct level finest)
{
    struct level levels[MOST_LEVELS], *level = levels;
    *level = finest;
    assert(level->values && level->weights);
    for (; level->width * level->height > 1; level++) {
        assert(level + 1 < levels + MOST_LEVELS);
        int size = level->width * level->height;
        level[1] = (struct level){(level->width + 1) / 2, (level->height + 1) / 2, level->values + size,
                                  level->weights + size};
        for (int y = 0, i = 0; y < level->height; y++) {
            for (int x = 0; x < level->width; x++, i++) {
                level[1].values[y / 2 * level[1].width + x / 2] += level->values[i];
                level[1].weights[y / 2 * level[1].width + x / 2] += level->weights[i];
            }
        }
    }
    level->values[0] /= max_float(level->weights[0], 1);
    for (; level > levels; level--)
        for (int y = 0, i = 0; y < level[-1].height; y++)
            for (int x = 0; x < level[-1].width; x++, i++)
                level[-1].values[i] = (level[-1].values[i] + PRIOR_CELLS * interpolate(level, x, y)) /
                                      (level[-1].weights[i] + PRIOR_CELLS);
}

static void estimate_background(struct background *background, const struct surface *surface,
                                const struct segments *segments, const struct planes *planes)
{
    const struct camera *grid = &surface->grid;
    background->width = (grid->width + 1) / 2;
    background->height = (grid->height + 1) / 2;
    struct level level = {.width = (background->width + 1) / 2, .height = (background->height + 1) / 2};
    size_t blocks = 2 * (size_t)level.width * level.height + MOST_LEVELS;
    size_t tiles = (size_t)background->width * background->height;
    level.values = RESIZE(background->pyramid, blocks);
    level.weights = RESIZE(background->weights, blocks);
    memset(RESIZE(background->tiles, tiles), 0, tiles * sizeof(backdrop));
    mark_smooth(surface, segments, planes, RESIZE(background->classes, camera_pixels(grid)));
    components_find(&background->components, background->classes, grid->width, grid->height, FEWEST_CELLS);
    for (int plane = 1; plane < planes->count; plane++) {
        memset(level.values, 0, blocks * sizeof *level.values);
        memset(level.weights, 0, blocks * sizeof *level.weights);
        add_bare_cells(background, surface, segments, planes, plane, &level);
        pull_push(level);
        /* The first plane also stands in where there is none. */
        for (int y = 0; y < background->height; y++)
            for (int x = 0; x < background->width; x++)
                if (plane == 1 || planes->ids[2 * (y * grid->width + x)] == plane)
                    background->tiles[y * background->width + x] = interpolate(&level, x, y);
    }
}

COMPILE_FOR_LEVELS(void, estimate_background,
                   (struct background * background, const struct surface *surface,
                    const struct segments *segments, const struct planes *planes),
                   (background, surface, segments, planes))

void background_estimate(struct background *background, const struct surface *surface,
                         const struct segments *segments, const struct planes *planes)
{
    estimate_background_by_level[surface->level](background, surface, segments, planes);
}

void background_clear(struct background *background)
{
    components_clear(&background->components);
    free(background->tiles);
    free(background->classes);
    free(background->pyramid);
    free(background->weights);
    *background = (struct background){0};
}
