/* RANSAC on 64 cells of each large component: a trial plane passes through one of them, and the trial that
 * most lie on, in height and in normal, is refitted to those by least squares. */
#include "vision/sensor/peel.h"

#include "base/algebra.h"
#include "vision/sensor/normal_modes.h"

enum { PLANE_SAMPLES = 64, LEAST_PLANE_CELLS = 300, GOLDEN_STRIDE = 40503 };
static const float LEAST_PLANE_M2 = 0.015F;
static const float LEAST_PLANE_SHARE = 0.25F;
static const float PARALLEL = 0.93F;  /* a cosine */
static const float RISE_M = 0.007F;   /* at a metre */
static const float FLAT_RISES = 3.5F; /* the sensor bends planes, so what is parallel must rise more */

struct plane_samples {
    struct vec3 points[PLANE_SAMPLES], normals[PLANE_SAMPLES];
    float noises[PLANE_SAMPLES], area_m2;
};

static void take_samples(const struct surface *surface, const struct components *components, int component,
                         struct plane_samples *samples)
{
    int size = components->sizes[component], passed = 0, taken = 0;
    samples->area_m2 = 0;
    for (const struct run *run = components->runs; taken < PLANE_SAMPLES; run++) {
        if (run->component != component)
            continue;
        for (passed += run->length; taken < PLANE_SAMPLES && taken * size < passed * PLANE_SAMPLES; taken++) {
            int cell =
                run->first + ((taken + 1) * GOLDEN_STRIDE & UINT16_MAX) * run->length / (UINT16_MAX + 1);
            samples->points[taken] = surface_point(surface, cell);
            samples->noises[taken] = noise_factor(&surface->image.sensor, surface->depth_m[cell]);
            samples->normals[taken] = surface_normal(surface, cell);
            samples->area_m2 += surface_area_m2(surface, cell) * (float)size / PLANE_SAMPLES;
        }
    }
}

static bool lies_on(const struct plane *plane, const struct plane_samples *samples, int i, float rises)
{
    return (fabsf(plane_height_m(plane, samples->points[i])) < rises * RISE_M * samples->noises[i]) &
           (vec3_dot(plane->normal, samples->normals[i]) > PARALLEL);
}

static int trial_sample(int trial)
{
    return (2 * trial + 1) * PLANE_SAMPLES / (2 * MODE_STARTS);
}

static bool fit_plane(const struct plane_samples *samples, struct plane *plane)
{
    struct vec3 sums[MODE_STARTS];
    for (int trial = 0; trial < MODE_STARTS; trial++)
        sums[trial] = samples->normals[trial_sample(trial)];
    sum_like_normals(samples->normals, PLANE_SAMPLES, PARALLEL, sums);
    int most = 0;
    for (int trial = 0; trial < MODE_STARTS; trial++) {
        struct vec3 normal = vec3_unit(sums[trial]);
        struct plane tried = {normal, -vec3_dot(normal, samples->points[trial_sample(trial)])};
        int count = 0;
        for (int i = 0; i < PLANE_SAMPLES; i++)
            count += lies_on(&tried, samples, i, 2);
        if (count > most) {
            most = count;
            *plane = tried;
        }
    }
    float share = (float)most / PLANE_SAMPLES;
    if (share < LEAST_PLANE_SHARE || share * samples->area_m2 < LEAST_PLANE_M2)
        return false;
    struct moments moments = {0};
    for (int i = 0; i < PLANE_SAMPLES; i++)
        if (lies_on(plane, samples, i, 2))
            moments_add(&moments, samples->points[i]);
    *plane = moments_plane(&moments);
    return true;
}

static int peel_run(const struct surface *surface, const struct run *run, struct plane plane,
                    uint8_t *restrict classes)
{
    int width = surface->grid.width, first = run->first, count = 0;
    const float *ray_x = surface->ray_x + first % width, *depth_m = surface->smooth_m + first;
    const struct sensor sensor = surface->image.sensor;
    float row_slope = plane.normal.y * surface->ray_y[first / width] + plane.normal.z;
    const float *normal_x = surface->normal_x + first, *normal_y = surface->normal_y + first,
                *normal_z = surface->normal_z + first;
    for (int i = 0, length = run->length; i < length; i++) {
        float height_m = (plane.normal.x * ray_x[i] + row_slope) * depth_m[i] + plane.offset_m;
        float rise_m = RISE_M * noise_factor(&sensor, depth_m[i]);
        int tilted = vec3_dot(plane.normal, vec3(normal_x[i], normal_y[i], normal_z[i])) < PARALLEL;
        int raised = (height_m > FLAT_RISES * rise_m) | (tilted & (height_m > rise_m));
        classes[first + i] += raised;
        count += raised;
    }
    return count;
}

static int peel_components(const struct surface *surface, const struct components *components,
                           uint8_t *classes)
{
    int count = 0;
    for (int component = 1; component < components->count; component++) {
        struct plane_samples samples;
        struct plane plane = {0};
        if (components->sizes[component] < LEAST_PLANE_CELLS)
            continue;
        take_samples(surface, components, component, &samples);
        if (samples.area_m2 < LEAST_PLANE_M2 || !fit_plane(&samples, &plane))
            continue;
        for (const struct run *run = components->runs; run < components->runs + components->run_count; run++)
            if (run->component == component)
                count += peel_run(surface, run, plane, classes);
    }
    return count;
}

COMPILE_FOR_LEVELS(int, peel_components,
                   (const struct surface *surface, const struct components *components, uint8_t *classes),
                   (surface, components, classes))

int peel_planes(const struct surface *surface, const struct components *components, uint8_t *classes)
{
    return peel_components_by_level[surface->level](surface, components, classes);
}
