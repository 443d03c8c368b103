/* Up comes from up.c. The floor is the lowest level surface, found from a histogram of heights, if nothing
 * shows that it is a piece of furniture. */
#include "vision/sensor/ground.h"

#include "base/clock.h"
#include "vision/sensor/up.h"

enum { HEIGHT_BINS = 200, LEAST_LEVEL_SAMPLES = 10, LEAST_TOP_SAMPLES = 20 };

#define GRAVITY_WEIGHT 0.08F /* of the source's gravity, against all samples together */
#define HEIGHT_BIN_M 0.025F
#define FLOOR_THICKNESS_M 0.06F
#define LOWEST_REACH_M 0.15F /* from the lowest samples to the surface */
#define OUTLIER_SHARE 0.008F
#define USUAL_HEIGHT_M 1.3F

/* Chosen on the 710 NYU Depth v2 training rooms that have a lowest level surface, by their floor labels. */
#define BENEATH_M 0.1F
#define ABOVE_FURNITURE_M 1.15F /* a camera is seldom this far above a table or a bed */
#define LARGEST_TOP_M2 2.5F
#define LEAST_FURNISHED_M2 0.4F
#define LOWEST_TOP_M 0.35F

#define STEADY_TIME_S 0.4F
#define STEADY_COSINE 0.996F /* 5 degrees */
#define STEADY_HEIGHT_M 0.12F
#define LONGEST_GAP_NS NS_PER_S
#define LONGEST_DISSENT_NS (80 * NS_PER_MS)

/* How far down all but a few of the samples reach. */
static float lowest_drop_m(const float *drops_m, int count)
{
    int counts[HEIGHT_BINS] = {0}, bin = HEIGHT_BINS - 1;
    for (int i = 0; i < count; i++)
        counts[(int)clamp_float(drops_m[i] * (1 / HEIGHT_BIN_M) + 0.5F, 0, HEIGHT_BINS - 1)]++;
    for (int beneath = counts[bin]; bin > 0 && beneath <= OUTLIER_SHARE * count; beneath += counts[bin])
        bin--;
    return bin * HEIGHT_BIN_M;
}

struct level_sample {
    float drop_m, depth_m;
};

struct level_surface {
    float drop_m, area_m2;
    int count, top_count; /* of samples on it, and on level surfaces at furniture's height above it */
};

/* From the level samples within reach of a height. */
static struct level_surface surface_near(const struct level_sample *levels, int count, float area_at_1_m,
                                         float drop_m, float reach_m)
{
    struct level_surface surface = {0};
    for (const struct level_sample *level = levels; level < levels + count; level++) {
        surface.top_count += level->drop_m < drop_m - LOWEST_TOP_M;
        if (fabsf(level->drop_m - drop_m) < reach_m) {
            surface.count++;
            surface.drop_m += level->drop_m;
            surface.area_m2 += area_at_1_m * square(level->depth_m) * level->depth_m;
        }
    }
    surface.drop_m = surface.count > 0 ? surface.drop_m / (float)surface.count : drop_m;
    surface.area_m2 /= max_float(surface.drop_m, LOWEST_REACH_M);
    return surface;
}

/* Past the far edge of a table or a seat the view goes on, to points beneath it. Where that edge is hidden, a
 * surface close under the camera must be larger than a table, or have furniture on it. */
static bool is_floor(const struct level_surface *surface, const float *drops_m, int count)
{
    int beneath = 0;
    for (int i = 0; i < count; i++)
        beneath += drops_m[i] > surface->drop_m + BENEATH_M;
    if (beneath >= LEAST_LEVEL_SAMPLES && 2 * beneath > surface->count)
        return false;
    return surface->drop_m > ABOVE_FURNITURE_M ||
           surface->area_m2 > (surface->top_count >= LEAST_TOP_SAMPLES ? LEAST_FURNISHED_M2 : LARGEST_TOP_M2);
}

static struct ground ground_with_up(const struct normal_samples *samples, struct vec3 up)
{
    float drops_m[MOST_NORMAL_SAMPLES];
    struct level_sample levels[MOST_NORMAL_SAMPLES] = {0};
    int level_count = 0;
    for (int i = 0; i < samples->count; i++) {
        drops_m[i] = -vec3_dot(sample_point(samples, i), up);
        levels[level_count] = (struct level_sample){drops_m[i], samples->points[2][i]};
        level_count += vec3_dot(sample_normal(samples, i), up) > LEVEL_COSINE;
    }
    float lowest_m = lowest_drop_m(drops_m, samples->count);
    struct level_surface surface =
        surface_near(levels, level_count, samples->area_at_1_m, lowest_m, LOWEST_REACH_M);
    surface = surface_near(levels, level_count, samples->area_at_1_m, surface.drop_m, FLOOR_THICKNESS_M);
    bool has_level = surface.count >= LEAST_LEVEL_SAMPLES && surface.drop_m > LOWEST_REACH_M;
    return (struct ground){.has_up = true,
                           .has_level = has_level,
                           .has_floor = has_level && is_floor(&surface, drops_m, samples->count),
                           .floor = {up, has_level ? surface.drop_m : max_float(lowest_m, USUAL_HEIGHT_M)},
                           .ahead = up_wall_direction(samples, up)};
}

struct ground ground_find(const struct frame *frame, enum cpu_level level)
{
    struct normal_samples samples;
    normal_samples_take(frame, level, &samples);
    if (frame->has_up)
        return ground_with_up(&samples, up_refine(&samples, frame->up, GRAVITY_WEIGHT));
    struct vec3 up;
    return up_search(&samples, &up) ? ground_with_up(&samples, up) : (struct ground){0};
}

struct ground ground_find_near(const struct frame *frame, struct vec3 expected_up, float within_rad,
                               enum cpu_level level)
{
    if (frame->has_up)
        return ground_find(frame, level);
    struct normal_samples samples;
    normal_samples_take(frame, level, &samples);
    return ground_with_up(&samples, up_search_near(&samples, expected_up, within_rad));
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
