/* Telea, "An image inpainting technique based on the fast marching method" (2004), for depth.
 *
 * A front marches from the rim of each hole inwards, in order of distance T, and each pixel p that it reaches
 * becomes a weighted mean of the known pixels q round it:
 *
 *     I(p) = sum w(p, q) I(q) / sum w(p, q),    w = 1 / |p - q|^2
 *
 * Where we depart from the paper:
 * - T is an integer, the octagonal distance (steps to 4 and to 8 neighbours in turn), which is at most 12%
 *   short of the Euclidean. The heap becomes one bucket for each T. A bucket reads only earlier ones, so its
 *   pixels are estimated side by side in vectors, and their order cannot matter.
 * - The window is 3 x 3. There every known pixel lies behind the front and one step back, so the paper's
 *   direction and level weights are left out. So is its gradient term, which on quantised depth adds more
 *   error than it removes.
 * - Only neighbours on one surface count. A mean across an edge would be a ramp that is not in the room.
 * - Before the march, two kinds of gap in a row are filled from their ends. A short one within a surface is
 *   interpolated: level edges run along rows, and fronts from above and below would dent them. One that fits
 *   a projector's shadow takes the far depth: two fronts would meet in its middle, and fatten the near
 *   object. */
#include "vision/sensor/inpaint.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "vision/sensor/inpaint_kernels.h"

/* The widest shadow, as a share of the parallax between its two surfaces: a Kinect's depth camera has a focal
 * length a tenth longer than the usual intrinsics. On an object's other side, moving depth to the colour
 * camera, a third of the baseline away, opens a narrower gap. */
#define SHADOW_SHARE 1.1F
#define REGISTRATION_GAP_SHARE 0.33F
enum { RAGGED_EDGE_PX = 2 }; /* with these, 88% of the gaps left of a step in kitchen video count */

/* On holes cut into kitchen video, longer ones made the error of some frames a fifth worse. */
enum { LONGEST_INTERPOLATED_PX = 32 };

/* Both images have a border of one pixel that is a hole and is never waiting. */
struct inpainter {
    const struct inpaint_kernels *kernels;
    int width, height, stride;
    uint16_t *depth_mm;
    uint8_t *waiting; /* 1 for a hole that the front has not reached */
    int32_t *front, *next_front;
    uint16_t *estimates_mm;
};

struct inpainter *inpainter_create(enum cpu_level level)
{
    struct inpainter *inpainter = NEW(struct inpainter, 1);
    inpainter->kernels = inpaint_kernels_for(level);
    return inpainter;
}

static void free_images(struct inpainter *inpainter)
{
    free(inpainter->depth_mm);
    free(inpainter->waiting);
    free(inpainter->front);
    free(inpainter->next_front);
    free(inpainter->estimates_mm);
}

void inpainter_destroy(struct inpainter *inpainter)
{
    if (inpainter)
        free_images(inpainter);
    free(inpainter);
}

static void fit_size(struct inpainter *inpainter, int width, int height)
{
    if (width == inpainter->width && height == inpainter->height)
        return;
    free_images(inpainter);
    size_t pixels = (size_t)(width + 2) * (height + 2) + INPAINT_SPARE;
    inpainter->width = width;
    inpainter->height = height;
    inpainter->stride = width + 2;
    inpainter->depth_mm = NEW(uint16_t, pixels);
    inpainter->waiting = NEW(uint8_t, pixels);
    inpainter->front = NEW(int32_t, pixels);
    inpainter->next_front = NEW(int32_t, pixels);
    inpainter->estimates_mm = NEW(uint16_t, pixels);
}

static int row_start(const struct inpainter *inpainter, int y)
{
    return (y + 1) * inpainter->stride + 1;
}

/* Copies the image in, and lists the rims of its holes in raster order. */
static int start_front(struct inpainter *inpainter, const uint16_t *depth_mm)
{
    const int width = inpainter->width, height = inpainter->height;
    int count = 0;
    for (int y = -1; y < height; y++) {
        int first = row_start(inpainter, y);
        if (y + 1 < height)
            memcpy(inpainter->depth_mm + first + inpainter->stride, depth_mm + (y + 1) * width,
                   width * sizeof *depth_mm);
        if (y < 0)
            continue;
        count += inpainter->kernels->find_front(inpainter->depth_mm, inpainter->stride, first, width,
                                                inpainter->waiting + first, inpainter->front + count);
        memset(inpainter->waiting + first + width, 0, INPAINT_SPARE);
    }
    return count;
}

static bool is_shadow(const struct camera *camera, const struct sensor *sensor, int left_mm, int right_mm,
                      int length_px)
{
    enum shadow_side side = left_mm > right_mm ? SHADOW_LEFT : SHADOW_RIGHT;
    float parallax_px =
        camera->fx * sensor->baseline_m * MM_PER_M * abs(left_mm - right_mm) / ((float)left_mm * right_mm);
    return length_px <= (side == sensor->shadow_side ? SHADOW_SHARE : REGISTRATION_GAP_SHARE) * parallax_px +
                            RAGGED_EDGE_PX;
}

/* Draws a line across a gap, as far as the reach from either end. */
static void interpolate(uint16_t *gap_mm, int length_px, int left_mm, int right_mm, int reach_px)
{
    const int fraction_bits = 15; /* the largest depth then just fits */
    int slope = (right_mm - left_mm) * (1 << fraction_bits) / (length_px + 1);
    int half = 1 << (fraction_bits - 1);
    int from_left = (left_mm << fraction_bits) + half, from_right = (right_mm << fraction_bits) + half;
    for (int i = 0; i < min_int(reach_px, (length_px + 1) / 2); i++) {
        gap_mm[i] = (uint16_t)((from_left += slope) >> fraction_bits);
        gap_mm[length_px - 1 - i] = (uint16_t)((from_right -= slope) >> fraction_bits);
    }
}

/* A gap is a run of holes in a row, with depth at both ends. Those ends are on the first front. Lists the
 * first and last pixel of each, without branches, and with some whose ends are in different rows. Returns the
 * list's length. */
static int list_gaps(const struct inpainter *inpainter, int count, int32_t *ends)
{
    const uint16_t *depth_mm = inpainter->depth_mm;
    int length = 0;
    for (int i = 0, first = 0; i < count; i++) {
        int last = inpainter->front[i];
        first = depth_mm[last - 1] ? last : first;
        ends[length] = first;
        ends[length + 1] = last;
        length += 2 * (depth_mm[last + 1] != 0);
    }
    return length;
}

static void fill_gaps(struct inpainter *inpainter, const struct camera *camera, const struct sensor *sensor,
                      int count, int reach_px)
{
    uint16_t *depth_mm = inpainter->depth_mm;
    int32_t *ends = inpainter->next_front; /* at most every other pixel ends a gap */
    for (int i = 0, length = list_gaps(inpainter, count, ends); i < length; i += 2) {
        int first = ends[i], last = ends[i + 1];
        if (first < last - last % inpainter->stride)
            continue;
        int left_mm = depth_mm[first - 1], right_mm = depth_mm[last + 1], length_px = last - first + 1;
        int far_mm = max_int(left_mm, right_mm);
        if (abs(left_mm - right_mm) * INPAINT_SURFACE_DIVISOR > far_mm) {
            if (is_shadow(camera, sensor, left_mm, right_mm, length_px))
                interpolate(depth_mm + first, length_px, far_mm, far_mm, reach_px);
        } else if (length_px <= LONGEST_INTERPOLATED_PX) {
            interpolate(depth_mm + first, length_px, left_mm, right_mm, reach_px);
        }
    }
}

/* Stores the front's estimates and lists its waiting neighbours. Each is written to the list, and counted
 * only if it was waiting: a branch here could not be predicted. */
static inline int advance(const struct inpainter *inpainter, int count, int neighbours)
{
    const ptrdiff_t stride = inpainter->stride;
    const ptrdiff_t offsets[] = {-1, 1, -stride, stride, -stride - 1, -stride + 1, stride - 1, stride + 1};
    const int32_t *restrict front = inpainter->front;
    const uint16_t *restrict estimates_mm = inpainter->estimates_mm;
    int32_t *restrict next = inpainter->next_front;
    uint16_t *restrict depth_mm = inpainter->depth_mm;
    uint8_t *restrict waiting = inpainter->waiting;
    size_t next_count = 0;
    for (int i = 0; i < count; i++) {
        ptrdiff_t pixel = front[i];
        depth_mm[pixel] = estimates_mm[i];
        for (int k = 0; k < neighbours; k++) {
            next[next_count] = (int32_t)(pixel + offsets[k]);
            next_count += waiting[pixel + offsets[k]];
            waiting[pixel + offsets[k]] = 0;
        }
    }
    return (int)next_count;
}

void inpainter_fill(struct inpainter *inpainter, const struct camera *camera, const struct sensor *sensor,
                    const uint16_t *depth_mm, int reach_px, uint16_t *filled_mm)
{
    if (reach_px == INPAINT_NO_LIMIT)
        reach_px = INT_MAX;
    fit_size(inpainter, camera->width, camera->height);
    int count = start_front(inpainter, depth_mm);
    fill_gaps(inpainter, camera, sensor, count, reach_px);

    for (int distance = 1; count > 0; distance++) {
        int32_t *front = inpainter->front;
        inpainter->kernels->estimate(inpainter->depth_mm, inpainter->stride, front, count,
                                     inpainter->estimates_mm);
        count = distance == reach_px ? advance(inpainter, count, 0)
                : distance % 2       ? advance(inpainter, count, 8)
                                     : advance(inpainter, count, 4);
        inpainter->front = inpainter->next_front;
        inpainter->next_front = front;
    }
    for (int y = 0; y < camera->height; y++)
        memcpy(filled_mm + y * camera->width, inpainter->depth_mm + row_start(inpainter, y),
               camera->width * sizeof *filled_mm);
}
