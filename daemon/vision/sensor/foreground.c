/* Background subtraction against the planes, then binary morphology: blobs are the 8-connected components of
 * the foreground, and pieces are those of the eroded foreground, grown back, and of what is then left. */
#include "vision/sensor/foreground.h"

#include <string.h>

#include "base/memory.h"
#include "vision/sensor/marks.h"

static const float RAISED_NOISES = 3.5F;
static const float CONTRAST_WEIGHT =
    1.2F; /* a line that is thinner than a cell hardly moves the cell's mean */
static const float GRAIN_DEVIATIONS = 3.2F; /* in the plane's median deviation */
static const float CUT_STEP_M = 0.03F;      /* at a metre */
enum {
    DEVIATION_STEPS = 32,
    GROWTH_ROUNDS = 3,
    MEDIAN_STRIDE = 7,
    RIM_CELLS = 2,
    LEAST_BLOB_CELLS = 6,
    LEAST_PIECE_CELLS = 8,
    BLIND_FRACTION = 12 /* of the width */
};

/* One row of the background, a value for each cell. */
struct background_row {
    float red[MOST_GRID_SIDE], green[MOST_GRID_SIDE], blue[MOST_GRID_SIDE]; /* reciprocals */
    float height_m[MOST_GRID_SIDE];
};

static void expand_row(const struct background *background, int y, struct background_row *row)
{
    for (int x = 0; x < 2 * background->width; x += 2) {
        backdrop behind = background_at(background, x, y);
        struct vec3 reciprocal = backdrop_reciprocal(behind);
        row->red[x] = row->red[x + 1] = reciprocal.x;
        row->green[x] = row->green[x + 1] = reciprocal.y;
        row->blue[x] = row->blue[x + 1] = reciprocal.z;
        row->height_m[x] = row->height_m[x + 1] = behind[BACKDROP_HEIGHT];
    }
}

/* In DEVIATION_STEPS to the unit. */
static void find_deviations(const struct cell_colour *colours, const struct background_row *row, int width,
                            uint8_t *restrict deviations)
{
    for (int x = 0; x < width; x++) {
        int32_t bits;
        memcpy(&bits, &colours[x], sizeof bits);
        float deviation = colour_deviation(unpack_rgb(bits), vec3(row->red[x], row->green[x], row->blue[x])) +
                          CONTRAST_WEIGHT * (float)(bits >> 24 & UINT8_MAX) * row->green[x];
        deviations[x] = (uint8_t)(int)min_float(deviation * DEVIATION_STEPS, UINT8_MAX);
    }
}

static void find_heights(const struct surface *surface, const struct planes *planes,
                         const struct background_row *row, int y, float *restrict heights_m)
{
    int width = surface->grid.width;
    const uint8_t *ids = planes->ids + y * width;
    const float *depth_m = surface->depth_m + y * width, *ray_x = surface->ray_x;
    memset(heights_m, 0, width * sizeof *heights_m);
    for (int id = 1; id < planes->count; id++) {
        const struct plane plane = planes->list[id];
        float row_slope = plane.normal.y * surface->ray_y[y] + plane.normal.z;
        for (int x = 0; x < width; x++)
            heights_m[x] +=
                ((plane.normal.x * ray_x[x] + row_slope) * depth_m[x] + plane.offset_m - row->height_m[x]) *
                (float)((ids[x] == id) & (depth_m[x] > 0));
    }
}

static void subtract_background(struct foreground *foreground, const struct surface *surface,
                                const struct planes *planes, const struct background *background,
                                uint8_t *deviations)
{
    struct background_row row = {0};
    for (int y = 0, width = surface->grid.width; y < surface->grid.height; y++) {
        if (y % 2 == 0)
            expand_row(background, y, &row);
        find_deviations(surface->colours + y * width, &row, width, deviations + y * width);
        find_heights(surface, planes, &row, y, foreground->heights_m + y * width);
    }
}

static void measure_grain(struct foreground *foreground, const struct segments *segments,
                          const struct planes *planes, const uint8_t *deviations, int end)
{
    int counts[MOST_PLANES + 1][UINT8_MAX + 1] = {0}, totals[MOST_PLANES + 1] = {0};
    for (int cell = 0; cell < end; cell += MEDIAN_STRIDE) {
        int plane = planes->of_segment[segments->ids[cell]];
        counts[plane][deviations[cell]]++;
        totals[plane]++;
    }
    for (int plane = 0; plane < planes->count; plane++) {
        int median = 0;
        for (int below = counts[plane][0]; 2 * below < totals[plane]; below += counts[plane][median])
            median++;
        foreground->least_deviation[plane] = max_float(GRAIN_DEVIATIONS * (float)median / DEVIATION_STEPS, 1);
    }
}

static void erode(const uint8_t *restrict from, int width, int end, uint8_t *restrict to)
{
    memset(to, 0, end);
    for (int cell = width; cell < end - width; cell++)
        to[cell] = (from[cell] != 0) & (from[cell - 1] != 0) & (from[cell + 1] != 0) &
                   (from[cell - width] != 0) & (from[cell + width] != 0);
}

/* The border stays empty. */
static void dilate(const uint8_t *restrict from, const struct camera *grid, uint8_t *restrict to)
{
    int width = grid->width;
    memset(to, 0, camera_pixels(grid));
    for (int y = SURFACE_BORDER; y < grid->height - SURFACE_BORDER; y++)
        for (int cell = y * width + SURFACE_BORDER; cell < (y + 1) * width - SURFACE_BORDER; cell++)
            to[cell] =
                (from[cell] | from[cell - 1] | from[cell + 1] | from[cell - width] | from[cell + width]) != 0;
}

/* Clears the holes that run in from a side of the image, where the sensor is blind. */
static void clear_blind_strips(const struct camera *grid, uint8_t *holes)
{
    int width = grid->width, height = grid->height, most = width / BLIND_FRACTION;
    for (int y = SURFACE_BORDER; y < height - SURFACE_BORDER; y++)
        for (int side = 0, step = 1; side < 2; side++, step = -1)
            for (int i = 0, cell = y * width + (side ? width - 1 - SURFACE_BORDER : SURFACE_BORDER);
                 i < most && holes[cell]; i++, cell += step)
                holes[cell] = 0;
    for (int i = 0; i < min_int(most / 2, height / 2) * width; i++)
        holes[i] = holes[height * width - 1 - i] = 0;
}

/* Glare and the projector's shadow leave holes too, but narrow ones, which an opening removes. In the blind
 * strips nothing is known of the plane, so colour says nothing there. */
static void open_holes(const struct surface *surface, uint8_t *restrict deviations, uint8_t *restrict wide,
                       uint8_t *scratch)
{
    int end = (int)camera_pixels(&surface->grid);
    clear_blind_strips(&surface->grid, memcpy(wide, surface->holes, end));
    for (int cell = 0; cell < end; cell++)
        deviations[cell] &= -(wide[cell] == surface->holes[cell]);
    erode(wide, surface->grid.width, end, scratch);
    erode(scratch, surface->grid.width, end, wide);
    dilate(wide, &surface->grid, scratch);
    dilate(scratch, &surface->grid, wide);
}

/* Colour and depth do not agree to a cell on where a plane ends, so the colour of its rim says nothing. */
static void forget_rims(const struct planes *planes, int width, int end, uint8_t *restrict deviations)
{
    const uint8_t *ids = planes->ids;
    for (int cell = RIM_CELLS * width; cell < end - RIM_CELLS * width; cell++)
        deviations[cell] &=
            -((ids[cell - RIM_CELLS] == ids[cell]) & (ids[cell + RIM_CELLS] == ids[cell]) &
              (ids[cell - RIM_CELLS * width] == ids[cell]) & (ids[cell + RIM_CELLS * width] == ids[cell]));
}

static void find_cues(const struct foreground *foreground, const struct surface *surface,
                      const struct planes *planes, uint8_t *restrict deviations, const uint8_t *wide_holes,
                      uint8_t *restrict cues)
{
    const struct sensor sensor = surface->image.sensor;
    const uint8_t *ids = planes->ids, *holes = surface->holes;
    const float *depth_m = surface->depth_m, *heights_m = foreground->heights_m;
    int end = (int)camera_pixels(&surface->grid);
    for (int id = 1; id < planes->count; id++) {
        uint8_t least = (uint8_t)min_float(DEVIATION_STEPS * foreground->least_deviation[id], UINT8_MAX),
                plane = id;
        for (int cell = 0; cell < end; cell++)
            deviations[cell] &= -((ids[cell] != plane) | (deviations[cell] > least));
    }
    for (int cell = 0; cell < end; cell++) {
        float rise_m = RAISED_NOISES * sensor_noise_m(&sensor, depth_m[cell]);
        int found = CUE_RAISED * (heights_m[cell] > rise_m) | CUE_HOLE * wide_holes[cell] |
                    CUE_COLOUR * (deviations[cell] > 0);
        int is_near = holes[cell] | ((depth_m[cell] > 0) & (heights_m[cell] > -rise_m));
        cues[cell] = found & -((ids[cell] != NO_PLANE) & is_near);
    }
}

static inline int is_step(const uint8_t *cues, const float *depth_m, int cell, int other)
{
    return cues[cell] & cues[other] & CUE_RAISED &
           -(fabsf(depth_m[cell] - depth_m[other]) > CUT_STEP_M * depth_m[cell]);
}

/* The piece of the first neighbour that is in the cell's blob and not across a step. */
static int piece_beside(const struct foreground *foreground, const struct surface *surface, int cell)
{
    const int32_t *blob_ids = foreground->blobs.ids, *ids = foreground->pieces.ids;
    const int others[] = {cell - 1, cell + 1, cell - surface->grid.width, cell + surface->grid.width};
    int piece = NO_SEGMENT;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        piece |= ids[others[i]] & -((piece == NO_SEGMENT) & (blob_ids[others[i]] == blob_ids[cell]) &
                                    !is_step(foreground->cues, surface->depth_m, cell, others[i]));
    return piece;
}

/* Gives the waiting cells to the pieces beside them, a ring at a time, and leaves the rest in `classes`. */
static void grow_pieces(struct foreground *foreground, const struct surface *surface)
{
    struct segments *pieces = &foreground->pieces;
    int32_t *waiting = pieces->scratch, *chosen = pieces->cells;
    const int32_t *blob_ids = foreground->blobs.ids, *ids = pieces->ids;
    uint8_t *restrict marks = pieces->marks;
    int end = (int)camera_pixels(&surface->grid);
    for (int cell = 0; cell < end; cell++)
        marks[cell] = (blob_ids[cell] != NO_SEGMENT) & (ids[cell] == NO_SEGMENT);
    int count = list_marked(marks, end, waiting);
    for (int round = 0; round < GROWTH_ROUNDS; round++) {
        for (int i = 0; i < count; i++)
            chosen[i] = piece_beside(foreground, surface, waiting[i]);
        count = segments_settle(pieces, count);
    }
    memset(pieces->classes, 0, end);
    for (int i = 0; i < count; i++)
        pieces->classes[waiting[i]] = 1 + blob_ids[waiting[i]] % UINT8_MAX;
}

static void add_components(struct segments *segments, const struct camera *grid, int least_cells)
{
    components_find(&segments->components, segments->classes, grid->width, grid->height, least_cells);
    segments_add_components(segments);
}

static void find_blobs(struct foreground *foreground, const struct camera *grid)
{
    struct segments *blobs = &foreground->blobs;
    const uint8_t *cues = foreground->cues;
    uint8_t *restrict classes = blobs->classes;
    int width = grid->width, end = (int)camera_pixels(grid);
    memset(classes, 0, end);
    /* The corner between two cells that touch diagonally joins them. */
    for (int cell = width; cell < end - width; cell++)
        classes[cell] =
            (cues[cell] != 0) | ((cues[cell + width] != 0) & ((cues[cell - 1] | cues[cell + 1]) != 0));
    add_components(blobs, grid, LEAST_BLOB_CELLS);
    int32_t *restrict ids = blobs->ids;
    const int32_t *core = memcpy(blobs->scratch, ids, end * sizeof *ids);
    for (int y = SURFACE_BORDER; y < grid->height - SURFACE_BORDER; y++) {
        for (int cell = y * width + SURFACE_BORDER; cell < (y + 1) * width - SURFACE_BORDER; cell++) {
            int beside = max_int(max_int(core[cell - 1], core[cell + 1]),
                                 max_int(core[cell - width], core[cell + width]));
            ids[cell] = core[cell] | (beside & -(core[cell] == NO_SEGMENT));
        }
    }
    segments_list_cells(blobs, end);
}

static void find_pieces(struct foreground *foreground, const struct surface *surface)
{
    struct segments *pieces = &foreground->pieces;
    int width = surface->grid.width, end = (int)camera_pixels(&surface->grid);
    const uint8_t *cues = foreground->cues;
    const float *depth_m = surface->depth_m;
    uint8_t *restrict classes = pieces->classes;
    erode(cues, width, end, classes);
    for (int cell = width; cell < end - width; cell++)
        classes[cell] &=
            (is_step(cues, depth_m, cell, cell + 1) | is_step(cues, depth_m, cell, cell + width) |
             is_step(cues, depth_m, cell, cell - 1) | is_step(cues, depth_m, cell, cell - width)) -
            1;
    add_components(pieces, &surface->grid, LEAST_PIECE_CELLS);
    grow_pieces(foreground, surface);
    add_components(pieces, &surface->grid, LEAST_PIECE_CELLS);
    segments_list_cells(pieces, end);
}

static void find_foreground(struct foreground *foreground, const struct surface *surface,
                            const struct segments *segments, const struct planes *planes,
                            const struct background *background)
{
    size_t cells = camera_pixels(&surface->grid);
    segments_reset(&foreground->blobs, cells);
    segments_reset(&foreground->pieces, cells);
    RESIZE(foreground->cues, cells);
    RESIZE(foreground->heights_m, cells);
    uint8_t *deviations = foreground->blobs.classes, *wide_holes = foreground->pieces.classes;

    subtract_background(foreground, surface, planes, background, deviations);
    measure_grain(foreground, segments, planes, deviations, (int)cells);
    open_holes(surface, deviations, wide_holes, foreground->cues);
    forget_rims(planes, surface->grid.width, (int)cells, deviations);
    find_cues(foreground, surface, planes, deviations, wide_holes, foreground->cues);

    find_blobs(foreground, &surface->grid);
    find_pieces(foreground, surface);
}

COMPILE_FOR_LEVELS(void, find_foreground,
                   (struct foreground * foreground, const struct surface *surface,
                    const struct segments *segments, const struct planes *planes,
                    const struct background *background),
                   (foreground, surface, segments, planes, background))

void foreground_find(struct foreground *foreground, const struct surface *surface,
                     const struct segments *segments, const struct planes *planes,
                     const struct background *background)
{
    find_foreground_by_level[surface->level](foreground, surface, segments, planes, background);
}

void foreground_clear(struct foreground *foreground)
{
    segments_clear(&foreground->blobs);
    segments_clear(&foreground->pieces);
    free(foreground->cues);
    free(foreground->heights_m);
    *foreground = (struct foreground){0};
}
