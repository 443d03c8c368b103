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
 * - A projector's shadow lies wholly on the far surface, but two fronts would meet in its middle and fatten
 *   the near object. Shadows are known by their width, and take the far depth before the march. */
#include "vision/sensor/inpaint.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "vision/sensor/inpaint_kernels.h"

/* The Kinect's focal length, in image widths, times the 75 mm from its camera to its projector. */
#define PARALLAX_WIDTHS_MM 61.5F

/* The widest shadow, as a share of the parallax between its two surfaces. The projector's falls to the left
 * of an object; moving depth to the colour camera's viewpoint opens a narrower gap to the right. */
#define LEFT_SHADOW_SHARE 1.25F
#define RIGHT_SHADOW_SHARE 0.33F
enum { RAGGED_EDGE_PX = 4 };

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

static bool is_shadow(int left_mm, int right_mm, int length_px, int image_width)
{
    if (abs(left_mm - right_mm) * INPAINT_SURFACE_DIVISOR <= max_int(left_mm, right_mm))
        return false;
    float parallax_px =
        PARALLAX_WIDTHS_MM * image_width * abs(left_mm - right_mm) / ((float)left_mm * right_mm);
    return length_px <=
           (left_mm > right_mm ? LEFT_SHADOW_SHARE : RIGHT_SHADOW_SHARE) * parallax_px + RAGGED_EDGE_PX;
}

/* Both ends of every run of holes in a row are on the first front. */
static void fill_shadows(struct inpainter *inpainter, int count, int reach_px)
{
    uint16_t *depth_mm = inpainter->depth_mm;
    for (int i = 0, first = 0; i < count; i++) {
        int last = inpainter->front[i];
        first = depth_mm[last - 1] ? last : first;
        if (!depth_mm[last + 1] || first / inpainter->stride != last / inpainter->stride)
            continue;
        int left_mm = depth_mm[first - 1], right_mm = depth_mm[last + 1];
        if (is_shadow(left_mm, right_mm, last - first + 1, inpainter->width))
            for (int at = first; at <= last; at++)
                depth_mm[at] = min_int(at - first, last - at) < reach_px ? max_int(left_mm, right_mm) : 0;
    }
}

/* Stores the front's estimates and lists its waiting neighbours. Each is written to the list, and counted
 * only if it was waiting: a branch here could not be predicted. */
static inline int advance(const struct inpainter *inpainter, int count, int neighbours)
{
    const int stride = inpainter->stride;
    const int offsets[] = {-1, 1, -stride, stride, -stride - 1, -stride + 1, stride - 1, stride + 1};
    const int32_t *restrict front = inpainter->front;
    const uint16_t *restrict estimates_mm = inpainter->estimates_mm;
    int32_t *restrict next = inpainter->next_front;
    uint16_t *restrict depth_mm = inpainter->depth_mm;
    uint8_t *restrict waiting = inpainter->waiting;
    size_t next_count = 0;
    for (int i = 0; i < count; i++) {
        int pixel = front[i];
        depth_mm[pixel] = estimates_mm[i];
        for (int k = 0; k < neighbours; k++) {
            next[next_count] = pixel + offsets[k];
            next_count += waiting[pixel + offsets[k]];
            waiting[pixel + offsets[k]] = 0;
        }
    }
    return (int)next_count;
}

void inpaint(struct inpainter *inpainter, const uint16_t *depth_mm, int width, int height, int reach_px,
             uint16_t *filled_mm)
{
    if (reach_px == INPAINT_NO_LIMIT)
        reach_px = INT_MAX;
    fit_size(inpainter, width, height);
    int count = start_front(inpainter, depth_mm);
    fill_shadows(inpainter, count, reach_px);

    for (int distance = 1; count > 0 && distance <= reach_px; distance++) {
        int32_t *front = inpainter->front;
        inpainter->kernels->estimate(inpainter->depth_mm, inpainter->stride, front, count,
                                     inpainter->estimates_mm);
        count = distance % 2 ? advance(inpainter, count, 8) : advance(inpainter, count, 4);
        inpainter->front = inpainter->next_front;
        inpainter->next_front = front;
    }
    for (int y = 0; y < height; y++)
        memcpy(filled_mm + y * width, inpainter->depth_mm + row_start(inpainter, y),
               width * sizeof *filled_mm);
}
