#include "vision/furniture/volume.h"

#include <string.h>

#include "base/memory.h"

enum { STATE_LEVEL = 32, FAINT_STATE_LEVEL = 16 };

void volume_clear(struct volume *volume)
{
    free(volume->bytes);
    free(volume->occluders);
    free(volume->integral);
    *volume = (struct volume){0};
}

static void surround(struct volume *volume, const struct cells *cells)
{
    int left = CELLS_ACROSS / 2, right = left, back = left, front = left;
    for (int cell = 0; cell < cells->count; cell++) {
        struct cell_place place = cells->places[cell];
        left = cell > 0 ? min_int(left, place.x) : place.x;
        right = cell > 0 ? max_int(right, place.x) : place.x;
        back = cell > 0 ? min_int(back, place.y) : place.y;
        front = cell > 0 ? max_int(front, place.y) : place.y;
    }
    int width = right - left + 1 + 2 * VOLUME_MARGIN, length = front - back + 1 + 2 * VOLUME_MARGIN;
    int corners = (width + 1) * (length + 1) * (VOLUME_HIGH + 1);
    if (corners > volume->capacity) {
        volume_clear(volume);
        volume->capacity = corners + corners / 4;
        volume->bytes = memory_allocate_aligned(volume->capacity * sizeof *volume->bytes);
        volume->occluders = NEW(int32_t, volume->capacity);
        volume->integral = NEW(int32_t, volume->capacity);
    }
    volume->cells = cells;
    volume->left = left - VOLUME_MARGIN;
    volume->back = back - VOLUME_MARGIN;
    volume->width = width;
    volume->length = length;
}

static void define_states(struct volume *volume, const struct basis *basis)
{
    memset(volume->states, CHANNEL_ZERO, sizeof volume->states);
    volume->states[STATE_OCCUPIED].channels[STATE_OCCUPIED] += STATE_LEVEL;
    volume->states[STATE_UNKNOWN].channels[STATE_UNKNOWN] += FAINT_STATE_LEVEL;
    if (basis->features & 1 << FEATURE_TSDF) {
        volume->states[STATE_FREE].channels[STATE_FREE] += STATE_LEVEL;
        volume->states[STATE_HIDDEN].channels[STATE_HIDDEN] += FAINT_STATE_LEVEL;
    }
}

static void look_up_column(struct volume *volume, int x, int y)
{
    const struct thin_depth *depth = volume->cells->depth;
    const struct pose *to_camera = &volume->cells->room.to_camera;
    struct vec3 point = pose_apply(to_camera, cell_centre(volume->left + x, volume->back + y, 0));
    struct vec3 step = mat3_apply(&to_camera->rotation, vec3(0, 0, CELL_M));
    struct cell_bytes *bytes = &volume->bytes[volume_index(volume, x, y, 0)];
    int32_t *occluders = &volume->occluders[volume_index(volume, x, y, 0)];
    for (int z = 0; z < VOLUME_HIGH; z++, point = vec3_add(point, step)) {
        int pixel = sight_pixel(&depth->camera, point);
        int depth_mm = pixel == SIGHT_OUT_OF_VIEW ? NO_DEPTH : depth->depth_mm[pixel];
        enum cell_state state = depth_mm == NO_DEPTH            ? STATE_UNKNOWN
                                : depth_mm > point.z * MM_PER_M ? STATE_FREE
                                                                : STATE_HIDDEN;
        bytes[z] = volume->states[state];
        occluders[z] = state == STATE_HIDDEN ? pixel : SIGHT_OUT_OF_VIEW;
    }
}

static void place_cells(struct volume *volume, const struct products_kernels *kernels,
                        const struct basis *basis)
{
    const struct cells *cells = volume->cells;
    for (int first = 0; first < cells->count; first += BASIS_BATCH) {
        uint8_t channels[BASIS_BATCH][BASIS_CHANNELS];
        int count = min_int(BASIS_BATCH, cells->count - first);
        basis_project(kernels, basis, cells->descriptors[first], count, channels);
        for (int i = 0; i < count; i++) {
            struct cell_place place = cells->places[first + i];
            int x = place.x - volume->left, y = place.y - volume->back,
                index = volume_index(volume, x, y, place.z);
            if (place.z >= VOLUME_HIGH)
                continue;
            volume->bytes[index] = volume->states[STATE_OCCUPIED];
            memcpy(volume->bytes[index].channels + STATE_COUNT, channels[i], BASIS_CHANNELS);
            volume->occluders[index] = SIGHT_OUT_OF_VIEW;
            volume->integral[volume_corner(volume, x + 1, y + 1, place.z + 1)] = 1;
        }
    }
}

static void integrate(struct volume *volume)
{
    const int row = volume_corner(volume, 0, 1, 0), layer = volume_corner(volume, 0, 0, 1);
    for (int z = 1; z <= VOLUME_HIGH; z++)
        for (int y = 1; y <= volume->length; y++) {
            int32_t *sums = &volume->integral[volume_corner(volume, 0, y, z)], along = 0;
            for (int x = 1; x < row; x++) {
                along += sums[x];
                sums[x] = along + sums[x - row] + sums[x - layer] - sums[x - row - layer];
            }
        }
}

void volume_fill(struct volume *volume, const struct products_kernels *kernels, const struct basis *basis,
                 const struct cells *cells)
{
    surround(volume, cells);
    define_states(volume, basis);
    for (int y = 0; y < volume->length; y++)
        for (int x = 0; x < volume->width; x++)
            look_up_column(volume, x, y);
    memset(volume->integral, 0, volume_corner(volume, 0, 0, VOLUME_HIGH + 1) * sizeof *volume->integral);
    place_cells(volume, kernels, basis);
    integrate(volume);
}
