#include "vision/objects/teach/spindle.h"

#include "base/random.h"
#include "vision/objects/teach/symmetry.h"

static const float LEAST_ROUND_SHARE = 0.65F;
static const float LEAST_TELLING_SHARE = 0.015F;
static const float LEAST_CROSSING = 0.5F; /* the sine between two normals, for their lines to fix a point */
static const float SIDEWAYS = 0.6F;       /* the least part of a normal that lies across the axis */
static const float NEAR_AXIS_RADII = 0.05F;
static const float LEAST_GAIN = 3; /* in points */
static const float TRIAL_TURNS_RAD[] = {1.3F, 3.0F, 4.4F};
enum { AXIS_SAMPLES = 400, AXIS_TRIALS = 48, TURN_STEPS = 40 };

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

/* The normals of a round body all meet its axis. */
static struct vec3 find_centre(const struct skin *skin, struct vec3 axis)
{
    struct normal_line lines[AXIS_SAMPLES];
    struct random random = {0};
    struct vec3 best = {0};
    int count = 0, most = 0;
    for (int i = 0; i < skin->count && count < AXIS_SAMPLES; i++) {
        struct vec3 across = vec3_cross(axis, skin->points[i].normal);
        lines[count] =
            (struct normal_line){vec3_unit(across), vec3_dot(vec3_unit(across), skin->points[i].point)};
        count += vec3_length(across) > SIDEWAYS;
    }
    for (int trial = 0; trial < AXIS_TRIALS && count > 0; trial++) {
        struct normal_line a = lines[random_below(&random, count)], b = lines[random_below(&random, count)];
        float sine = vec3_dot(vec3_cross(a.across, b.across), axis);
        if (fabsf(sine) < LEAST_CROSSING)
            continue;
        struct vec3 sum = vec3_sub(vec3_scale(b.across, a.offset_m), vec3_scale(a.across, b.offset_m));
        struct vec3 centre = vec3_scale(vec3_cross(sum, axis), 1 / sine);
        meet_lines(lines, count, axis, 2 * NEAR_AXIS_RADII * skin->radius_m, &centre);
        int near = meet_lines(lines, count, axis, NEAR_AXIS_RADII * skin->radius_m, &centre);
        if (near > most) {
            most = near;
            best = centre;
        }
    }
    return best;
}

static struct pose turn_of(const struct spindle *spindle, float angle_rad)
{
    return turn_about(spindle->centre, vec3_scale(spindle->axis, angle_rad));
}

/* A telling point leaves the skin at most turns. */
static bool gather_telling(const struct skin *skin, struct spindle *spindle)
{
    enum { TURNS = sizeof TRIAL_TURNS_RAD / sizeof TRIAL_TURNS_RAD[0] };
    struct pose turns[TURNS];
    int count = 0, tried = 0;
    for (int k = 0; k < TURNS; k++)
        turns[k] = turn_of(spindle, TRIAL_TURNS_RAD[k]);
    for (; tried < skin->count && count < TELLING_POINTS; tried++) {
        const struct skin_point *point = &skin->points[tried];
        int kept = 0;
        for (int k = 0; k < TURNS; k++)
            kept += skin_keeps(skin, tried, &turns[k], spindle->by_colour);
        if (2 * kept < TURNS)
            cloud_put(&spindle->telling, count++, point->point, point->normal, point->tint);
    }
    return count == TELLING_POINTS && (float)count > LEAST_TELLING_SHARE * (float)tried;
}

void spindle_find(const struct skin *skin, const struct mat3 *frames, int frame_count, bool has_colour,
                  struct spindle *spindle)
{
    float best = LEAST_ROUND_SHARE;
    for (int i = 0; i < 3 * frame_count; i++) {
        struct vec3 axis = frames[i / 3].row[i % 3], centre = find_centre(skin, axis);
        float share =
            skin_kept_share(skin, turn_about(centre, vec3_scale(axis, TRIAL_TURNS_RAD[0] / 2)), false);
        if (share > best)
            share = min_float(
                share,
                skin_kept_share(skin, turn_about(centre, vec3_scale(axis, TRIAL_TURNS_RAD[0])), false));
        if (share > best) {
            best = share;
            spindle->centre = centre;
            spindle->axis = axis;
        }
    }
    if (best == LEAST_ROUND_SHARE)
        return;
    spindle->exists = gather_telling(skin, spindle);
    spindle->by_colour = !spindle->exists && has_colour;
    if (spindle->by_colour)
        spindle->exists = gather_telling(skin, spindle);
}

bool spindle_turn(const struct spindle *spindle, const struct match_kernels *kernels,
                  const struct surface *surface, const int32_t *segment_ids, struct pose *box)
{
    const struct pose start = *box;
    float best = 0;
    bool turned = false;
    for (int step = 0; step < TURN_STEPS; step++) {
        struct pose pose = pose_compose(start, turn_of(spindle, 2 * PI_F * (float)step / TURN_STEPS));
        struct tally tally;
        kernels->tally_view(
            &(struct tally_task){surface, segment_ids, &spindle->telling, TELLING_POINTS, pose}, &tally);
        float likeness =
            spindle->by_colour ? (tally.texture - tally.tint / MOST_TINT_GAP) / 2 + 0.5F : tally.normals;
        float fit = (float)tally.on * likeness - tally.floating;
        if (step == 0) {
            best = fit + LEAST_GAIN;
        } else if (fit > best) {
            best = fit;
            *box = pose;
            turned = true;
        }
    }
    return turned;
}
