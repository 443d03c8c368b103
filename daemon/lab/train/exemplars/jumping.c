/* Sliding Shapes, section 2.2: a 3D integral image counts a window's occupied cells in constant time, so that
 * empty windows are skipped. */
#include "lab/train/exemplars/jumping.h"

static struct cell_region whole_room(const struct cells *cells)
{
    int left = CELLS_ACROSS / 2, right = left, back = left, front = left;
    for (const struct cell_place *place = cells->places; place < cells->places + cells->count; place++) {
        left = min_int(left, place->x);
        right = max_int(right, place->x);
        back = min_int(back, place->y);
        front = max_int(front, place->y);
    }
    return (struct cell_region){left - JUMPING_MARGIN,
                                back - JUMPING_MARGIN,
                                0,
                                right - left + 1 + 2 * JUMPING_MARGIN,
                                front - back + 1 + 2 * JUMPING_MARGIN,
                                VOLUME_HIGH};
}

void jumping_prepare(struct jumping_search *search)
{
    const struct cell_region region = whole_room(search->volume->cells);
    volume_fill(search->volume, region, NULL);
    for (int z = FIRST_LAYER_ABOVE_FLOOR; z < VOLUME_HIGH; z++)
        for (int y = 0; y < region.length; y++)
            for (int x = 0, along = 0; x < region.width; x++) {
                along += volume_column(search->volume, region.left + x, region.back + y)[z]
                             .channels[STATE_OCCUPIED] != CHANNEL_ZERO;
                search->counts[z + 1][y + 1][x + 1] = along + search->counts[z + 1][y][x + 1] +
                                                      search->counts[z][y + 1][x + 1] -
                                                      search->counts[z][y][x + 1];
            }
}

int jumping_scan(struct jumping_search *search, const struct exemplar *exemplar)
{
    const struct cell_region region = search->volume->region;
    const struct exemplar_shape shape = exemplar->shape;
    const int right = min_int(region.width - shape.width, shape.right - region.left);
    const int front = min_int(region.length - shape.length, shape.front - region.back);
    int count = 0;
    for (int y = max_int(0, shape.back - region.back); y <= front; y += shape.stride)
        for (int x = max_int(0, shape.left - region.left); x <= right; x += shape.stride) {
            const int32_t *near = &search->counts[shape.height][y][x],
                          *far = &search->counts[shape.height][y + shape.length][x];
            search->windows[count] = (struct window){exemplar, region.left + x, region.back + y, 0};
            count += far[shape.width] - far[0] - near[shape.width] + near[0] >= shape.least_cells;
        }
    if (count > 0)
        windows_score(search->volume, search->windows, count);
    return count;
}
