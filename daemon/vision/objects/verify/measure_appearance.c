/* How the size and the colours of what is there compare with the model's. A camera's exposure scales the
 * shade, and its white balance shifts the chroma, so both are estimated for each hypothesis and reported
 * apart from the correlations, which they leave alone. */
#include "vision/objects/verify/measure.h"

static const float SHADE_UNIT = 40, CHROMA_UNIT = 25; /* in opponent colours */
static const float EXTENT_UNIT = 0.3F;                /* in logarithms */
static const float FLAT_VARIANCE = 30;                /* of a channel that is too even to correlate */
static const float GREY_CHROMA = 8;                   /* a hue this weak says little */

static float chroma_of(struct vec3 colour)
{
    return sqrtf(square(colour.y) + square(colour.z));
}

static float correlation(float covariance, float variance, float other_variance)
{
    return covariance / sqrtf((variance + FLAT_VARIANCE) * (other_variance + FLAT_VARIANCE));
}

void measure_point_colours(const struct colour_comparison *colours, float *features)
{
    struct vec3 taught = colours->taught_mean, seen = colours->seen_mean;
    struct vec3 taught_variance = colours->taught_variance, seen_variance = colours->seen_variance;
    features[FEATURE_SHADE_GAP] = bounded(colours->shade_gap / SHADE_UNIT);
    features[FEATURE_CHROMA_GAP] = colours->chroma_gap / CHROMA_UNIT;
    features[FEATURE_GAIN] =
        bounded(fabsf(logf((seen.x + SHADE_UNIT) / (taught.x + SHADE_UNIT))) / EXTENT_UNIT);
    features[FEATURE_BALANCE] = bounded(chroma_of(vec3_sub(seen, taught)) / CHROMA_UNIT);
    features[FEATURE_SATURATION_GAIN] =
        bounded(logf((chroma_of(seen) + GREY_CHROMA) / (chroma_of(taught) + GREY_CHROMA)));
    features[FEATURE_HUE_AGREEMENT] = (seen.y * taught.y + seen.z * taught.z) /
                                      ((chroma_of(seen) + GREY_CHROMA) * (chroma_of(taught) + GREY_CHROMA));
    features[FEATURE_SHADE_CORRELATION] =
        correlation(colours->covariance.x, taught_variance.x, seen_variance.x);
    features[FEATURE_CHROMA_CORRELATION] =
        correlation(colours->covariance.y + colours->covariance.z, taught_variance.y + taught_variance.z,
                    seen_variance.y + seen_variance.z);
}

static void compare_summaries(const struct evidence *evidence, const struct appearance *taught,
                              enum illuminant light, float *features)
{
    const struct object_model *model = evidence->model;
    const struct colour_summary *seen = &evidence->seen->colours[light];
    enum cpu_level level = evidence->query->scene->surface.level;
    struct vec3 gap = vec3_sub(seen->mean, taught->colours[light].mean);
    features[FEATURE_VIEW_HISTOGRAM] =
        histogram_distance(&seen->histogram, &taught->colours[light].histogram, level);
    features[FEATURE_POOLED_HISTOGRAM] = histogram_distance(&seen->histogram, &model->colours[light], level);
    features[FEATURE_NOVEL_COLOURS] = sqrtf(histogram_novelty(&seen->histogram, &model->colours[light]));
    features[FEATURE_MEAN_SHADE] = bounded(fabsf(gap.x) / SHADE_UNIT);
    features[FEATURE_MEAN_CHROMA] = bounded(chroma_of(gap) / CHROMA_UNIT);
}

static float log_ratio(float a, float b, float slack)
{
    return logf((a + slack) / (b + slack));
}

static void compare_colours(const struct evidence *evidence, const struct appearance *taught, float *features)
{
    const struct appearance *seen = evidence->seen;
    struct vec3 seen_spread = seen->colours[AS_SEEN].spread, taught_spread = taught->colours[AS_SEEN].spread;
    measure_point_colours(&evidence->comparison->colours, features);
    compare_summaries(evidence, taught, AS_SEEN, features);
    features[FEATURE_TAUGHT_SHADE_SPREAD] = taught_spread.x / SHADE_UNIT;
    features[FEATURE_TAUGHT_CHROMA_SPREAD] = bounded(chroma_of(taught_spread) / CHROMA_UNIT);
    features[FEATURE_TAUGHT_SATURATION] =
        bounded(chroma_of(taught->colours[AS_SEEN].mean) / (2 * CHROMA_UNIT));
    features[FEATURE_SHADE_SPREAD_GAP] = fabsf(log_ratio(seen_spread.x, taught_spread.x, GREY_CHROMA));
    features[FEATURE_CHROMA_SPREAD_GAP] =
        fabsf(log_ratio(chroma_of(seen_spread), chroma_of(taught_spread), GREY_CHROMA / 2));
    /* A mesh was never on a table, and is seldom painted finely enough for its detail to tell. */
    if (evidence->model->from_mesh)
        return;
    compare_summaries(evidence, taught, RELATIVE_TO_PLANE, features + ILLUMINANT_FEATURES);
    struct vec3 planes = vec3_sub(seen->plane_colour, taught->plane_colour);
    features[FEATURE_PLANE_SHADE_GAP] = bounded(fabsf(planes.x) / SHADE_UNIT);
    features[FEATURE_PLANE_CHROMA_GAP] = bounded(chroma_of(planes) / CHROMA_UNIT);
    features[FEATURE_DETAIL_GAP] = bounded(4 * fabsf(seen->detail - taught->detail));
    features[FEATURE_PRINT_GAP] = bounded(4 * fabsf(seen->print - evidence->view->appearance.print));
    features[FEATURE_USUAL_PRINT_GAP] = bounded(4 * fabsf(seen->print - taught->print));
}

static void compare_sizes(const struct appearance *seen, const struct appearance *taught, float *features)
{
    for (enum extent extent = EXTENT_FRONT_LENGTH; extent <= EXTENT_FRONT_SIDE; extent++) {
        float gap = (seen->log_extents[extent] - taught->log_extents[extent]) / (2 * EXTENT_UNIT);
        features[gap > 0 ? FEATURE_OVERSIZE : FEATURE_UNDERSIZE] += min_float(fabsf(gap), 1);
    }
}

void measure_appearance(const struct evidence *evidence, float *features)
{
    const struct object_model *model = evidence->model;
    const struct appearance *taught = &evidence->view->appearance;
    /* The view that fits in depth need not be the one that looks most like it. */
    if (choose_description(evidence->query->scene, model, evidence->support) == DESCRIBE_FULLY)
        taught = measure_views(evidence, features);
    compare_sizes(evidence->seen, taught, features);
    features[FEATURE_SEEN_SHADE_SPREAD] = evidence->seen->colours[AS_SEEN].spread.x / SHADE_UNIT;
    features[FEATURE_SEEN_CHROMA_SPREAD] =
        bounded(chroma_of(evidence->seen->colours[AS_SEEN].spread) / CHROMA_UNIT);
    if (evidence->by_colour)
        compare_colours(evidence, taught, features);
}
