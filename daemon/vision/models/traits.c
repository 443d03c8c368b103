/* Each number is taken to follow Student's t with three degrees of freedom, about its median over the views:
 *
 *     cost(x) = log(s / s0) + 2 log(1 + ((x - median) / s)^2 / 3)
 *
 * The scale s is a winsorised mean absolute deviation, shrunk towards s0, that of a usual object. So a plate,
 * whose width never changes, is held to it, and a carton is not. */
#include "vision/models/traits.h"

#include <string.h>

#include "base/memory.h"
#include "base/ranking.h"

/* s0: 1.3 times the median gap between a held-out teaching view and its model. */
static const struct traits USUAL_SCALES = {{
    [TRAIT_PLAN] = {0.18F, 0.15F, 0.14F},
    [TRAIT_FRONT] = {0.12F, 0.14F, 0.11F},
    [TRAIT_UPRIGHT] = {0.17F, 0.2F, 0.24F},
    [TRAIT_SOLID] = {0.11F, 0.15F, 0.18F},
    [TRAIT_FILL] = {0.053F, 0.047F, 0.24F},
    [TRAIT_TAPER] = {0.021F, 0.03F, 0.028F},
    [TRAIT_SURFACE] = {0.069F, 0.094F, 0.13F},
    [TRAIT_RELIEF] = {0.21F, 0.068F, 0.15F},
    [TRAIT_COLOUR] = {19, 7.3F, 8.5F},
    [TRAIT_COLOUR_ON_PLANE] = {19, 8.3F, 8.6F},
    [TRAIT_DARK_COLOUR] = {20, 10, 11},
    [TRAIT_SPREAD] = {0.24F, 0.28F, 0.27F},
    [TRAIT_SHADING] = {0.38F, 4.4F, 4.4F},
    [TRAIT_TEXTURE] = {0.11F, 0.12F, 29},
    [TRAIT_ENDS] = {29, 0.023F, 16},
    [TRAIT_TOP] = {39, 20, 21},
}};

enum { NUMBER_COUNT = 3 * TRAIT_COUNT };
static const float USUAL_VIEWS = 3; /* what s0 counts for */
static const float WINSOR_QUANTILE = 0.6F, WINSOR_DEVIATIONS = 2.5F;
static const float MOST_FACTOR = 50; /* so that no one number decides */
static const float SHADE_SLACK = 4, CHROMA_SLACK = 2, HEIGHT_SLACK_M = 0.008F;

/* The first third of a profile, less the last. */
static struct vec3 colour_between_ends(const struct profile *profile)
{
    const struct vec3 *first = profile->colours, *last = first + PROFILE_BINS - 1;
    return vec3_sub(vec3_add(first[0], first[1]), vec3_add(last[0], last[-1]));
}

static float share_between_ends(const struct profile *profile)
{
    const float *first = profile->shares, *last = first + PROFILE_BINS - 1;
    return first[0] + first[1] - last[0] - last[-1];
}

/* Either end may come first, so these do not change when the profile is reversed. */
static void add_lengthwise(const struct appearance *appearance, struct traits *traits)
{
    const struct profile *profile = &appearance->lengthwise;
    const struct vec3 *colours = profile->colours, ends = colour_between_ends(profile);
    const int middle = PROFILE_BINS / 2;
    float taper = share_between_ends(profile), lighter = ends.x / (fabsf(ends.x) + 2 * SHADE_SLACK);
    traits->of[TRAIT_TAPER] = vec3(fabsf(taper), profile->shares[middle - 1] + profile->shares[middle],
                                   share_between_ends(&appearance->upward));
    traits->of[TRAIT_ENDS] = vec3(fabsf(ends.x), taper * lighter, ends.z * lighter);
    traits->of[TRAIT_TEXTURE] =
        vec3(appearance->detail, appearance->print,
             colours[0].x + colours[PROFILE_BINS - 1].x - colours[middle - 1].x - colours[middle].x);
}

static void add_colours(const struct appearance *appearance, struct traits *traits)
{
    const struct colour_summary *colours = &appearance->colours[RELATIVE_TO_PLANE];
    struct vec3 spread = colours->spread;
    traits->of[TRAIT_COLOUR] = appearance->colours[AS_SEEN].mean;
    traits->of[TRAIT_COLOUR_ON_PLANE] = colours->mean;
    traits->of[TRAIT_DARK_COLOUR] =
        vec3_sub(colours->mean, vec3(spread.x, colours->shading.y, colours->shading.z));
    traits->of[TRAIT_SPREAD] =
        vec3(logf(spread.x + SHADE_SLACK), logf(spread.y + CHROMA_SLACK), logf(spread.z + CHROMA_SLACK));
    traits->of[TRAIT_SHADING] = colours->shading;
    traits->of[TRAIT_TOP] = colour_between_ends(&appearance->upward);
}

struct traits traits_of(const struct appearance *appearance)
{
    _Static_assert(EXTENT_COUNT == 3 * TRAIT_FILL, "the extents are the first traits");
    struct traits traits;
    memcpy(traits.of, appearance->log_extents, sizeof appearance->log_extents);
    struct vec3 plan = traits.of[TRAIT_PLAN], front = traits.of[TRAIT_FRONT];
    float height_m = max_float(appearance->mean_height_m, 0) + HEIGHT_SLACK_M;
    traits.of[TRAIT_FILL] =
        vec3(2 * plan.z - plan.x - plan.y, 2 * front.z - front.x - front.y, plan.x - plan.y);
    traits.of[TRAIT_SURFACE] = vec3(appearance->hole_share, appearance->raised_share, appearance->levelness);
    traits.of[TRAIT_RELIEF] = vec3(logf(height_m), appearance->rim_m / height_m,
                                   logf(height_m) - appearance->log_extents[EXTENT_HEIGHT]);
    add_lengthwise(appearance, &traits);
    add_colours(appearance, &traits);
    return traits;
}

static float number_of(const struct traits *traits, int number)
{
    float value;
    memcpy(&value, (const char *)traits->of + number * sizeof value, sizeof value);
    return value;
}

/* Returns the sum of the winsorised deviations. */
static float fit_number(struct ranked *values, int count, float *median)
{
    ranked_quantile(values, count, 0);
    *median = (values[(count - 1) / 2].cost + values[count / 2].cost) / 2;
    for (int i = 0; i < count; i++)
        values[i].cost = fabsf(values[i].cost - *median);
    float most = WINSOR_DEVIATIONS * ranked_quantile(values, count, WINSOR_QUANTILE), sum = 0;
    for (int i = 0; i < count; i++)
        sum += min_float(values[i].cost, most);
    return sum;
}

void trait_model_fit(struct trait_model *model, const struct traits *views, int count)
{
    struct ranked *values = NEW(struct ranked, count);
    float medians[NUMBER_COUNT], per_scales[NUMBER_COUNT];
    *model = (struct trait_model){0};
    for (int number = 0; number < NUMBER_COUNT; number++) {
        for (int i = 0; i < count; i++)
            values[i] = (struct ranked){number_of(&views[i], number), i};
        float usual = number_of(&USUAL_SCALES, number);
        float scale = (fit_number(values, count, &medians[number]) + USUAL_VIEWS * usual) /
                      ((float)(count - 1) + USUAL_VIEWS);
        per_scales[number] = 1 / scale;
        model->log_scales[number / 3] += logf(scale / usual);
    }
    memcpy(model->usual.of, medians, sizeof medians);
    memcpy(model->per_scale.of, per_scales, sizeof per_scales);
    free(values);
}

static float student_factor(float gap, float per_scale)
{
    return min_float(1 + square(gap * per_scale) / 3, MOST_FACTOR);
}

void trait_model_judge(const struct trait_model *model, const struct traits *seen, float costs[TRAIT_COUNT])
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        struct vec3 gap = vec3_sub(seen->of[trait], model->usual.of[trait]), per = model->per_scale.of[trait];
        float product =
            student_factor(gap.x, per.x) * student_factor(gap.y, per.y) * student_factor(gap.z, per.z);
        costs[trait] = (model->log_scales[trait] / 2 + logf(product)) / 3;
    }
}
