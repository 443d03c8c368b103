/* The passes of one step of ICP (refine/icp.c). A point at p from the view's middle, with normal n, that lies
 * d from the measured surface gives the row (p x n, n, d), in 16-bit integers. The products of the columns
 * are then exact, in whatever order they are summed. As in a comparison, the scattered reads have loops to
 * themselves. */
#pragma once

#include "base/frame.h"
#include "vision/objects/kernels/icp_step.h"

static const float SILHOUETTE_WEIGHT = 0.1F; /* of the whole silhouette, against the whole cloud */
static const float SILHOUETTE_GATES = 1.5F;  /* a gap of this many gates is past the edge */
static const float MOST_OVERHANG_M = 0.025F;
enum { EDGE_HALVINGS = 3, ICP_ROWS = VIEW_POINTS + SILHOUETTE_POINTS, ROWS_A_VECTOR = 32 };
enum { READS_AT_ONCE = 16, NO_PIXEL = INT32_MIN /* without its sign, a pixel that can be read */ };

struct icp_rows {
    int16_t columns[ICP_COLUMNS][ICP_ROWS];
};

/* The pixel that holds (x, y), counted from its corner; NO_PIXEL outside the image. */
static inline int pixel_at(const struct camera *camera, float x, float y)
{
    int column = (int)clamp_float(x + 1, 0, (float)camera->width + 1) - 1;
    int row = (int)clamp_float(y + 1, 0, (float)camera->height + 1) - 1;
    int inside = (min_int(column, row) >= 0) & (min_int(camera->width - column, camera->height - row) > 0);
    return inside ? row * camera->width + column : NO_PIXEL;
}

static inline void read_pixels(const uint16_t *image, const int32_t *pixels, int count,
                               int32_t *restrict values)
{
    for (int first = 0; first < count; first += READS_AT_ONCE)
        for (int i = 0; i < READS_AT_ONCE; i++)
            values[first + i] = image[pixels[first + i] & INT32_MAX];
}

/* `unit` is 0 for a row that is left out. */
static inline void write_row(struct icp_rows *restrict rows, int row, struct vec3 arm, struct vec3 normal,
                             float distance, float unit, float per_radius)
{
    struct vec3 turn = vec3_scale(vec3_cross(arm, normal), unit * per_radius),
                shift = vec3_scale(normal, unit);
    const float values[ICP_COLUMNS] = {turn.x, turn.y, turn.z, shift.x, shift.y, shift.z, distance * unit};
    for (int i = 0; i < ICP_COLUMNS; i++)
        rows->columns[i][row] = (int16_t)(int)values[i];
}

static inline void write_cloud_rows(const struct icp_step *step, struct icp_rows *restrict rows,
                                    struct icp_sums *sums)
{
    const struct camera camera = step->image->camera;
    const struct pose pose = step->pose;
    const float gate_m = step->gate_m, per_gate = 1 / gate_m, per_radius = 1 / step->radius_m;
    const struct view_cloud *cloud = step->cloud;
    _Alignas(64) int32_t pixels[VIEW_POINTS], depth_mm[VIEW_POINTS];
    int count = step->point_count, near_count = 0, floating = 0;
    for (int i = 0; i < count; i++) {
        struct vec3 at = camera_project(&camera, pose_apply(&pose, cloud_point(cloud, i)));
        int pixel = pixel_at(&camera, at.x + 0.5F, at.y + 0.5F);
        pixels[i] = at.z <= 0 ? NO_PIXEL : pixel;
    }
    read_pixels(step->image->measured_mm, pixels, count, depth_mm);
    for (int i = 0; i < count; i++) {
        struct vec3 arm = mat3_apply(&pose.rotation, cloud_point(cloud, i)),
                    point = vec3_add(arm, pose.position);
        struct vec3 normal = mat3_apply(&pose.rotation, cloud_normal(cloud, i));
        float slant = vec3_dot(normal, point) / point.z,
              gap_m = (float)depth_mm[i] * (1 / MM_PER_M) - point.z;
        float distance = clamp_float(slant * gap_m * per_gate, -1, 1);
        int measured = (slant < -LEAST_FACING) & (pixels[i] >= 0) & (depth_mm[i] != NO_DEPTH);
        int near = measured & (fabsf(distance) < 1) & (fabsf(gap_m) < 2 * gate_m);
        near_count += near;
        floating += measured & ~near & (gap_m > 0);
        write_row(rows, i, arm, normal, distance, (float)(ICP_UNIT & -near), per_radius);
    }
    sums->near = near_count;
    sums->floating = floating;
}

/* Where each silhouette point is in the image, and its way inwards, in pixels and metres of depth for each
 * metre. */
struct silhouette_rays {
    float x[SILHOUETTE_POINTS], y[SILHOUETTE_POINTS], z[SILHOUETTE_POINTS];
    float dx[SILHOUETTE_POINTS], dy[SILHOUETTE_POINTS], dz[SILHOUETTE_POINTS];
};

/* How far the surface lies behind each ray at `inwards_m`; 0 outside the image. It reads filled depth,
 * because a hole beside an edge is the shadow on what is behind. */
static inline void probe_rays(const struct icp_step *step, const struct silhouette_rays *rays,
                              const float *inwards_m, float less_m, float *restrict gaps_m)
{
    const struct camera camera = step->image->camera;
    _Alignas(64) int32_t pixels[SILHOUETTE_POINTS], depth_mm[SILHOUETTE_POINTS];
    int count = step->silhouette_count;
    for (int i = 0; i < count; i++)
        pixels[i] = pixel_at(&camera, rays->x[i] + rays->dx[i] * (inwards_m[i] - less_m),
                             rays->y[i] + rays->dy[i] * (inwards_m[i] - less_m));
    read_pixels(step->image->filled_mm, pixels, count, depth_mm);
    for (int i = 0; i < count; i++) {
        float depth_m = (float)(depth_mm[i] == NO_DEPTH ? UINT16_MAX : depth_mm[i]) * (1 / MM_PER_M);
        gaps_m[i] = (depth_m - rays->z[i] - rays->dz[i] * (inwards_m[i] - less_m)) * (float)(pixels[i] >= 0);
    }
}

/* How far each silhouette point hangs over the edge of the measured surface, found by halving; 0 if it does
 * not. */
static inline void find_overhangs(const struct icp_step *step, const struct silhouette_rays *rays,
                                  float *restrict overhangs_m)
{
    const float gate_m = SILHOUETTE_GATES * step->gate_m;
    _Alignas(64) float outer_m[SILHOUETTE_POINTS], inner_m[SILHOUETTE_POINTS], middle_m[SILHOUETTE_POINTS];
    int count = step->silhouette_count;
    for (int i = 0; i < count; i++)
        overhangs_m[i] = MOST_OVERHANG_M;
    probe_rays(step, rays, overhangs_m, MOST_OVERHANG_M, outer_m);
    probe_rays(step, rays, overhangs_m, 0, inner_m);
    for (int halving = 1; halving <= EDGE_HALVINGS; halving++) {
        float span_m = MOST_OVERHANG_M / (float)(1 << halving);
        probe_rays(step, rays, overhangs_m, span_m, middle_m);
        for (int i = 0; i < count; i++)
            overhangs_m[i] -= span_m * (float)(middle_m[i] < gate_m);
    }
    for (int i = 0; i < count; i++)
        overhangs_m[i] *= (float)((i < step->silhouette->count) & (outer_m[i] > gate_m) &
                                  (fabsf(inner_m[i]) < gate_m + MOST_OVERHANG_M));
}

/* Pulls in the silhouette where it overhangs. It never pushes out, as the rest of the surface may be another
 * side of the object, or another object. */
static inline void write_silhouette_rows(const struct icp_step *step, struct icp_rows *restrict rows)
{
    const struct camera camera = step->image->camera;
    const struct pose pose = step->pose;
    const struct silhouette *silhouette = step->silhouette;
    int count = step->silhouette_count, first = step->point_count;
    const float unit = ICP_UNIT * sqrtf(SILHOUETTE_WEIGHT * (float)first / (float)count);
    const float per_gate = 1 / step->gate_m, per_radius = 1 / step->radius_m, most_gates = 3;
    _Alignas(64) struct silhouette_rays rays;
    _Alignas(64) float overhangs_m[SILHOUETTE_POINTS];
    for (int i = 0; i < count; i++) {
        struct vec3 at = camera_project(&camera, pose_apply(&pose, silhouette_point(silhouette, i)));
        struct vec3 out = mat3_apply(&pose.rotation, silhouette_outwards(silhouette, i));
        rays.x[i] = at.x + 0.5F;
        rays.y[i] = at.y + 0.5F;
        rays.z[i] = at.z;
        rays.dx[i] = -out.x * camera.fx * (1 / at.z);
        rays.dy[i] = -out.y * camera.fy * (1 / at.z);
        rays.dz[i] = -out.z;
    }
    find_overhangs(step, &rays, overhangs_m);
    for (int i = 0; i < count; i++)
        write_row(rows, first + i, mat3_apply(&pose.rotation, silhouette_point(silhouette, i)),
                  mat3_apply(&pose.rotation, silhouette_outwards(silhouette, i)),
                  -min_float(overhangs_m[i] * per_gate, most_gates), unit * (float)(overhangs_m[i] > 0),
                  per_radius);
}

/* No sum passes 2 * VIEW_POINTS * ICP_UNIT^2, which is under 2^31. */
static inline void icp_sums(const struct icp_step *step, struct icp_sums *sums)
{
    _Alignas(64) struct icp_rows rows;
    int count = round_up(step->point_count + step->silhouette_count, ROWS_A_VECTOR);
    *sums = (struct icp_sums){0};
    for (int i = 0; i < ICP_COLUMNS; i++)
        __builtin_memset(rows.columns[i] + count - ROWS_A_VECTOR, 0, ROWS_A_VECTOR * sizeof(int16_t));
    write_cloud_rows(step, &rows, sums);
    if (step->silhouette_count > 0)
        write_silhouette_rows(step, &rows);
    for (int i = 0; i < ICP_COLUMNS; i++) {
        for (int j = 0; j <= i; j++) {
            int sum = 0;
            for (int row = 0; row < count; row++)
                sum += rows.columns[i][row] * rows.columns[j][row];
            sums->products[i][j] = sum;
        }
    }
}
