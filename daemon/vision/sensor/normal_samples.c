/* Depth is thinned to about 0.9 degrees a pixel. A normal is the cross product of the central differences of
 * the points round it. */
#include "vision/sensor/normal_samples.h"

#include "vision/sensor/thinning.h"

#define SAMPLE_FOCAL_PX 65.0F
#define FARTHEST_M 7.0F

static void put_sample(struct normal_samples *samples, int i, struct vec3 point, struct vec3 normal)
{
    samples->points[0][i] = point.x;
    samples->points[1][i] = point.y;
    samples->points[2][i] = point.z;
    samples->normals[0][i] = normal.x;
    samples->normals[1][i] = normal.y;
    samples->normals[2][i] = normal.z;
}

static void take_samples(const struct frame *frame, enum cpu_level level, struct normal_samples *samples)
{
    uint16_t depth_mm[MOST_NORMAL_SAMPLES];
    struct vec3 points[MOST_NORMAL_SAMPLES] = {0};
    struct thin_depth thin = {.depth_mm = depth_mm};
    thinning_apply(frame, thinning_step(&frame->camera, SAMPLE_FOCAL_PX, MOST_NORMAL_SAMPLES), level, &thin);
    const struct camera camera = thin.camera;
    const float per_fx = 1 / camera.fx, per_fy = 1 / camera.fy;
    for (int y = 0; y < camera.height; y++)
        for (int x = 0; x < camera.width; x++)
            points[y * camera.width + x] =
                vec3_scale(vec3((x - camera.cx) * per_fx, (y - camera.cy) * per_fy, 1),
                           depth_mm[y * camera.width + x] * (1 / MM_PER_M));
    int count = 0;
    for (int quarter = 0; quarter < 4; quarter++)
        for (int y = 1 + (quarter == 1 || quarter == 2); y < camera.height - 1; y += 2)
            for (int x = 1 + quarter % 2; x < camera.width - 1; x += 2) {
                int pixel = y * camera.width + x;
                struct vec3 normal = thin_normal(&thin, points, pixel);
                put_sample(samples, count, points[pixel], normal);
                count += vec3_dot(normal, normal) > 0 && points[pixel].z < FARTHEST_M;
            }
    for (int lane = 0; lane < SAMPLE_LANES; lane++)
        put_sample(samples, count + lane, vec3(0, 0, 0), vec3(0, 0, 0));
    samples->level = level;
    samples->count = count;
    samples->area_at_1_m = per_fx * per_fy;
}

COMPILE_FOR_LEVELS(void, take_samples,
                   (const struct frame *frame, enum cpu_level level, struct normal_samples *samples),
                   (frame, level, samples))

void normal_samples_take(const struct frame *frame, enum cpu_level level, struct normal_samples *samples)
{
    take_samples_by_level[level](frame, level, samples);
}
