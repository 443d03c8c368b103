/* Sliding Shapes (Song and Xiao, 2014), sections 2.2 and 2.4, as a verifier. An exemplar is a linear SVM over
 * the cells of a window:  score = bias + scale * sum over its blocks of weights . bytes.  Only the cells of
 * its occupation mask have weights, so clutter beside and under the object does not count.
 *
 * The paper's window jumps over empty space; this one jumps to each proposal, and slides a cell each way.
 * Only exemplars of about the proposal's size, trained near its place (the paper's local search), are tried.
 */
#include "vision/furniture/exemplars/windows.h"

enum { FACINGS = 4 };

#define MOST_SIDE_RATIO 1.45F
#define MOST_HEIGHT_GAP_M 0.35F
/* By how much an exemplar's score must lead, to overrule the network's facing. Chosen on rendered rooms. */
#define NETWORK_FACING_LEAD 0.6F

_Static_assert(PRODUCT_WINDOWS == 3 * 3, "one call scores an exemplar at every place about a proposal");

struct window window_at(const struct exemplar *exemplar, float x_m, float y_m)
{
    struct vec3 first = in_cell_sides(vec3(x_m - exemplar->shape.box.x, y_m - exemplar->shape.box.y, 0));
    return (struct window){exemplar, (int)floorf(first.x), (int)floorf(first.y), 0};
}

struct cell_region window_region(const struct window *window)
{
    const struct exemplar *exemplar = window->exemplar;
    int levels = 1;
    for (int i = 0; i < exemplar->shape.block_count; i++)
        levels = max_int(levels, exemplar->blocks[i].level + 1);
    return (struct cell_region){
        window->x, window->y, 0, exemplar->shape.width, exemplar->shape.length, levels * BLOCK_CELLS};
}

void windows_score(const struct volume *volume, struct window *windows, int count)
{
    const struct exemplar *exemplar = windows->exemplar;
    int32_t offsets[EXEMPLAR_MOST_BLOCKS], sums[PRODUCT_WINDOWS];
    for (int i = 0; i < exemplar->shape.block_count; i++) {
        struct block block = exemplar->blocks[i];
        offsets[i] = ((block.y * volume->region.width + block.x) * VOLUME_HIGH + block.level * BLOCK_CELLS) *
                     CELL_BYTES;
    }
    for (int first = 0; first < count; first += PRODUCT_WINDOWS) {
        const uint8_t *starts[PRODUCT_WINDOWS];
        for (int i = 0; i < PRODUCT_WINDOWS; i++) {
            const struct window *window = &windows[min_int(first + i, count - 1)];
            starts[i] = (const uint8_t *)volume_column(volume, window->x, window->y);
        }
        volume->kernels->score_windows(starts, offsets, exemplar->weights, exemplar->shape.block_count, sums);
        for (int i = 0; i < min_int(PRODUCT_WINDOWS, count - first); i++)
            windows[first + i].score = (float)sums[i] * exemplar->shape.scale + exemplar->shape.bias;
    }
}

static bool is_near(float a, float b)
{
    return a < MOST_SIDE_RATIO * b && b < MOST_SIDE_RATIO * a;
}

/* By how many quarter turns the exemplar's facing differs from the box's. */
static int facing_of(const struct exemplar *exemplar, const struct upright_box *box)
{
    return round_int((exemplar->shape.box.yaw_rad - box->yaw_rad) * (2 / PI_F)) & (FACINGS - 1);
}

static bool suits(const struct window *window, const struct upright_box *box)
{
    const struct exemplar_shape *shape = &window->exemplar->shape;
    bool is_across = facing_of(window->exemplar, box) % 2;
    return window->x >= shape->left && window->x <= shape->right && window->y >= shape->back &&
           window->y <= shape->front &&
           is_near(shape->box.depth_m, is_across ? box->width_m : box->depth_m) &&
           is_near(shape->box.width_m, is_across ? box->depth_m : box->width_m) &&
           fabsf(shape->box.top - shape->box.bottom - (box->top - box->bottom)) < MOST_HEIGHT_GAP_M;
}

/* With a cell to spare on each side. */
static struct cell_region region_round(const struct window *windows, int count)
{
    int left = windows->x, back = windows->y, right = left, front = back, height = 0;
    for (int i = 0; i < count; i++) {
        struct cell_region own = window_region(&windows[i]);
        left = min_int(left, own.left);
        back = min_int(back, own.back);
        right = max_int(right, own.left + own.width);
        front = max_int(front, own.back + own.length);
        height = max_int(height, own.height);
    }
    return (struct cell_region){left - 1, back - 1, 0, right - left + 2, front - back + 2, height};
}

static float best_score_about(const struct volume *volume, struct window middle)
{
    struct window windows[PRODUCT_WINDOWS];
    for (int i = 0; i < PRODUCT_WINDOWS; i++)
        windows[i] = (struct window){middle.exemplar, middle.x + i % 3 - 1, middle.y + i / 3 - 1, 0};
    windows_score(volume, windows, PRODUCT_WINDOWS);
    float best = WINDOW_LEAST_SCORE;
    for (int i = 0; i < PRODUCT_WINDOWS; i++)
        best = max_float(windows[i].score, best);
    return best;
}

struct verification exemplars_verify(struct volume *volume, const struct exemplar *exemplars, int count,
                                     const struct upright_box *box)
{
    struct window windows[FURNITURE_MOST_EXEMPLARS];
    int window_count = 0;
    for (int i = 0; i < count; i++) {
        windows[window_count] = window_at(&exemplars[i], box->x, box->y);
        window_count += suits(&windows[window_count], box);
    }
    struct verification result = {WINDOW_LEAST_SCORE, 0};
    if (window_count == 0)
        return result;
    struct cell_region region = region_round(windows, window_count);
    region.bottom = volume->cells->room.has_floor ? 0 : round_int(box->bottom / CELL_M);
    volume_fill(volume, region, box);
    float best_facing = WINDOW_LEAST_SCORE + NETWORK_FACING_LEAD;
    for (int i = 0; i < window_count; i++) {
        int turns = facing_of(windows[i].exemplar, box);
        float score = best_score_about(volume, windows[i]),
              facing = score + (turns == 0 ? NETWORK_FACING_LEAD : 0);
        result.score = max_float(result.score, score);
        if (facing > best_facing) {
            best_facing = facing;
            result.quarter_turns = turns;
        }
    }
    return result;
}
