/* The models are OpenCV's, which ROS calls plumb_bob, rational_polynomial and equidistant. A ray (x, y, 1) at
 * the distance r from the axis meets the image at
 *
 *     x' = x g + 2 p1 x y + p2 (r^2 + 2 x^2) + s1 r^2 + s2 r^4
 *     y' = y g + 2 p2 x y + p1 (r^2 + 2 y^2) + s3 r^2 + s4 r^4
 *     g  = (1 + k1 r^2 + k2 r^4 + k3 r^6) / (1 + k4 r^2 + k5 r^4 + k6 r^6)
 *
 * A fisheye has only g = a (1 + k1 a^2 + k2 a^4 + k3 a^6 + k4 a^8) / r, with a = atan(r). */
#include "formats/images/lens.h"

#include <string.h>

#include "base/memory.h"

enum { K1, K2, P1, P2, K3, K4, K5, K6, S1, S2, S3, S4 };
enum { UNSEEN = -1, WEIGHT_BITS = 7, FULL_WEIGHT = 1 << WEIGHT_BITS, FOLD_STEPS = 1000 };

static const double LEAST_SHIFT_PX = 0.5;
static const double WIDEST_RADIUS = 10; /* 84 degrees from the axis */

/* The top left of the four pixels round the place, and the weights of the right and the lower ones. */
struct lens_source {
    int32_t pixel;
    uint8_t right, lower;
};

static double radial_gain(const struct lens *lens, double r2)
{
    const float *k = lens->terms;
    if (!lens->is_fisheye)
        return (1 + r2 * (k[K1] + r2 * (k[K2] + r2 * k[K3]))) /
               (1 + r2 * (k[K4] + r2 * (k[K5] + r2 * k[K6])));
    double r = sqrt(r2), a = atan(r), a2 = a * a;
    return r > 0 ? a * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / r : 1;
}

/* Past the radius that was calibrated, a polynomial can turn back and would show the scene a second time. */
static double fold_radius(const struct lens *lens)
{
    const double step = WIDEST_RADIUS / FOLD_STEPS;
    double reach = 0;
    for (int i = 1; i <= FOLD_STEPS; i++) {
        double r = i * step, bent = r * radial_gain(lens, r * r);
        if (!(bent > reach))
            return r - step;
        reach = bent;
    }
    return WIDEST_RADIUS;
}

static void distort(const struct lens *lens, double x, double y, double bent[2])
{
    const float *k = lens->terms;
    double r2 = x * x + y * y, gain = radial_gain(lens, r2);
    bent[0] = x * gain;
    bent[1] = y * gain;
    if (lens->is_fisheye)
        return;
    bent[0] += 2 * k[P1] * x * y + k[P2] * (r2 + 2 * x * x) + r2 * (k[S1] + r2 * k[S2]);
    bent[1] += 2 * k[P2] * x * y + k[P1] * (r2 + 2 * y * y) + r2 * (k[S3] + r2 * k[S4]);
}

static struct lens_source source_at(const struct camera *camera, double x_px, double y_px)
{
    if (!(x_px > -0.5 && x_px < camera->width - 0.5 && y_px > -0.5 && y_px < camera->height - 0.5))
        return (struct lens_source){.pixel = UNSEEN};
    int left = min_int((int)x_px, camera->width - 2), top = min_int((int)y_px, camera->height - 2);
    return (struct lens_source){top * camera->width + left,
                                clamp_int(round_int((float)(x_px - left) * FULL_WEIGHT), 0, FULL_WEIGHT),
                                clamp_int(round_int((float)(y_px - top) * FULL_WEIGHT), 0, FULL_WEIGHT)};
}

/* Returns how far the lens moves any pixel. */
static double fill_sources(struct lens_map *map)
{
    const struct camera *camera = &map->camera;
    double most_radius = fold_radius(&map->lens), most_shift_px = 0;
    struct lens_source *source = map->sources;
    for (int row = 0; row < camera->height; row++)
        for (int column = 0; column < camera->width; column++, source++) {
            double x = ((double)column - camera->cx) / camera->fx,
                   y = ((double)row - camera->cy) / camera->fy;
            double bent[2];
            distort(&map->lens, x, y, bent);
            double x_px = bent[0] * camera->fx + camera->cx, y_px = bent[1] * camera->fy + camera->cy;
            most_shift_px = fmax(most_shift_px, fmax(fabs(x_px - column), fabs(y_px - row)));
            *source = x * x + y * y <= most_radius * most_radius ? source_at(camera, x_px, y_px)
                                                                 : (struct lens_source){.pixel = UNSEEN};
        }
    return most_shift_px;
}

static bool is_same_lens(const struct lens *a, const struct lens *b)
{
    bool same = a->is_fisheye == b->is_fisheye;
    for (int i = 0; i < LENS_TERMS; i++)
        same &= a->terms[i] == b->terms[i];
    return same;
}

bool lens_map_update(struct lens_map *map, const struct camera *camera, const struct lens *lens)
{
    if (cameras_share_grid(camera, &map->camera) && is_same_lens(lens, &map->lens))
        return map->sources != NULL;
    lens_map_clear(map);
    map->camera = *camera;
    map->lens = *lens;
    if (is_same_lens(lens, &(struct lens){0}) || min_int(camera->width, camera->height) < 2)
        return false;
    map->sources = NEW(struct lens_source, camera_pixels(camera));
    if (fill_sources(map) < LEAST_SHIFT_PX)
        lens_map_clear(map);
    return map->sources != NULL;
}

void lens_map_clear(struct lens_map *map)
{
    free(map->sources);
    map->sources = NULL;
}

void lens_undistort_depth(const struct lens_map *map, const uint16_t *distorted, uint16_t *depth)
{
    const int width = map->camera.width;
    for (size_t i = 0, count = camera_pixels(&map->camera); i < count; i++) {
        struct lens_source source = map->sources[i];
        int nearest =
            source.pixel + (source.right >= FULL_WEIGHT / 2) + (source.lower >= FULL_WEIGHT / 2) * width;
        depth[i] = source.pixel == UNSEEN ? 0 : distorted[nearest];
    }
}

void lens_undistort_rgb(const struct lens_map *map, const uint8_t *distorted, uint8_t *rgb)
{
    const int row_bytes = 3 * map->camera.width;
    for (size_t i = 0, count = camera_pixels(&map->camera); i < count; i++, rgb += 3) {
        struct lens_source source = map->sources[i];
        if (source.pixel == UNSEEN) {
            memset(rgb, 0, 3);
            continue;
        }
        const uint8_t *upper = distorted + 3 * source.pixel, *lower = upper + row_bytes;
        int corner = source.right * source.lower, right = source.right * FULL_WEIGHT - corner;
        int below = source.lower * FULL_WEIGHT - corner,
            own = FULL_WEIGHT * FULL_WEIGHT - corner - right - below;
        for (int c = 0; c < 3; c++)
            rgb[c] = (own * upper[c] + right * upper[3 + c] + below * lower[c] + corner * lower[3 + c] +
                      FULL_WEIGHT * FULL_WEIGHT / 2) >>
                     2 * WEIGHT_BITS;
    }
}
