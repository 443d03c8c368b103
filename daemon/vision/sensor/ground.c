/* Rooms are made of level and upright surfaces, so up is the direction to which most normals are parallel or
 * square. A coarse search finds it, or the source's gravity stands in; reweighted least squares refines it.
 * The floor is the lowest level surface with nothing beneath it. */
#include "vision/sensor/ground.h"

#include "base/clock.h"
#include "vision/sensor/thinning.h"

enum {
    MOST_SAMPLES = 96 * 72,
    LEAST_SAMPLES = 100,
    SEARCH_SAMPLES = 600,
    /* A room looks the same turned by a right angle, so the search spans one: the pitches that are usual. */
    LOWEST_PITCH_DEG = -68,
    HIGHEST_PITCH_DEG = 28,
    USUAL_PITCH_DEG = -20,
    MOST_ROLL_DEG = 24,
    SEARCH_STEP_DEG = 4,
    TRIALS = ((HIGHEST_PITCH_DEG - LOWEST_PITCH_DEG) / SEARCH_STEP_DEG + 1) *
             (2 * MOST_ROLL_DEG / SEARCH_STEP_DEG + 1),
    REFINEMENTS = 6,
    HEIGHT_BINS = 200,
    LEAST_FLOOR_SAMPLES = 10,
};

#define SAMPLE_FOCAL_PX 65.0F
#define FARTHEST_M 7.0F
#define SEARCH_TOLERANCE 0.2F /* the sine of the angle at which a normal stops counting */
#define FINAL_TOLERANCE 0.12F
#define LEVEL_WEIGHT 1.5F       /* a level surface fixes two angles, a wall only one */
#define GRAVITY_WEIGHT 0.08F    /* of the source's gravity, against all samples together */
#define LEAST_AGREEMENT 0.25F   /* the share of samples that must be level or upright */
#define LEAST_CONSTRAINT 0.004F /* the share that must hold up against turning, either way */
#define LEVEL_COSINE 0.94F
#define HEIGHT_BIN_M 0.025F
#define FLOOR_THICKNESS_M 0.06F
#define BENEATH_M 0.15F
#define MOST_BENEATH 0.008F /* the share of samples under the floor that may be put down to noise */
#define USUAL_HEIGHT_M 1.3F

#define STEADY_TIME_S 0.4F
#define STEADY_COSINE 0.996F /* 5 degrees */
#define STEADY_HEIGHT_M 0.12F
#define LONGEST_GAP_NS NS_PER_S
#define LONGEST_DISSENT_NS (80 * NS_PER_MS)

struct samples {
    int count;
    struct vec3 points[MOST_SAMPLES], normals[MOST_SAMPLES];
};

static void take_samples(const struct frame *frame, struct samples *samples)
{
    uint16_t depth_mm[MOST_SAMPLES];
    struct vec3 points[MOST_SAMPLES] = {0};
    struct thin_depth thin = {.depth_mm = depth_mm};
    thinning_apply(frame, thinning_step(&frame->camera, SAMPLE_FOCAL_PX, MOST_SAMPLES), &thin);
    int width = thin.camera.width, height = thin.camera.height;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            points[y * width + x] = camera_lift(&thin.camera, x, y, depth_mm[y * width + x] / MM_PER_M);
    samples->count = 0;
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            int pixel = y * width + x;
            struct vec3 normal = thin_normal(&thin, points, pixel);
            if (vec3_dot(normal, normal) > 0 && points[pixel].z < FARTHEST_M) {
                samples->points[samples->count] = points[pixel];
                samples->normals[samples->count++] = normal;
            }
        }
}

/* Tukey's weight: 1 for a perfect fit, falling to 0 at the tolerance. */
static inline float fit_weight(float sine_squared, float tolerance)
{
    return square(max_float(0, 1 - sine_squared * (1 / square(tolerance))));
}

static inline float agreement(struct vec3 normal, struct vec3 up)
{
    float along = square(vec3_dot(normal, up));
    return fit_weight(along, SEARCH_TOLERANCE) + LEVEL_WEIGHT * fit_weight(1 - along, SEARCH_TOLERANCE);
}

/* The directions that the search tries. They lie side by side, so that vectors judge several at once. */
struct trials {
    float x[TRIALS], y[TRIALS], z[TRIALS];
    float oddness[TRIALS];
};

static void list_trials(struct trials *trials)
{
    const float pitch_scale_deg = 55, roll_scale_deg = 50;
    int i = 0;
    for (int pitch = LOWEST_PITCH_DEG; pitch <= HIGHEST_PITCH_DEG; pitch += SEARCH_STEP_DEG)
        for (int roll = -MOST_ROLL_DEG; roll <= MOST_ROLL_DEG; roll += SEARCH_STEP_DEG, i++) {
            float level = cosf(pitch * RAD_PER_DEG);
            trials->x[i] = level * sinf(roll * RAD_PER_DEG);
            trials->y[i] = -level * cosf(roll * RAD_PER_DEG);
            trials->z[i] = sinf(pitch * RAD_PER_DEG);
            trials->oddness[i] =
                square(square((pitch - USUAL_PITCH_DEG) / pitch_scale_deg)) + square(roll / roll_scale_deg);
        }
}

static struct vec3 search_up(const struct samples *samples)
{
    struct trials trials;
    float scores[TRIALS] = {0};
    list_trials(&trials);
    for (int sample = 0; sample < samples->count; sample += 1 + samples->count / SEARCH_SAMPLES)
        for (int i = 0; i < TRIALS; i++)
            scores[i] += agreement(samples->normals[sample], vec3(trials.x[i], trials.y[i], trials.z[i]));
    int best = 0;
    for (int i = 0; i < TRIALS; i++) {
        scores[i] /= 1 + trials.oddness[i];
        best = scores[i] > scores[best] ? i : best;
    }
    return vec3(trials.x[best], trials.y[best], trials.z[best]);
}

/* Least squares for a small turn of up, along two directions square to it. */
struct turn_fit {
    struct vec3 axes[2];
    float xx, xy, yy, x, y;
};

static void pull_towards(struct turn_fit *fit, struct vec3 direction, float weight)
{
    fit->xx += weight;
    fit->yy += weight;
    fit->x += weight * vec3_dot(direction, fit->axes[0]);
    fit->y += weight * vec3_dot(direction, fit->axes[1]);
}

static struct turn_fit fit_turn(const struct samples *samples, struct vec3 up, float tolerance)
{
    struct mat3 turn = mat3_transpose(mat3_rotation_between(vec3(0, 0, 1), up));
    struct turn_fit fit = {.axes = {turn.row[0], turn.row[1]}};
    for (int i = 0; i < samples->count; i++) {
        struct vec3 normal = samples->normals[i];
        float along = vec3_dot(normal, up), upright = fit_weight(square(along), tolerance);
        float x = vec3_dot(normal, fit.axes[0]), y = vec3_dot(normal, fit.axes[1]);
        pull_towards(&fit, vec3_scale(normal, along), fit_weight(1 - square(along), tolerance));
        fit.xx += upright * x * x;
        fit.xy += upright * x * y;
        fit.yy += upright * y * y;
        fit.x -= upright * x * along;
        fit.y -= upright * y * along;
    }
    return fit;
}

static struct vec3 refine_up(const struct samples *samples, struct vec3 start, float start_weight)
{
    struct vec3 up = start;
    for (int round = 0; round < REFINEMENTS; round++) {
        struct turn_fit fit =
            fit_turn(samples, up, round < REFINEMENTS / 2 ? SEARCH_TOLERANCE : FINAL_TOLERANCE);
        pull_towards(&fit, start, 1 + start_weight * (float)samples->count);
        float scale = 1 / (fit.xx * fit.yy - square(fit.xy));
        up = vec3_add(up, vec3_scale(fit.axes[0], scale * (fit.yy * fit.x - fit.xy * fit.y)));
        up = vec3_unit(vec3_add(up, vec3_scale(fit.axes[1], scale * (fit.xx * fit.y - fit.xy * fit.x))));
    }
    return up;
}

/* False for noise, and for one bare plane, which might be a wall or the floor and lets up turn about it. */
static bool is_telling(const struct samples *samples, struct vec3 up)
{
    struct turn_fit fit = fit_turn(samples, up, FINAL_TOLERANCE);
    float weakest = (fit.xx + fit.yy) / 2 - sqrtf(square((fit.xx - fit.yy) / 2) + square(fit.xy));
    float agreed = 0, count = (float)samples->count;
    for (int i = 0; i < samples->count; i++)
        agreed += agreement(samples->normals[i], up);
    return agreed > LEAST_AGREEMENT * count && weakest > LEAST_CONSTRAINT * count;
}

/* How far down all but a few of the samples reach. */
static float lowest_drop_m(const struct samples *samples, struct vec3 up)
{
    int counts[HEIGHT_BINS] = {0}, bin = HEIGHT_BINS - 1;
    for (int i = 0; i < samples->count; i++)
        counts[clamp_int(round_int(-vec3_dot(samples->points[i], up) / HEIGHT_BIN_M), 0, HEIGHT_BINS - 1)]++;
    for (int beneath = counts[bin]; bin > 0 && beneath <= MOST_BENEATH * samples->count;
         beneath += counts[bin])
        bin--;
    return bin * HEIGHT_BIN_M;
}

/* Moves *drop_m to the mean of the level samples near it, and counts them. */
static int settle_on_level(const struct samples *samples, struct vec3 up, float reach_m, float *drop_m)
{
    int count = 0;
    float sum_m = 0;
    for (int i = 0; i < samples->count; i++) {
        float sample_m = -vec3_dot(samples->points[i], up);
        if (fabsf(sample_m - *drop_m) < reach_m && vec3_dot(samples->normals[i], up) > LEVEL_COSINE) {
            sum_m += sample_m;
            count++;
        }
    }
    if (count > 0)
        *drop_m = sum_m / (float)count;
    return count;
}

static void find_floor(const struct samples *samples, struct ground *ground)
{
    float lowest_m = lowest_drop_m(samples, ground->floor.normal), drop_m = lowest_m;
    settle_on_level(samples, ground->floor.normal, BENEATH_M, &drop_m);
    int count = settle_on_level(samples, ground->floor.normal, FLOOR_THICKNESS_M, &drop_m);
    ground->has_floor = count >= LEAST_FLOOR_SAMPLES && drop_m > BENEATH_M;
    ground->floor.offset_m = ground->has_floor ? drop_m : max_float(lowest_m, USUAL_HEIGHT_M);
}

/* Walls meet at right angles, so four times their normals' angles agree. */
static struct vec3 find_ahead(const struct samples *samples, struct vec3 up)
{
    const float upright_tolerance = 0.35F;
    struct vec3 forward = vec3_cross(up, fabsf(up.x) < LEVEL_COSINE ? vec3(1, 0, 0) : vec3(0, up.x, 0));
    forward = vec3_unit(forward);
    struct vec3 left = vec3_cross(up, forward);
    float mean_cosine = 0, mean_sine = 0;
    for (int round = 0; round < 3; round++) {
        float length = hypotf(mean_cosine, mean_sine), sum_cosine = 0, sum_sine = 0;
        for (int i = 0; i < samples->count; i++) {
            float x = vec3_dot(samples->normals[i], forward), y = vec3_dot(samples->normals[i], left);
            float cosine = square(x * x - y * y) - square(2 * x * y), sine = 4 * x * y * (x * x - y * y);
            float weight = fit_weight(square(vec3_dot(samples->normals[i], up)), upright_tolerance);
            if (length > 0)
                weight *= square(max_float(0, (cosine * mean_cosine + sine * mean_sine) / length));
            sum_cosine += weight * samples->points[i].z * cosine;
            sum_sine += weight * samples->points[i].z * sine;
        }
        mean_cosine = sum_cosine;
        mean_sine = sum_sine;
    }
    float turn_rad = arc_tangent(mean_sine, mean_cosine) / 4;
    return vec3_add(vec3_scale(forward, cosf(turn_rad)), vec3_scale(left, sinf(turn_rad)));
}

struct ground ground_find(const struct frame *frame)
{
    struct samples samples;
    take_samples(frame, &samples);
    if (!frame->has_up && samples.count < LEAST_SAMPLES)
        return (struct ground){0};
    struct vec3 up = frame->has_up ? refine_up(&samples, frame->up, GRAVITY_WEIGHT)
                                   : refine_up(&samples, search_up(&samples), 0);
    if (!frame->has_up && !is_telling(&samples, up))
        return (struct ground){0};
    struct ground ground = {.has_up = true, .floor.normal = up, .ahead = find_ahead(&samples, up)};
    find_floor(&samples, &ground);
    return ground;
}

struct ground ground_find_near(const struct frame *frame, struct vec3 expected_up, float within_rad)
{
    (void)within_rad;
    struct frame hinted = {.camera = frame->camera,
                           .depth_mm = frame->depth_mm,
                           .has_up = true,
                           .up = frame->has_up ? frame->up : expected_up};
    return ground_find(&hinted);
}

static bool grounds_agree(const struct ground *a, const struct ground *b)
{
    return a->has_floor == b->has_floor && vec3_dot(a->floor.normal, b->floor.normal) > STEADY_COSINE &&
           fabsf(a->floor.offset_m - b->floor.offset_m) < STEADY_HEIGHT_M;
}

struct ground ground_steady(struct ground_filter *filter, const struct frame *frame, struct ground found)
{
    int64_t passed_ns = frame->stamp_ns - filter->stamp_ns;
    struct ground *steady = &filter->steady;
    bool continues = steady->has_up && found.has_up && frame->stretch == filter->stretch && passed_ns >= 0 &&
                     passed_ns < LONGEST_GAP_NS;
    filter->stamp_ns = frame->stamp_ns;
    filter->stretch = frame->stretch;
    if (continues && grounds_agree(steady, &found)) {
        /* Small differences are noise and fade slowly; larger ones are the camera moving. */
        struct vec3 change = vec3_sub(found.floor.normal, steady->floor.normal);
        float share = 1 - expf(-(float)passed_ns / NS_PER_S / STEADY_TIME_S);
        share = min_float(1, share + vec3_dot(change, change) / (2 - 2 * STEADY_COSINE) * 4);
        steady->floor.normal = vec3_unit(vec3_add(steady->floor.normal, vec3_scale(change, share)));
        steady->floor.offset_m += share * (found.floor.offset_m - steady->floor.offset_m);
        steady->ahead = found.ahead;
        filter->trusted_until_ns = frame->stamp_ns + LONGEST_DISSENT_NS;
    } else if (!continues || frame->has_up || frame->stamp_ns >= filter->trusted_until_ns) {
        /* Only an estimate that two frames agreed on outlasts one that differs. */
        *steady = found;
        filter->trusted_until_ns = frame->stamp_ns;
    }
    return *steady;
}
