/* RANSAC with a fixed set of triples, so that it repeats, and then least squares on the inliers. */
#include "vision/world/backdrop.h"

#include "base/algebra.h"

enum { SIDE_SAMPLES = 8, RING_SAMPLES = 4 * SIDE_SAMPLES, LEAST_INLIERS = 10, MARGIN_PX = 4 };

#define INLIER_NOISES 2.0F

struct ring {
    int count;
    struct vec3 points[RING_SAMPLES];
    size_t pixels[RING_SAMPLES];
};

static void sample_ring(const struct frame *frame, struct kinectd_box2d outline, struct ring *ring)
{
    const struct camera *camera = &frame->camera;
    int left = outline.x - MARGIN_PX, right = outline.x + outline.width + MARGIN_PX,
        top = outline.y - MARGIN_PX, bottom = outline.y + outline.height + MARGIN_PX;
    const int corners[][2] = {{left, top}, {right, top}, {right, bottom}, {left, bottom}, {left, top}};
    ring->count = 0;
    for (int i = 0; i < RING_SAMPLES; i++) {
        const int *from = corners[i / SIDE_SAMPLES], *to = corners[i / SIDE_SAMPLES + 1];
        int x = from[0] + (to[0] - from[0]) * (i % SIDE_SAMPLES) / SIDE_SAMPLES,
            y = from[1] + (to[1] - from[1]) * (i % SIDE_SAMPLES) / SIDE_SAMPLES;
        size_t pixel = (size_t)y * camera->width + x;
        if (x < 0 || x >= camera->width || y < 0 || y >= camera->height || frame->depth_mm[pixel] == NO_DEPTH)
            continue;
        ring->pixels[ring->count] = pixel;
        ring->points[ring->count++] =
            camera_lift(camera, (float)x, (float)y, frame->depth_mm[pixel] / MM_PER_M);
    }
}

static bool is_inlier(const struct frame *frame, const struct plane *plane, struct vec3 point)
{
    return fabsf(plane_height_m(plane, point)) < INLIER_NOISES * sensor_noise_m(&frame->sensor, point.z);
}

static int find_plane(const struct frame *frame, const struct ring *ring, struct plane *best)
{
    int most = 0;
    for (int first = 0; first < ring->count; first += 2) {
        int apart = ring->count / (first % 4 ? 3 : 6);
        struct vec3 a = ring->points[first], b = ring->points[(first + apart) % ring->count],
                    c = ring->points[(first + 2 * apart) % ring->count];
        struct vec3 normal = vec3_unit(vec3_cross(vec3_sub(b, a), vec3_sub(c, a)));
        struct plane plane = {normal, -vec3_dot(normal, a)};
        int inliers = 0;
        for (int i = 0; i < ring->count && vec3_dot(normal, normal) > 0; i++)
            inliers += is_inlier(frame, &plane, ring->points[i]);
        if (inliers > most) {
            most = inliers;
            *best = plane;
        }
    }
    return most;
}

struct backdrop backdrop_find(const struct frame *frame, struct kinectd_box2d outline)
{
    struct ring ring;
    struct plane plane = {0};
    sample_ring(frame, outline, &ring);
    if (ring.count < LEAST_INLIERS || find_plane(frame, &ring, &plane) < LEAST_INLIERS)
        return (struct backdrop){0};
    struct moments moments = {0};
    struct vec3 sum = {0};
    for (int i = 0; i < ring.count; i++) {
        if (!is_inlier(frame, &plane, ring.points[i]))
            continue;
        moments_add(&moments, ring.points[i]);
        const uint8_t *rgb = frame->rgb + 3 * ring.pixels[i];
        if (frame->has_colour)
            sum = vec3_add(sum, vec3(rgb[0], rgb[1], rgb[2]));
    }
    return (struct backdrop){true, moments_plane(&moments), vec3_scale(sum, 1 / (float)moments.count)};
}
