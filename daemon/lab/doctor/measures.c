/* Noise: RANSAC (Fischler and Bolles, 1981) finds the largest plane on a grid of pixels, and least squares
 * refits it.
 *
 * Misalignment: across each depth step, colour differences are summed by their distance from the near
 * surface's last pixel. The sum peaks where the colour camera sees the outline. Depth fattens or thins an
 * object on both sides alike, so its two sides are measured apart, and their mean is the shift. */
#include "lab/doctor/measures.h"

#include "base/algebra.h"
#include "base/memory.h"
#include "base/random.h"

enum { GRID_STEP_PX = 8, PLANE_TRIES = 300, REFITS = 3 };
#define LEAST_PLANE_SHARE 0.1F

/* In the sensor's usual noise. The search is strict, or a slant through clutter would win; the measurement is
 * wide, or it would cut off the noise that it is after. */
enum { SEARCH_DEVIATIONS = 1, MEASURED_DEVIATIONS = 3 };

enum {
    MOST_SHIFT_PX = 16,
    PROFILE_LENGTH = 2 * MOST_SHIFT_PX + 1,
    WIDEST_SHADOW_PX = 32,
    LEAST_EDGE_PX = 200,
    STEP_DIVISOR = 16,  /* a step is over this share of the depth, which is several steps of disparity */
    FULL_CONTRAST = 60, /* summed over the channels; more counts no more, so that no one edge decides */
};
#define LEAST_PEAK_RATIO 1.5F /* to the profile's mean */

static struct moments gather_inliers(const struct frame *frame, const struct vec3 *points, int count,
                                     struct plane plane, float deviations)
{
    struct moments inliers = {0};
    for (int i = 0; i < count; i++)
        if (fabsf(plane_height_m(&plane, points[i])) <
            deviations * sensor_noise_m(&frame->sensor, points[i].z))
            moments_add(&inliers, points[i]);
    return inliers;
}

bool measure_plane_noise(const struct frame *frame, struct plane_noise *noise)
{
    const struct camera *camera = &frame->camera;
    int places = (camera->width / GRID_STEP_PX) * (camera->height / GRID_STEP_PX), count = 0;
    struct vec3 *points = NEW(struct vec3, places);
    for (int y = GRID_STEP_PX - 1; y < camera->height; y += GRID_STEP_PX)
        for (int x = GRID_STEP_PX - 1; x < camera->width; x += GRID_STEP_PX)
            if (frame->depth_mm[y * camera->width + x] != NO_DEPTH)
                points[count++] =
                    camera_lift(camera, x, y, frame->depth_mm[y * camera->width + x] / MM_PER_M);
    struct moments best = {0};
    struct random random = {0};
    for (int try = 0; count && try < PLANE_TRIES; try++) {
        struct moments corners = {0};
        while (corners.count < 3)
            moments_add(&corners, points[random_below(&random, count)]);
        struct moments inliers =
            gather_inliers(frame, points, count, moments_plane(&corners), SEARCH_DEVIATIONS);
        best = inliers.count > best.count ? inliers : best;
    }
    for (int refit = 0; best.count > 0 && refit <= REFITS; refit++)
        best = gather_inliers(frame, points, count, moments_plane(&best),
                              refit < REFITS ? SEARCH_DEVIATIONS : MEASURED_DEVIATIONS);
    free(points);
    if (best.count < LEAST_PLANE_SHARE * places)
        return false;
    struct principal_axes fit = moments_axes(&best);
    *noise =
        (struct plane_noise){(float)best.count / places, fit.mean.z, sqrtf(max_float(fit.variance[2], 0))};
    return true;
}

/* Whether the next depth from this pixel on, past any shadow, is much farther. */
static bool ends_near_surface(const uint16_t *depth_mm, ptrdiff_t step)
{
    int distance = 1;
    while (distance < WIDEST_SHADOW_PX && depth_mm[distance * step] == NO_DEPTH)
        distance++;
    return *depth_mm != NO_DEPTH && depth_mm[distance * step] > *depth_mm + *depth_mm / STEP_DIVISOR;
}

static int contrast(const uint8_t *a, const uint8_t *b)
{
    return min_int(abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2]), FULL_CONTRAST);
}

/* How far outside the depth's outline the colour's lies, on the side of objects that faces along `step`. */
static bool measure_side(const struct frame *frame, ptrdiff_t step, float *outwards_px)
{
    const int width = frame->camera.width, margin = WIDEST_SHADOW_PX;
    int profile[PROFILE_LENGTH] = {0}, edge_px = 0, peak = 0, total = 0;
    for (int y = margin; y < frame->camera.height - margin; y++)
        for (int pixel = y * width + margin; pixel < (y + 1) * width - margin; pixel++) {
            if (!ends_near_surface(frame->depth_mm + pixel, step))
                continue;
            edge_px++;
            const uint8_t *rgb = frame->rgb + 3 * (pixel - MOST_SHIFT_PX * step);
            for (int i = 0; i < PROFILE_LENGTH; i++, rgb += 3 * step)
                profile[i] += contrast(rgb, rgb + 3 * step);
        }
    for (int i = 0; i < PROFILE_LENGTH; i++) {
        total += profile[i];
        peak = profile[i] > profile[peak] ? i : peak;
    }
    if (edge_px < LEAST_EDGE_PX || peak == 0 || peak == PROFILE_LENGTH - 1 ||
        profile[peak] < LEAST_PEAK_RATIO * total / PROFILE_LENGTH)
        return false;
    /* The top of a parabola through the peak and its neighbours. */
    float before = profile[peak] - profile[peak - 1], after = profile[peak] - profile[peak + 1];
    *outwards_px = peak - MOST_SHIFT_PX + (before - after) / (2 * (before + after));
    return true;
}

bool measure_misalignment(const struct frame *frame, bool downwards, float *shift_px)
{
    ptrdiff_t step = downwards ? frame->camera.width : 1;
    float ahead_px, behind_px;
    if (!frame->has_colour || !measure_side(frame, step, &ahead_px) ||
        !measure_side(frame, -step, &behind_px))
        return false;
    *shift_px = (ahead_px - behind_px) / 2;
    return true;
}
