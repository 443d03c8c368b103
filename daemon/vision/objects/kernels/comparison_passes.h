/* The passes of a comparison. Only the reads from the frame are scattered, so they have a loop to themselves,
 * and the compiler turns the others into vectors. Sums are of integers, which makes their order immaterial.
 */
#pragma once

#include <stdlib.h>

#include "base/frame.h"
#include "vision/objects/kernels/comparison.h"

static const float TOLERANCE_M = 0.008F; /* at a metre */
static const float GAP_TOLERANCES = 3;   /* along the line of sight, which may graze the surface */
static const float FLAT_VARIANCE = 60;   /* of a colour that is too even to correlate */
enum { COMPARISON_UNIT = 1024, TINT_CHANNELS = 3, NOT_MET = -1 };

struct laid_points {
    int32_t pixels[VIEW_POINTS];
    float depth_m[VIEW_POINTS], slant[VIEW_POINTS];
    float normal_x[VIEW_POINTS], normal_y[VIEW_POINTS], normal_z[VIEW_POINTS];

    int32_t measured_mm[VIEW_POINTS], filled_mm[VIEW_POINTS], ids[VIEW_POINTS];
    float seen_x[VIEW_POINTS], seen_y[VIEW_POINTS], seen_z[VIEW_POINTS];
    struct tint tints[VIEW_POINTS];

    int32_t on[VIEW_POINTS], coloured[VIEW_POINTS]; /* 1 or 0 */
};

static inline int lay_points(const struct comparison_task *task, struct laid_points *restrict laid,
                             int32_t *restrict cells)
{
    const struct camera camera = task->surface->image.camera, grid = task->surface->grid;
    const struct pose pose = task->pose;
    int facing = 0;
    for (int i = 0; i < task->point_count; i++) {
        struct vec3 point = pose_apply(&pose, cloud_point(task->cloud, i));
        struct vec3 normal = mat3_apply(&pose.rotation, cloud_normal(task->cloud, i));
        struct vec3 at = camera_project(&camera, point);
        float slant = vec3_dot(normal, point) * (1 / point.z);
        int faces = slant < -LEAST_FACING, cell = grid_cell_at(&grid, point) & -faces;
        int x = (int)clamp_float(at.x + 0.5F, 0, (float)camera.width - 1);
        int y = (int)clamp_float(at.y + 0.5F, 0, (float)camera.height - 1);
        facing += faces;
        cells[i] = cell;
        laid->pixels[i] = y * camera.width + x;
        laid->depth_m[i] = point.z;
        laid->slant[i] = slant;
        laid->normal_x[i] = normal.x;
        laid->normal_y[i] = normal.y;
        laid->normal_z[i] = normal.z;
    }
    return facing;
}

static inline void read_under_points(const struct comparison_task *task, const int32_t *cells,
                                     struct laid_points *restrict laid)
{
    const struct surface *surface = task->surface;
    for (int i = 0; i < task->point_count; i++) {
        int pixel = laid->pixels[i], cell = cells[i];
        laid->measured_mm[i] = surface->image.measured_mm[pixel];
        laid->filled_mm[i] = surface->image.filled_mm[pixel];
        laid->ids[i] = task->segment_ids[cell];
        laid->seen_x[i] = surface->normal_x[cell];
        laid->seen_y[i] = surface->normal_y[cell];
        laid->seen_z[i] = surface->normal_z[cell];
        laid->tints[i] = surface->tints[cell];
    }
}

/* Leaves an id only where the point is on or behind the surface. */
static inline void compare_depth(const struct comparison_task *task, struct laid_points *restrict laid,
                                 struct comparison *restrict comparison)
{
    const float tolerance_m = TOLERANCE_M * noise_factor(&task->surface->image.sensor, task->pose.position.z),
                reach_m = GAP_TOLERANCES * tolerance_m;
    int squares = 0, close = 0, count = task->point_count;
    for (int i = 0; i < count; i++) {
        float gap_m = (float)laid->filled_mm[i] * (1 / MM_PER_M) - laid->depth_m[i];
        float distance = laid->slant[i] * gap_m * (1 / tolerance_m);
        int seen = comparison->cells[i] != OUTSIDE_CELL, measured = seen & (laid->measured_mm[i] != NO_DEPTH),
            hole = seen & ~measured;
        int on = measured & (fabsf(distance) < 1) & (fabsf(gap_m) < reach_m),
            through = measured & ~on & (gap_m > 0);
        int over_hole = hole & ((laid->filled_mm[i] == NO_DEPTH) | (gap_m > reach_m));
        comparison->states[i] = (POINT_OUTSIDE & -(~seen & (laid->slant[i] < -LEAST_FACING))) |
                                (POINT_ON & -on) | (POINT_THROUGH & -through) |
                                (POINT_BEHIND & -(measured & ~on & ~through)) |
                                ((POINT_IN_HOLE & -hole) + over_hole);
        close += on & (fabsf(distance) < 1.0F / 3);
        squares += (int)(min_float(distance * distance, 1) * COMPARISON_UNIT) & -on;
        comparison->distances[i] = on ? distance : 0;
        laid->on[i] = on;
        laid->coloured[i] = on | hole;
        laid->ids[i] |= (measured & ~through) - 1;
    }
    for (int state = 0; state < POINT_STATE_COUNT; state++) {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += comparison->states[i] == state;
        comparison->counts[state] = sum;
    }
    comparison->close = close;
    comparison->residual_m =
        tolerance_m *
        sqrtf((float)squares / (float)(COMPARISON_UNIT * max_int(comparison->counts[POINT_ON], 1)));
}

static inline void compare_normals(int count, const struct laid_points *laid, struct comparison *comparison)
{
    int cosines = 0, x = 0, y = 0, z = 0;
    for (int i = 0; i < count; i++) {
        struct vec3 normal = vec3_scale(vec3(laid->normal_x[i], laid->normal_y[i], laid->normal_z[i]),
                                        (float)(laid->on[i] * COMPARISON_UNIT));
        cosines += (int)vec3_dot(normal, vec3(laid->seen_x[i], laid->seen_y[i], laid->seen_z[i]));
        x += (int)normal.x;
        y += (int)normal.y;
        z += (int)normal.z;
    }
    float each = 1 / (float)(COMPARISON_UNIT * max_int(comparison->counts[POINT_ON], 1));
    comparison->normals = (float)cosines * each;
    comparison->flatness = vec3_length(vec3((float)x, (float)y, (float)z)) * each;
}

/* The mean product of two channels, less the product of their means. */
static inline struct vec3 central_moment(const int products[TINT_CHANNELS], const int a[TINT_CHANNELS],
                                         const int b[TINT_CHANNELS], double each)
{
    float moment[TINT_CHANNELS];
    for (int channel = 0; channel < TINT_CHANNELS; channel++)
        moment[channel] = (float)((products[channel] - a[channel] * each * b[channel]) * each);
    return vec3(moment[0], moment[1], moment[2]);
}

static inline struct vec3 mean_colour(const int sums[TINT_CHANNELS], double each)
{
    return vec3((float)(sums[0] * each), (float)(sums[1] * each - TINT_GREY),
                (float)(sums[2] * each - TINT_GREY));
}

static inline struct colour_comparison compare_colours(const struct comparison_task *task,
                                                       const struct laid_points *laid)
{
    int taught[TINT_CHANNELS] = {0}, seen[TINT_CHANNELS] = {0}, products[TINT_CHANNELS] = {0};
    int taught_squares[TINT_CHANNELS] = {0}, seen_squares[TINT_CHANNELS] = {0}, shade = 0, chroma = 0,
        count = 0;
    for (int i = 0; i < task->point_count; i++) {
        uint32_t a = tint_bits(&task->cloud->tints[i]) & -laid->coloured[i],
                 b = tint_bits(&laid->tints[i]) & -laid->coloured[i];
        int gaps[TINT_CHANNELS];
        for (int channel = 0; channel < TINT_CHANNELS; channel++, a >>= 8, b >>= 8) {
            int was = (int)(a & UINT8_MAX), is = (int)(b & UINT8_MAX);
            taught[channel] += was;
            seen[channel] += is;
            taught_squares[channel] += was * was;
            seen_squares[channel] += is * is;
            products[channel] += was * is;
            gaps[channel] = abs(was - is);
        }
        shade += gaps[0];
        chroma += min_int(gaps[1] + gaps[2], MOST_TINT_GAP);
        count += laid->coloured[i];
    }
    double each = 1.0 / max_int(count, 1);
    struct colour_comparison colours = {mean_colour(taught, each),
                                        mean_colour(seen, each),
                                        central_moment(taught_squares, taught, taught, each),
                                        central_moment(seen_squares, seen, seen, each),
                                        central_moment(products, taught, seen, each),
                                        (float)(shade * each),
                                        (float)(chroma * each),
                                        0};
    const struct vec3 all = {1, 1, 1};
    colours.correlation =
        vec3_dot(colours.covariance, all) / sqrtf((vec3_dot(colours.taught_variance, all) + FLAT_VARIANCE) *
                                                  (vec3_dot(colours.seen_variance, all) + FLAT_VARIANCE));
    return colours;
}

/* Takes the segments out of the ids one at a time, as there are few. */
static inline void count_segments(int count, struct laid_points *laid, struct comparison *comparison)
{
    for (int next = 0; comparison->segment_count < COMPARISON_SEGMENTS;) {
        while (next < count && laid->ids[next] == NOT_MET)
            next++;
        if (next == count)
            return;
        int id = laid->ids[next], met = 0, on = 0;
        for (int i = 0; i < count; i++) {
            int same = laid->ids[i] == id;
            met += same;
            on += same & laid->on[i];
            laid->ids[i] |= -same;
        }
        comparison->segments[comparison->segment_count++] = (struct segment_hits){id, on, met - on};
    }
}

static inline void compare_view(const struct comparison_task *task, struct comparison *comparison)
{
    _Alignas(64) struct laid_points laid;
    comparison->facing = lay_points(task, &laid, comparison->cells);
    comparison->count = task->point_count;
    comparison->segment_count = 0;
    read_under_points(task, comparison->cells, &laid);
    compare_depth(task, &laid, comparison);
    compare_normals(task->point_count, &laid, comparison);
    comparison->colours = compare_colours(task, &laid);
    count_segments(task->point_count, &laid, comparison);
}

/* By brute force, against the first COVER_POINTS of the cloud. */
static inline int count_covered(const struct view_cloud *cloud, const struct vec3 *points, int count,
                                float reach_m)
{
    int covered = 0;
    for (int k = 0; k < count; k++) {
        int near = 0;
        for (int i = 0; i < COVER_POINTS; i++) {
            struct vec3 gap = vec3_sub(cloud_point(cloud, i), points[k]);
            near |= vec3_dot(gap, gap) < reach_m * reach_m;
        }
        covered += near;
    }
    return covered;
}
