/* The normals of a surface of revolution all meet its axis (Pottmann and Randrup, "Rotational and helical
 * surface approximation for reverse engineering", 1998). For each direction, RANSAC finds the point where
 * most of them meet, and trial turns about it measure how much of the mesh is round. */
#include "vision/teach/axis_search.h"

#include "base/random.h"
#include "vision/teach/symmetry_search.h"

static const float LEAST_ROUND_SHARE = 0.65F;
static const float LEAST_ASYMMETRIC_SHARE = 0.015F;
static const float LEAST_CROSSING = 0.5F; /* the sine between two normals, for their lines to fix a point */
static const float SIDEWAYS = 0.6F;       /* the least part of a normal that lies across the axis */
static const float NEAR_AXIS_RADII = 0.05F;
static const float TRIAL_TURNS_RAD[] = {1.3F, 3.0F, 4.4F};
enum { AXIS_SAMPLES = 400, AXIS_TRIALS = 48 };

/* A point's normal, as a line in the plane across an axis: the places p with dot(across, p) = offset_m. */
struct normal_line {
    struct vec3 across;
    float offset_m;
};

/* The point that is nearest to those of the lines that pass within reach of `guess`. Returns their number. */
static int meet_lines(const struct normal_line *lines, int count, struct vec3 axis, float reach_m,
                      struct vec3 *guess)
{
    struct vec3 pull = {0};
    int near = 0;
    for (int i = 0; i < count; i++) {
        float miss_m = lines[i].offset_m - vec3_dot(lines[i].across, *guess);
        if (fabsf(miss_m) < reach_m) {
            pull = vec3_add(pull, vec3_scale(lines[i].across, miss_m));
            near++;
        }
    }
    pull = vec3_sub(pull, vec3_scale(axis, vec3_dot(pull, axis)));
    *guess = vec3_add(*guess, vec3_scale(pull, 2 / (float)max_int(near, 1)));
    return near;
}

static struct vec3 find_centre(const struct point_grid *grid, struct vec3 axis)
{
    struct normal_line lines[AXIS_SAMPLES];
    struct random random = {0};
    struct vec3 best = {0};
    int count = 0, most = 0;
    for (int i = 0; i < grid->count && count < AXIS_SAMPLES; i++) {
        struct vec3 across = vec3_cross(axis, grid->points[i].normal);
        lines[count] =
            (struct normal_line){vec3_unit(across), vec3_dot(vec3_unit(across), grid->points[i].point)};
        count += vec3_length(across) > SIDEWAYS;
    }
    for (int trial = 0; trial < AXIS_TRIALS && count > 0; trial++) {
        struct normal_line a = lines[random_below(&random, count)], b = lines[random_below(&random, count)];
        float sine = vec3_dot(vec3_cross(a.across, b.across), axis);
        if (fabsf(sine) < LEAST_CROSSING)
            continue;
        struct vec3 sum = vec3_sub(vec3_scale(b.across, a.offset_m), vec3_scale(a.across, b.offset_m));
        struct vec3 centre = vec3_scale(vec3_cross(sum, axis), 1 / sine);
        meet_lines(lines, count, axis, 2 * NEAR_AXIS_RADII * grid->radius_m, &centre);
        int near = meet_lines(lines, count, axis, NEAR_AXIS_RADII * grid->radius_m, &centre);
        if (near > most) {
            most = near;
            best = centre;
        }
    }
    return best;
}

/* An asymmetric point leaves the surface at most turns. */
static bool gather_asymmetric(const struct point_grid *grid, struct revolution *revolution)
{
    enum { TURNS = sizeof TRIAL_TURNS_RAD / sizeof TRIAL_TURNS_RAD[0] };
    struct pose turns[TURNS];
    int count = 0, tried = 0;
    for (int k = 0; k < TURNS; k++)
        turns[k] = revolution_motion(revolution, TRIAL_TURNS_RAD[k]);
    for (; tried < grid->count && count < ASYMMETRIC_POINTS; tried++) {
        const struct surface_sample *point = &grid->points[tried];
        int kept = 0;
        for (int k = 0; k < TURNS; k++)
            kept += point_grid_keeps(grid, tried, &turns[k], revolution->by_colour);
        if (2 * kept < TURNS)
            cloud_put(&revolution->asymmetric, count++, point->point, point->normal, point->tint);
    }
    return count == ASYMMETRIC_POINTS && (float)count > LEAST_ASYMMETRIC_SHARE * (float)tried;
}

void revolution_find(const struct point_grid *grid, const struct mat3 *frames, int frame_count,
                     bool has_colour, struct revolution *revolution)
{
    float best = LEAST_ROUND_SHARE;
    for (int i = 0; i < 3 * frame_count; i++) {
        struct vec3 axis = frames[i / 3].row[i % 3], centre = find_centre(grid, axis);
        float share = point_grid_overlap(grid, turn_about(centre, vec3_scale(axis, TRIAL_TURNS_RAD[0] / 2)),
                                         false, best);
        if (share > best)
            share = min_float(
                share, point_grid_overlap(grid, turn_about(centre, vec3_scale(axis, TRIAL_TURNS_RAD[0])),
                                          false, best));
        if (share > best) {
            best = share;
            revolution->centre = centre;
            revolution->axis = axis;
        }
    }
    if (best == LEAST_ROUND_SHARE)
        return;
    revolution->exists = gather_asymmetric(grid, revolution);
    revolution->by_colour = !revolution->exists && has_colour;
    if (revolution->by_colour)
        revolution->exists = gather_asymmetric(grid, revolution);
}
