/* The box of least footprint round an axis, by exhaustive search: the points' extents are taken along 32
 * directions over half a turn, and the pair at right angles with the smallest product wins. */
#include "vision/sensor/box_fit.h"

#include "vision/sensor/normal_modes.h"

enum { YAW_STEPS = 16, NORMAL_VOTERS = 48 };
static const float SAME_FACE = 0.95F; /* a cosine */

/* Along a set of directions at once, so that the loop over them is a few vectors wide. */
struct extents {
    float low[2 * YAW_STEPS], high[2 * YAW_STEPS];
};

struct box box_fit(const struct vec3 *points, int count, struct vec3 axis)
{
    struct mat3 frame = mat3_rotation_between(vec3(0, 0, 1), axis), to_frame = mat3_transpose(frame);
    const float step_rad = PI_F / 2 / YAW_STEPS, step_cosine = cosf(step_rad), step_sine = sinf(step_rad);
    float cosines[2 * YAW_STEPS] = {1}, sines[2 * YAW_STEPS] = {0}, bottom = INFINITY, top = -INFINITY;
    struct extents extents = {{INFINITY}, {-INFINITY}};
    for (int k = 1; k < 2 * YAW_STEPS; k++) {
        cosines[k] = cosines[k - 1] * step_cosine - sines[k - 1] * step_sine;
        sines[k] = sines[k - 1] * step_cosine + cosines[k - 1] * step_sine;
        extents.low[k] = INFINITY;
        extents.high[k] = -INFINITY;
    }
    for (int i = 0; i < count; i++) {
        struct vec3 point = mat3_apply(&to_frame, points[i]);
        bottom = min_float(bottom, point.z);
        top = max_float(top, point.z);
#pragma GCC unroll 1
        for (int k = 0; k < 2 * YAW_STEPS; k++) {
            float along = point.x * cosines[k] + point.y * sines[k];
            extents.low[k] = min_float(extents.low[k], along);
            extents.high[k] = max_float(extents.high[k], along);
        }
    }
    int best = 0;
    float least_m2 = INFINITY;
    for (int k = 0; k < YAW_STEPS; k++) {
        float area_m2 =
            (extents.high[k] - extents.low[k]) * (extents.high[k + YAW_STEPS] - extents.low[k + YAW_STEPS]);
        if (area_m2 < least_m2) {
            least_m2 = area_m2;
            best = k;
        }
    }
    struct vec3 low = vec3(extents.low[best], extents.low[best + YAW_STEPS], bottom);
    struct vec3 high = vec3(extents.high[best], extents.high[best + YAW_STEPS], top);
    struct mat3 rotation = mat3_multiply(frame, mat3_rotation(vec3(0, 0, step_rad * (float)best)));
    return (struct box){{rotation, mat3_apply(&rotation, vec3_scale(vec3_add(low, high), 0.5F))},
                        {high.x - low.x, high.y - low.y, high.z - low.z}};
}

struct vec3 box_face_normal(const struct surface *surface, const int *cells, int count)
{
    struct vec3 normals[NORMAL_VOTERS], sums[MODE_STARTS] = {0}, best = {0};
    int voters = min_int(count, NORMAL_VOTERS), trials = min_int(voters, MODE_STARTS);
    for (int i = 0; i < voters; i++)
        normals[i] = surface_normal(surface, cells[i * count / voters]);
    for (int trial = 0; trial < trials; trial++)
        sums[trial] = normals[trial * voters / trials];
    sum_like_normals(normals, voters, SAME_FACE, sums);
    for (int trial = 0; trial < trials; trial++)
        if (vec3_dot(sums[trial], sums[trial]) > vec3_dot(best, best))
            best = sums[trial];
    return vec3_unit(best);
}

static int rank_of_side(const float size_m[3], int side)
{
    int rank = 0;
    for (int other = 0; other < 3; other++)
        rank += size_m[other] > size_m[side] || (size_m[other] == size_m[side] && other < side);
    return rank;
}

struct box box_rank_sides(struct box box)
{
    struct mat3 axes = mat3_transpose(box.pose.rotation), ranked_axes = axes;
    struct box ranked = box;
    for (int side = 0; side < 3; side++) {
        ranked.size_m[rank_of_side(box.size_m, side)] = box.size_m[side];
        ranked_axes.row[rank_of_side(box.size_m, side)] = axes.row[side];
    }
    ranked_axes.row[2] = vec3_cross(ranked_axes.row[0], ranked_axes.row[1]);
    ranked.pose.rotation = mat3_transpose(ranked_axes);
    return ranked;
}

struct box box_complete(struct box box, const float ranked_size_m[3])
{
    struct mat3 axes = mat3_transpose(box.pose.rotation);
    struct vec3 sight = vec3_unit(box.pose.position);
    struct box whole = box;
    for (int side = 0; side < 3; side++) {
        float missing_m = max_float(ranked_size_m[rank_of_side(box.size_m, side)] - box.size_m[side], 0);
        float away = clamp_float(2 * vec3_dot(axes.row[side], sight), -1, 1);
        whole.size_m[side] += missing_m;
        whole.pose.position = vec3_add(whole.pose.position, vec3_scale(axes.row[side], away * missing_m / 2));
    }
    return whole;
}
