#include "vision/furniture/windows.h"

#include <string.h>

#include "base/memory.h"

enum { LIFT_CELLS = 2, PEAK_REACH = 1 };

#define MOST_OVERLAP 0.35F
#define OWN_MARGIN_M 0.1F /* an occluder this near to the box is the instance itself */
#define MOST_OCCLUDED_SHARE 0.5F
#define RESCORING_GAIN 0.2F /* what a second look may add to a score */

struct window_search *window_search_create(enum cpu_level level)
{
    struct window_search *window_search = NEW(struct window_search, 1);
    window_search->kernels = products_kernels_for(level);
    window_search->parts = SEARCH_WHOLE;
    return window_search;
}

void window_search_destroy(struct window_search *window_search)
{
    if (window_search)
        volume_clear(&window_search->volume);
    free(window_search);
}

struct upright_box window_box(const struct volume *volume, const struct window *window)
{
    struct upright_box box = window->exemplar->shape.box;
    struct vec3 first = cell_centre(volume->left + window->x, volume->back + window->y, 0);
    box.x += first.x;
    box.y += first.y;
    box.bottom += window->lift * CELL_M;
    box.top += window->lift * CELL_M;
    return box;
}

/* What the integral image gives in constant time, counted cell by cell. */
static int count_directly(const struct volume *volume, const struct window *window)
{
    const struct exemplar_shape *shape = &window->exemplar->shape;
    int count = 0;
    for (int y = window->y; y < window->y + shape->length; y++)
        for (int x = window->x; x < window->x + shape->width; x++)
            for (int z = FIRST_LAYER_ABOVE_FLOOR; z < shape->height; z++)
                count +=
                    volume->bytes[volume_index(volume, x, y, z)].channels[STATE_OCCUPIED] != CHANNEL_ZERO;
    return count;
}

/* The first place from `least` on that lies on the stride's grid, which is fixed in the room. */
static int on_stride(int least, int origin, int stride)
{
    return round_up(least + origin + VOLUME_MARGIN, stride) - origin - VOLUME_MARGIN;
}

static int list_windows(struct window_search *window_search, const struct exemplar *exemplar)
{
    const struct volume *volume = &window_search->volume;
    const struct exemplar_shape shape = exemplar->shape;
    int left = 0, right = volume->width - shape.width, back = 0, front = volume->length - shape.length,
        count = 0;
    if (window_search->parts & SEARCH_LOCAL) {
        left = max_int(left, shape.left - volume->left);
        right = min_int(right, shape.right - volume->left);
        back = max_int(back, shape.back - volume->back);
        front = min_int(front, shape.front - volume->back);
    }
    int least_cells = window_search->parts & SEARCH_JUMPING ? shape.least_cells : 0;
    left = on_stride(left, volume->left, shape.stride);
    for (int y = on_stride(back, volume->back, shape.stride); y <= front; y += shape.stride)
        for (int x = left; x <= right; x += shape.stride) {
            window_search->passed[count] = (struct window){exemplar, x, y, 0, 0};
            count += volume_count(volume, x, y, shape.width, shape.length, FIRST_LAYER_ABOVE_FLOOR,
                                  shape.height) >= least_cells;
        }
    return count;
}

static float score_of(const struct exemplar *exemplar, int32_t sum)
{
    return (float)sum * exemplar->shape.scale + exemplar->shape.bias;
}

int window_search_scan(struct window_search *window_search, const struct exemplar *exemplar,
                       float least_score)
{
    const struct volume *volume = &window_search->volume;
    int count = list_windows(window_search, exemplar), kept = 0;
    int32_t offsets[EXEMPLAR_MOST_BLOCKS];
    for (int i = 0; count > 0 && i < exemplar->shape.block_count; i++) {
        struct block block = exemplar->blocks[i];
        offsets[i] = volume_index(volume, block.x, block.y, block.level * BLOCK_CELLS) * CELL_BYTES;
    }
    window_search->scored_count += count;
    for (int first = 0; first < count; first += PRODUCT_WINDOWS) {
        const uint8_t *starts[PRODUCT_WINDOWS];
        int32_t sums[PRODUCT_WINDOWS];
        for (int i = 0; i < PRODUCT_WINDOWS; i++) {
            const struct window *window = &window_search->passed[min_int(first + i, count - 1)];
            starts[i] = (const uint8_t *)&volume->bytes[volume_index(volume, window->x, window->y, 0)];
        }
        window_search->kernels->score_windows(starts, offsets, exemplar->weights, exemplar->shape.block_count,
                                              sums);
        for (int i = 0; i < min_int(PRODUCT_WINDOWS, count - first); i++) {
            struct window window = window_search->passed[first + i];
            window.score = score_of(exemplar, sums[i]);
            if (window.score >= least_score &&
                (window_search->parts & SEARCH_JUMPING ||
                 count_directly(volume, &window) >= exemplar->shape.least_cells))
                window_search->passed[kept++] = window;
        }
    }
    return kept;
}

/* Returns the share of the mask that it marked as hidden from outside. */
static float copy_blocks(struct window_search *window_search, const struct window *window,
                         bool marks_occlusion)
{
    const struct volume *volume = &window_search->volume;
    const struct exemplar *exemplar = window->exemplar;
    struct upright_box box = window_box(volume, window);
    struct upright_bounds own = upright_bounds(&box, OWN_MARGIN_M);
    struct cell_bytes *out = window_search->gathered;
    int masked = 0, marked = 0;
    for (int i = 0; i < exemplar->shape.block_count; i++) {
        struct block block = exemplar->blocks[i];
        int column = volume_index(volume, window->x + block.x, window->y + block.y, 0);
        for (int cell = 0; cell < BLOCK_CELLS; cell++, out++) {
            int z = block.level * BLOCK_CELLS + cell + window->lift;
            if (!(block.mask >> cell & 1)) {
                memset(out, CHANNEL_ZERO, sizeof *out);
                continue;
            }
            bool is_within = z >= 0 && z < VOLUME_HIGH;
            int occluder = is_within && marks_occlusion ? volume->occluders[column + z] : SIGHT_OUT_OF_VIEW;
            bool is_marked =
                occluder != SIGHT_OUT_OF_VIEW && !upright_holds(&own, volume->cells->points[occluder]);
            *out = is_within && !is_marked ? volume->bytes[column + z] : volume->states[STATE_UNKNOWN];
            masked++;
            marked += is_marked;
        }
    }
    return (float)marked / (float)max_int(masked, 1);
}

void window_search_gather(struct window_search *window_search, const struct window *window)
{
    /* A window that is mostly hidden keeps its features, which count against it. */
    if (copy_blocks(window_search, window, window_search->parts & SEARCH_OCCLUSION) > MOST_OCCLUDED_SHARE)
        copy_blocks(window_search, window, false);
}

static struct window rescore(struct window_search *window_search, struct window window)
{
    const struct exemplar *exemplar = window.exemplar;
    int32_t offsets[EXEMPLAR_MOST_BLOCKS], sums[PRODUCT_WINDOWS];
    const uint8_t *starts[PRODUCT_WINDOWS];
    for (int i = 0; i < exemplar->shape.block_count; i++)
        offsets[i] = i * PRODUCT_BLOCK_BYTES;
    for (int i = 0; i < PRODUCT_WINDOWS; i++)
        starts[i] = (const uint8_t *)window_search->gathered;
    struct window best = window;
    best.score = -INFINITY;
    int reach = window_search->volume.cells->room.has_floor ? 0 : LIFT_CELLS;
    for (window.lift = -reach; window.lift <= reach; window.lift += LIFT_CELLS) {
        window_search_gather(window_search, &window);
        window_search->kernels->score_windows(starts, offsets, exemplar->weights, exemplar->shape.block_count,
                                              sums);
        window.score = score_of(exemplar, sums[0]);
        if (window.score > best.score)
            best = window;
    }
    return best;
}

/* Keeps the list best first, and within WINDOWS_MOST. */
static int insert(struct window *windows, int count, struct window window)
{
    if (count == WINDOWS_MOST && windows[count - 1].score >= window.score)
        return count;
    int place = min_int(count, WINDOWS_MOST - 1);
    for (; place > 0 && windows[place - 1].score < window.score; place--)
        windows[place] = windows[place - 1];
    windows[place] = window;
    return min_int(count + 1, WINDOWS_MOST);
}

static void keep_best_at_each_centre(struct window_search *window_search, const struct exemplar *exemplars,
                                     int count)
{
    const struct volume *volume = &window_search->volume;
    memset(window_search->best, 0, volume->width * volume->length * sizeof *window_search->best);
    for (const struct exemplar *exemplar = exemplars; exemplar < exemplars + count; exemplar++) {
        int passed_count = window_search_scan(window_search, exemplar, WINDOW_LEAST_SCORE - RESCORING_GAIN);
        int to_centre = exemplar->shape.length / 2 * volume->width + exemplar->shape.width / 2;
        for (int i = 0; i < passed_count; i++) {
            struct window window = window_search->passed[i],
                          *best = &window_search->best[window.y * volume->width + window.x + to_centre];
            if (!best->exemplar || window.score > best->score)
                *best = window;
        }
    }
}

static bool is_peak(const struct window_search *window_search, int x, int y)
{
    const int width = window_search->volume.width;
    const struct window *here = &window_search->best[y * width + x];
    for (int down = -PEAK_REACH; here->exemplar && down <= PEAK_REACH; down++)
        for (int across = -PEAK_REACH; across <= PEAK_REACH; across++) {
            const struct window *beside = here + down * width + across;
            if (beside->exemplar && beside->score > here->score)
                return false;
        }
    return here->exemplar;
}

static int suppress(const struct volume *volume, struct window *windows, int count)
{
    struct upright_box boxes[WINDOWS_MOST];
    int kept = 0;
    for (int i = 0; i < count; i++) {
        boxes[kept] = window_box(volume, &windows[i]);
        int better = 0;
        while (better < kept && upright_iou(&boxes[better], &boxes[kept]) <= MOST_OVERLAP)
            better++;
        if (better == kept)
            windows[kept++] = windows[i];
    }
    return kept;
}

int window_search_search(struct window_search *window_search, const struct exemplar *exemplars, int count,
                         struct window windows[WINDOWS_MOST])
{
    const struct volume *volume = &window_search->volume;
    struct window peaks[WINDOWS_MOST];
    int peak_count = 0, found = 0;
    keep_best_at_each_centre(window_search, exemplars, count);
    for (int y = PEAK_REACH; y < volume->length - PEAK_REACH; y++)
        for (int x = PEAK_REACH; x < volume->width - PEAK_REACH; x++)
            if (is_peak(window_search, x, y))
                peak_count = insert(peaks, peak_count, window_search->best[y * volume->width + x]);
    for (int i = 0; i < peak_count; i++) {
        struct window window = rescore(window_search, peaks[i]);
        if (window.score >= WINDOW_LEAST_SCORE)
            found = insert(windows, found, window);
    }
    return suppress(volume, windows, found);
}
