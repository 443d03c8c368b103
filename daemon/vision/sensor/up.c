/* The Manhattan-world assumption: most surfaces are level or upright, so an axis u of the room maximises
 *
 *     sum over normals n of  w((n . u)^2) + 1.5 w(1 - (n . u)^2),   w(s) = max(0, 1 - s / t^2)^2  (Tukey).
 *
 * A coarse search finds one, and iteratively reweighted least squares refines it. The walls give the other
 * two. With no gravity and no hint, a linear classifier then says which of the six directions is up. */
#include "vision/sensor/up.h"

#include "base/memory.h"

enum {
    LEAST_SAMPLES = 100,
    SEARCH_SAMPLES = 300,
    TRIALS = 320, /* 8 degrees apart over a hemisphere */
    COARSE_ITERATIONS = 4,
    FINE_ITERATIONS = 2,

    HEIGHT_BINS = 141,
};

#define GOLDEN_ANGLE_RAD 2.39996323F
#define SEARCH_TOLERANCE 0.2F /* the sine of the angle at which a normal stops counting */
#define FINAL_TOLERANCE 0.12F
#define WALL_TOLERANCE 0.35F
#define LEVEL_WEIGHT 1.5F       /* a level surface fixes two angles, a wall only one */
#define LEAST_AGREEMENT 0.25F   /* the share of samples that must be level or upright */
#define LEAST_CONSTRAINT 0.004F /* the share that must hold up against turning, either way */
#define HEIGHT_BIN_M 0.1F
#define STEEPEST_PITCH_SINE 0.93F /* past 68 degrees, a floor cannot be told from a wall */
#define OUTLIER_SHARE 0.01F
/* In log odds. On held-out rooms these leave 4% of upright views in doubt. */
#define DOUBTFUL_LEAD 1.0F
#define CLEAR_LEAD 3.0F
#define LEAD_OVER_OPPOSITE 1.25F

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared
#define EACH_SAMPLE(i, lane, count)                                                                          \
    for (int first_ = 0; first_ < (count); first_ += SAMPLE_LANES)                                           \
    _Pragma("GCC unroll 1") for (int lane = 0, i = first_; lane < SAMPLE_LANES; lane++, i++)
// NOLINTEND(bugprone-macro-parentheses)

static float total(const float lanes[SAMPLE_LANES])
{
    float sum = 0;
    for (int lane = 0; lane < SAMPLE_LANES; lane++)
        sum += lanes[lane];
    return sum;
}

static inline float tukey_weight(float sine_squared, float tolerance)
{
    float rest = 1 - sine_squared * (1 / square(tolerance));
    return square((rest + fabsf(rest)) / 2); /* max(0, rest), with no branch */
}

static inline float agreement(struct vec3 normal, struct vec3 up)
{
    float along = square(vec3_dot(normal, up));
    return tukey_weight(along, SEARCH_TOLERANCE) + LEVEL_WEIGHT * tukey_weight(1 - along, SEARCH_TOLERANCE);
}

/* Tries a Fibonacci spiral over a cap. Agreement at its rim counts for `rim_weight` of that at its centre. */
static struct vec3 search_axis(const struct normal_samples *samples, struct vec3 centre, float within_rad,
                               float rim_weight)
{
    const float turn_cosine = cosf(GOLDEN_ANGLE_RAD), turn_sine = sinf(GOLDEN_ANGLE_RAD);
    const float cap = 1 - cosf(within_rad);
    const int count = clamp_int(round_int(TRIALS * cap), 1, TRIALS);
    struct mat3 onto_centre = mat3_rotation_between(vec3(0, 0, 1), centre);
    float x[TRIALS], y[TRIALS], z[TRIALS], scores[TRIALS] = {0};
    struct vec3 round = vec3(1, 0, 0);
    for (int i = 0; i < count; i++) {
        float along = 1 - cap * i / count, radius = sqrtf(1 - square(along));
        struct vec3 trial = mat3_apply(&onto_centre, vec3(radius * round.x, radius * round.y, along));
        x[i] = trial.x;
        y[i] = trial.y;
        z[i] = trial.z;
        round =
            vec3(turn_cosine * round.x - turn_sine * round.y, turn_sine * round.x + turn_cosine * round.y, 0);
    }
    for (int sample = 0; sample < samples->count; sample += 1 + samples->count / SEARCH_SAMPLES)
        for (int i = 0; i < count; i++)
            scores[i] += agreement(sample_normal(samples, sample), vec3(x[i], y[i], z[i]));
    int best = 0;
    for (int i = 0; i < count; i++) {
        scores[i] *= 1 - (1 - rim_weight) * i / count;
        best = scores[i] > scores[best] ? i : best;
    }
    return vec3(x[best], y[best], z[best]);
}

COMPILE_FOR_LEVELS(struct vec3, search_axis,
                   (const struct normal_samples *samples, struct vec3 centre, float within_rad,
                    float rim_weight),
                   (samples, centre, within_rad, rim_weight))

/* The normal equations for a small turn of up, along two directions square to it. */
struct turn_fit {
    struct vec3 axes[2];
    float xx, xy, yy, x, y;
};

static struct turn_fit fit_turn(const struct normal_samples *samples, int count, struct vec3 up,
                                float tolerance)
{
    const struct mat3 turn = mat3_transpose(mat3_rotation_between(vec3(0, 0, 1), up));
    float xx[SAMPLE_LANES] = {0}, xy[SAMPLE_LANES] = {0}, yy[SAMPLE_LANES] = {0};
    float pull_x[SAMPLE_LANES] = {0}, pull_y[SAMPLE_LANES] = {0};
    EACH_SAMPLE(i, lane, count)
    {
        struct vec3 normal = mat3_apply(&turn, sample_normal(samples, i));
        float upright = tukey_weight(square(normal.z), tolerance);
        float level = tukey_weight(1 - square(normal.z), tolerance);
        xx[lane] += level + upright * normal.x * normal.x;
        xy[lane] += upright * normal.x * normal.y;
        yy[lane] += level + upright * normal.y * normal.y;
        pull_x[lane] += (level - upright) * normal.z * normal.x;
        pull_y[lane] += (level - upright) * normal.z * normal.y;
    }
    return (struct turn_fit){
        {turn.row[0], turn.row[1]}, total(xx), total(xy), total(yy), total(pull_x), total(pull_y)};
}

COMPILE_FOR_LEVELS(struct turn_fit, fit_turn,
                   (const struct normal_samples *samples, int count, struct vec3 up, float tolerance),
                   (samples, count, up, tolerance))

struct vec3 up_refine(const struct normal_samples *samples, struct vec3 start, float start_weight)
{
    struct vec3 up = start;
    for (int iteration = 0; iteration < COARSE_ITERATIONS + FINE_ITERATIONS; iteration++) {
        int count = iteration < COARSE_ITERATIONS ? samples->count / 4 : samples->count;
        struct turn_fit fit = fit_turn_by_level[samples->level](
            samples, count, up, iteration < COARSE_ITERATIONS - 1 ? SEARCH_TOLERANCE : FINAL_TOLERANCE);
        float weight = 1 + start_weight * (float)count;
        fit.xx += weight;
        fit.yy += weight;
        fit.x += weight * vec3_dot(start, fit.axes[0]);
        fit.y += weight * vec3_dot(start, fit.axes[1]);
        float scale = 1 / (fit.xx * fit.yy - square(fit.xy));
        up = vec3_add(up, vec3_scale(fit.axes[0], scale * (fit.yy * fit.x - fit.xy * fit.y)));
        up = vec3_unit(vec3_add(up, vec3_scale(fit.axes[1], scale * (fit.xx * fit.y - fit.xy * fit.x))));
    }
    return up;
}

struct vec3 up_search_near(const struct normal_samples *samples, struct vec3 expected, float within_rad)
{
    const float rim_weight = 0.8F; /* so that a bare wall, which fits a whole circle of ups, keeps the hint */
    return up_refine(samples,
                     within_rad > 0
                         ? search_axis_by_level[samples->level](samples, expected, within_rad, rim_weight)
                         : expected,
                     0);
}

/* Walls meet at right angles, so four times their normals' angles agree. This is their weighted mean, in
 * which each iteration drops the normals that disagree with the last. */
static struct vec3 find_wall_direction(const struct normal_samples *samples, struct vec3 up)
{
    const int iterations = 3;
    const float steepest_sine = 0.999F;
    struct vec3 sight = fabsf(up.z) < steepest_sine ? vec3(0, 0, 1) : vec3(0, up.z, 0);
    const struct vec3 left = vec3_unit(vec3_cross(up, sight)), forward = vec3_cross(left, up);
    struct vec3 mean = {0};
    for (int iteration = 0; iteration < iterations; iteration++) {
        float cosines[SAMPLE_LANES] = {0}, sines[SAMPLE_LANES] = {0}, least = iteration == 0 ? 1 : 0;
        EACH_SAMPLE(i, lane, samples->count / 2)
        {
            struct vec3 normal = sample_normal(samples, i);
            float x = vec3_dot(normal, forward), y = vec3_dot(normal, left);
            float cosine = square(x * x - y * y) - square(2 * x * y), sine = 4 * x * y * (x * x - y * y);
            float likeness = least + cosine * mean.x + sine * mean.y;
            float weight = tukey_weight(square(vec3_dot(normal, up)), WALL_TOLERANCE) *
                           square(likeness + fabsf(likeness)) * samples->points[2][i];
            cosines[lane] += weight * cosine;
            sines[lane] += weight * sine;
        }
        mean = vec3_unit(vec3(total(cosines), total(sines), 0));
    }
    float turn_rad = arc_tangent(mean.y, mean.x) / 4;
    return vec3_add(vec3_scale(forward, cosf(turn_rad)), vec3_scale(left, sinf(turn_rad)));
}

COMPILE_FOR_LEVELS(struct vec3, find_wall_direction, (const struct normal_samples *samples, struct vec3 up),
                   (samples, up))

struct vec3 up_wall_direction(const struct normal_samples *samples, struct vec3 up)
{
    return find_wall_direction_by_level[samples->level](samples, up);
}

/* False for noise, and for one bare plane, which might be a wall or the floor and lets up turn about it. */
static bool is_constrained(const struct normal_samples *samples, struct vec3 up)
{
    struct turn_fit fit = fit_turn_by_level[samples->level](samples, samples->count, up, FINAL_TOLERANCE);
    float weakest = (fit.xx + fit.yy) / 2 - sqrtf(square((fit.xx - fit.yy) / 2) + square(fit.xy));
    float agreed[SAMPLE_LANES] = {0}, count = (float)samples->count;
    EACH_SAMPLE(i, lane, samples->count)
    agreed[lane] += agreement(sample_normal(samples, i), up);
    return total(agreed) > LEAST_AGREEMENT * count && weakest > LEAST_CONSTRAINT * count;
}

/* The samples by their height along a direction. The camera is in the middle bin. */
struct profile {
    int lowest, highest;                                    /* of the bins, without outliers */
    float facing_up[HEIGHT_BINS], facing_down[HEIGHT_BINS]; /* as shares of all samples */
    float slant; /* the mean upward part of the normals that are neither level nor upright */
};

static struct profile profile_along(const struct normal_samples *samples, struct vec3 up)
{
    const int count = samples->count / 2;
    const float upright_sine = 0.34F, few_slanted = 20, share = 1.0F / count;
    struct profile profile = {.highest = HEIGHT_BINS - 1};
    float all[HEIGHT_BINS] = {0}, slanted = few_slanted;
    for (int i = 0; i < count; i++) {
        float along = vec3_dot(sample_normal(samples, i), up);
        int bin =
            clamp_int((int)(vec3_dot(sample_point(samples, i), up) * (1 / HEIGHT_BIN_M) + HEIGHT_BINS / 2.0F),
                      0, HEIGHT_BINS - 1);
        all[bin] += share;
        if (fabsf(along) > LEVEL_COSINE) {
            (along > 0 ? profile.facing_up : profile.facing_down)[bin] += share;
        } else if (fabsf(along) > upright_sine) {
            profile.slant += along;
            slanted++;
        }
    }
    profile.slant /= slanted;
    float below = 0, above = 0;
    while ((below += all[profile.lowest]) <= OUTLIER_SHARE)
        profile.lowest++;
    while ((above += all[profile.highest]) <= OUTLIER_SHARE)
        profile.highest--;
    return profile;
}

static struct profile upside_down(const struct profile *profile)
{
    const int last = HEIGHT_BINS - 1;
    struct profile turned = {
        .lowest = last - profile->highest, .highest = last - profile->lowest, .slant = -profile->slant};
    for (int bin = 0; bin <= last; bin++) {
        turned.facing_up[bin] = profile->facing_down[last - bin];
        turned.facing_down[bin] = profile->facing_up[last - bin];
    }
    return turned;
}

/* The square root of the shares from `first` to `last`. */
static float root_share(const struct profile *profile, const float *shares, int first, int last)
{
    float sum = 0;
    for (int bin = max_int(first, profile->lowest); bin <= min_int(last, profile->highest); bin++)
        sum += shares[bin];
    return sqrtf(sum);
}

/* The log odds, but for a constant, that a direction is up. No term depends on the camera's roll. The weights
 * are a softmax regression over the six directions of 696 NYU Depth v2 rooms and 2,000 rendered ones. */
static float log_odds_of_up(const struct profile *profile, struct vec3 up)
{
    const int lowest = profile->lowest, highest = profile->highest, camera = HEIGHT_BINS / 2;
    float span_m = (highest + 1 - lowest) * HEIGHT_BIN_M, overhead_m = (highest - camera) * HEIGHT_BIN_M;
    float ceiling = root_share(profile, profile->facing_down, highest - 1, highest);
    const struct {
        float weight, value;
    } terms[] = {
        {1.9F, root_share(profile, profile->facing_up, lowest, lowest + 1)}, /* a floor */
        {22.0F,
         min_float(0.15F, root_share(profile, profile->facing_up, lowest + 2, lowest + 10))}, /* table tops */
        {-6.8F, root_share(profile, profile->facing_down, lowest, highest - 2)},              /* undersides */
        {-3.9F, ceiling},
        {-13.3F, ceiling * max_float(0, 2.2F - span_m)}, /* a ceiling too low for a room */
        {4.5F, profile->slant},
        {-7.3F, logf(span_m)}, /* rooms are wider than they are high */
        {-3.0F, max_float(0, span_m - 2.8F)},
        {-1.8F, max_float(0, overhead_m)},
        {3.9F, max_float(0, overhead_m - 1.2F)},
        {-9.1F, max_float(0, up.z)}, /* the sine of the camera's pitch */
        {17.5F, min_float(0, up.z)},
        {12.9F, max_float(0, -up.z - 0.7F)},
    };
    float sum = 0;
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        sum += terms[i].weight * terms[i].value;
    return sum;
}

/* Most cameras are upright, so a direction that needs a roll of over 45 degrees must win by a margin. */
static bool choose_up(const struct normal_samples *samples, const struct vec3 axes[3], struct vec3 *up)
{
    struct choice {
        float log_odds, opposite_log_odds;
        struct vec3 up;
    } upright = {.log_odds = -INFINITY}, rolled = upright;
    for (int axis = 0; axis < 3; axis++) {
        const struct profile profile = profile_along(samples, axes[axis]), reversed = upside_down(&profile);
        const struct vec3 directions[2] = {axes[axis], vec3_scale(axes[axis], -1)};
        const float log_odds[2] = {log_odds_of_up(&profile, directions[0]),
                                   log_odds_of_up(&reversed, directions[1])};
        for (int i = 0; i < 2; i++) {
            bool is_upright =
                -directions[i].y > fabsf(directions[i].x) && fabsf(directions[i].z) < STEEPEST_PITCH_SINE;
            struct choice *best = is_upright ? &upright : &rolled;
            if (log_odds[i] > best->log_odds)
                *best = (struct choice){log_odds[i], log_odds[1 - i], directions[i]};
        }
    }
    float lead = rolled.log_odds - upright.log_odds;
    const struct choice *chosen = lead < DOUBTFUL_LEAD ? &upright : &rolled;
    *up = chosen->up;
    return (lead < DOUBTFUL_LEAD || lead > CLEAR_LEAD) && fabsf(up->z) < STEEPEST_PITCH_SINE &&
           chosen->log_odds - chosen->opposite_log_odds > LEAD_OVER_OPPOSITE;
}

bool up_search(const struct normal_samples *samples, struct vec3 *up)
{
    if (samples->count < LEAST_SAMPLES)
        return false;
    struct vec3 first =
        up_refine(samples, search_axis_by_level[samples->level](samples, vec3(0, 0, 1), PI_F / 2, 1), 0);
    struct vec3 second = up_wall_direction(samples, first);
    if (!choose_up(samples, (struct vec3[]){first, second, vec3_cross(first, second)}, up))
        return false;
    if (fabsf(vec3_dot(*up, first)) < LEVEL_COSINE)
        *up = up_refine(samples, *up, 0);
    return is_constrained(samples, *up);
}
