/* The distance between two appearances is a weighted sum of three parts: the gaps between the logarithms of
 * their extents, the gaps between their lengthwise profiles, and the Hellinger distance between their
 * histograms under the illuminant that suits them better. */
#include "vision/models/appearance_match.h"

/* These only order the views that are tried; the verifier has its own, learned weights. */
static const float SHAPE_WEIGHT = 0.5F, PATTERN_WEIGHT = 0.006F, HISTOGRAM_WEIGHT = 1.3F;
static const float SHADE_WEIGHT = 0.5F;
static const float COLOURLESS_DISTANCE = 0.4F; /* that of a fair match */

struct profile_distance {
    float shape, colour;
    bool is_reversed; /* as if one were turned end for end */
};

static struct profile_distance profile_compare(const struct profile *a, const struct profile *b,
                                               bool reversed, bool by_colour)
{
    struct profile_distance distance = {.is_reversed = reversed};
    for (int bin = 0; bin < PROFILE_BINS; bin++) {
        int other = reversed ? PROFILE_BINS - 1 - bin : bin;
        struct vec3 gap = vec3_sub(a->colours[bin], b->colours[other]);
        distance.shape += fabsf(a->shares[bin] - b->shares[other]) +
                          fabsf(a->offsets[bin] - (reversed ? -b->offsets[other] : b->offsets[other]));
        distance.colour += (SHADE_WEIGHT * fabsf(gap.x) + fabsf(gap.y) + fabsf(gap.z)) / PROFILE_BINS;
    }
    distance.colour = by_colour ? distance.colour : 0;
    return distance;
}

static float profile_cost(struct profile_distance distance)
{
    return SHAPE_WEIGHT * distance.shape + PATTERN_WEIGHT * distance.colour;
}

static struct profile_distance compare_lengthwise(const struct appearance *seen,
                                                  const struct appearance *taught, bool by_colour)
{
    struct profile_distance forwards =
                                profile_compare(&seen->lengthwise, &taught->lengthwise, false, by_colour),
                            backwards =
                                profile_compare(&seen->lengthwise, &taught->lengthwise, true, by_colour);
    return profile_cost(backwards) < profile_cost(forwards) ? backwards : forwards;
}

/* The object lies flat, is round or stands upright: whichever fits best. */
float extents_distance(const float seen[EXTENT_COUNT], const float taught[EXTENT_COUNT])
{
    const float height_weight = 0.15F;
    float gaps[EXTENT_COUNT];
    for (int i = 0; i < EXTENT_COUNT; i++)
        gaps[i] = fabsf(seen[i] - taught[i]);
    float flat = gaps[EXTENT_PLAN_LENGTH] + gaps[EXTENT_PLAN_WIDTH] / 2 + gaps[EXTENT_PLAN_SIDE] / 2;
    float round = gaps[EXTENT_FRONT_LENGTH] + gaps[EXTENT_FRONT_WIDTH] / 2 + gaps[EXTENT_FRONT_SIDE] / 2;
    float upright = gaps[EXTENT_ACROSS] + gaps[EXTENT_STATURE] + gaps[EXTENT_FRONT_SIDE] / 2;
    return min_float(flat, min_float(round, upright)) + height_weight * min_float(gaps[EXTENT_HEIGHT], 1);
}

/* Leaves the upward gaps at 0, and the histograms' too once the overall one has reached `limit`. */
static struct appearance_gaps compare_within(const struct appearance *seen, const struct appearance *taught,
                                             bool by_colour, float limit, enum cpu_level level)
{
    struct profile_distance lengthwise = compare_lengthwise(seen, taught, by_colour);
    struct appearance_gaps gaps = {{[GAP_SIZE] = extents_distance(seen->log_extents, taught->log_extents),
                                    [GAP_LENGTHWISE_SHAPE] = lengthwise.shape,
                                    [GAP_LENGTHWISE_COLOUR] = lengthwise.colour}};
    gaps.of[GAP_OVERALL] = gaps.of[GAP_SIZE] + profile_cost(lengthwise);
    if (gaps.of[GAP_OVERALL] >= limit)
        return gaps;
    for (enum illuminant light = 0; light < ILLUMINANT_COUNT && by_colour; light++)
        gaps.of[GAP_HISTOGRAM + light] =
            histogram_distance(&seen->colours[light].histogram, &taught->colours[light].histogram, level);
    gaps.of[GAP_OVERALL] +=
        HISTOGRAM_WEIGHT * (by_colour ? min_float(gaps.of[GAP_HISTOGRAM], gaps.of[GAP_HISTOGRAM_ON_PLANE])
                                      : COLOURLESS_DISTANCE);
    return gaps;
}

struct appearance_gaps appearance_compare(const struct appearance *seen, const struct appearance *taught,
                                          bool by_colour, enum cpu_level level)
{
    struct appearance_gaps gaps = compare_within(seen, taught, by_colour, INFINITY, level);
    struct profile_distance upward = profile_compare(&seen->upward, &taught->upward, false, by_colour);
    gaps.of[GAP_UPWARD_SHAPE] = upward.shape;
    gaps.of[GAP_UPWARD_COLOUR] = upward.colour;
    return gaps;
}

float appearance_distance(const struct appearance *seen, const struct appearance *taught, bool by_colour,
                          float limit, enum cpu_level level)
{
    return compare_within(seen, taught, by_colour, limit, level).of[GAP_OVERALL];
}

static struct pose region_frame(const struct appearance *appearance, struct vec3 x)
{
    return (struct pose){mat3_transpose((struct mat3){{x, vec3_cross(appearance->up, x), appearance->up}}),
                         appearance->centre};
}

/* Without a heading, the side that faced the camera faces it again. */
struct pose appearance_align(const struct appearance *seen, const struct appearance *taught, bool by_colour)
{
    struct vec3 seen_x = across_sight(seen->centre, seen->up),
                taught_x = across_sight(taught->centre, taught->up);
    if (seen->has_heading && taught->has_heading) {
        seen_x = vec3_scale(seen->heading, compare_lengthwise(seen, taught, by_colour).is_reversed ? -1 : 1);
        taught_x = taught->heading;
    }
    return pose_compose(region_frame(seen, seen_x), pose_invert(region_frame(taught, taught_x)));
}

struct box outline_box(const struct appearance *appearance)
{
    const float least_m = 0.005F;
    bool stands = !appearance->has_heading && appearance->hole_share > 0.5F;
    struct vec3 up = appearance->up, x = stands ? across_sight(appearance->centre, up) : appearance->heading;
    struct box box = {{mat3_transpose((struct mat3){{x, vec3_cross(up, x), up}}), appearance->centre},
                      {appearance_extent_m(appearance, stands ? EXTENT_ACROSS : EXTENT_PLAN_LENGTH),
                       appearance_extent_m(appearance, stands ? EXTENT_ACROSS : EXTENT_PLAN_WIDTH),
                       appearance_extent_m(appearance, stands ? EXTENT_STATURE : EXTENT_HEIGHT)}};
    for (int side = 0; side < 3; side++)
        box.size_m[side] = max_float(box.size_m[side], least_m);
    return box;
}
