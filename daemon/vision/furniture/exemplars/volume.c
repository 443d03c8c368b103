/* Occlusion reasoning is that of Sliding Shapes, section 2.4: a cell that the object itself hides is evidence
 * of its shape, and one that something else hides is no evidence. The occluder's place tells the two apart.
 */
#include "vision/furniture/exemplars/volume.h"

#include <string.h>

#include "base/memory.h"

#define OWN_MARGIN_M 0.1F        /* an occluder this near to the box is the object itself */
#define MOST_OCCLUDED_SHARE 0.5F /* a region that is more hidden stays so, which counts against it */

struct volume *volume_create(enum cpu_level level)
{
    struct volume *volume = NEW(struct volume, 1);
    volume->kernels = products_kernels_for(level);
    return volume;
}

void volume_destroy(struct volume *volume)
{
    if (volume)
        free(volume->bytes);
    free(volume);
}

void volume_start(struct volume *volume, const struct cells *cells, const struct basis *basis)
{
    volume->cells = cells;
    volume->basis = basis;
    memset(volume->is_coded, 0, cells->count * sizeof *volume->is_coded);
}

static struct cell_bytes bytes_of(enum cell_state state)
{
    static const uint8_t levels[STATE_COUNT] = {
        [STATE_OCCUPIED] = 32, [STATE_FREE] = 32, [STATE_HIDDEN] = 16, [STATE_UNKNOWN] = 16};
    struct cell_bytes bytes;
    memset(&bytes, CHANNEL_ZERO, sizeof bytes);
    bytes.channels[state] += levels[state];
    return bytes;
}

/* Gives every cell the state of an empty one. Returns how many something else hides. */
static int fill_empty(struct volume *volume, const struct upright_bounds *own)
{
    const struct cell_bytes states[] = {bytes_of(STATE_OCCUPIED), bytes_of(STATE_FREE),
                                        bytes_of(STATE_HIDDEN), bytes_of(STATE_UNKNOWN)};
    const struct cell_region region = volume->region;
    const struct cells *cells = volume->cells;
    const struct camera camera = cells->depth->camera;
    const struct vec3 step = mat3_apply(&cells->room.to_camera.rotation, vec3(0, 0, CELL_M));
    int occluded = 0;
    for (int y = region.back; y < region.back + region.length; y++)
        for (int x = region.left; x < region.left + region.width; x++) {
            struct vec3 point = pose_apply(&cells->room.to_camera, cell_centre(x, y, region.bottom));
            struct cell_bytes *column = volume_column(volume, x, y);
            for (int z = 0; z < region.height; z++, point = vec3_add(point, step)) {
                int pixel = sight_pixel(&camera, point);
                int depth_mm = pixel == SIGHT_OUT_OF_VIEW ? NO_DEPTH : cells->depth->depth_mm[pixel];
                enum cell_state state = depth_mm == NO_DEPTH            ? STATE_UNKNOWN
                                        : depth_mm > point.z * MM_PER_M ? STATE_FREE
                                                                        : STATE_HIDDEN;
                bool is_occluded = own && state == STATE_HIDDEN && !upright_holds(own, cells->points[pixel]);
                column[z] = states[is_occluded ? STATE_UNKNOWN : state];
                occluded += is_occluded;
            }
        }
    return occluded;
}

static void code_cells(struct volume *volume, const uint16_t *list, int count)
{
    for (int first = 0; first < count; first += BASIS_BATCH) {
        uint8_t channels[BASIS_BATCH][BASIS_CHANNELS];
        int batch = min_int(BASIS_BATCH, count - first);
        basis_project(volume->kernels, volume->basis, volume->cells->descriptors[0], list + first, batch,
                      channels);
        for (int i = 0; i < batch; i++) {
            memcpy(volume->codes[list[first + i]], channels[i], BASIS_CHANNELS);
            volume->is_coded[list[first + i]] = true;
        }
    }
}

static void fill_occupied(struct volume *volume)
{
    const struct cell_region region = volume->region;
    const struct cell_place *places = volume->cells->places;
    uint16_t inside[CELLS_MOST], uncoded[CELLS_MOST];
    int count = 0, uncoded_count = 0;
    for (int cell = 0; cell < volume->cells->count; cell++)
        if (((unsigned)(places[cell].x - region.left) < (unsigned)region.width) &
            ((unsigned)(places[cell].y - region.back) < (unsigned)region.length) &
            ((unsigned)(places[cell].z - region.bottom) < (unsigned)region.height)) {
            inside[count++] = uncoded[uncoded_count] = (uint16_t)cell;
            uncoded_count += !volume->is_coded[cell];
        }
    code_cells(volume, uncoded, uncoded_count);
    const struct cell_bytes occupied = bytes_of(STATE_OCCUPIED);
    for (int i = 0; i < count; i++) {
        struct cell_place place = places[inside[i]];
        struct cell_bytes *bytes = volume_column(volume, place.x, place.y) + place.z - region.bottom;
        *bytes = occupied;
        memcpy(bytes->channels + STATE_COUNT, volume->codes[inside[i]], BASIS_CHANNELS);
    }
}

void volume_fill(struct volume *volume, struct cell_region region, const struct upright_box *own)
{
    int columns = region.width * region.length;
    if (columns > volume->capacity) {
        free(volume->bytes);
        volume->capacity = 2 * columns;
        volume->bytes = memory_allocate_aligned(sizeof *volume->bytes * volume->capacity * VOLUME_HIGH);
    }
    volume->region = region;
    struct upright_bounds bounds = own ? upright_bounds(own, OWN_MARGIN_M) : (struct upright_bounds){0};
    if (fill_empty(volume, own ? &bounds : NULL) > MOST_OCCLUDED_SHARE * columns * region.height)
        fill_empty(volume, NULL);
    fill_occupied(volume);
}
