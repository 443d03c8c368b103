/* How what is there compares with all that was taught, whichever view fits its depth: with the most similar
 * views, gap by gap, and with what is usual over all of them. */
#include <assert.h>

#include "vision/models/appearance_match.h"
#include "vision/objects/verify/measure.h"

enum { MOST_COMPARED = 12 }; /* so that a long lesson gives the features of a short one, as quickly */

static const float GAP_UNITS[GAP_COUNT] = {[GAP_OVERALL] = 1,
                                           [GAP_SIZE] = 0.3F,
                                           [GAP_LENGTHWISE_SHAPE] = 1,
                                           [GAP_UPWARD_SHAPE] = 1,
                                           [GAP_LENGTHWISE_COLOUR] = 25,
                                           [GAP_UPWARD_COLOUR] = 25,
                                           [GAP_HISTOGRAM] = 1,
                                           [GAP_HISTOGRAM_ON_PLANE] = 1};

static int choose_views(const struct evidence *evidence, struct ranked chosen[MOST_COMPARED])
{
    const struct object_model *model = evidence->model;
    int count = 0;
    for (int i = 0; i < model->view_count; i++) {
        const struct appearance *taught = &model->views[i].appearance;
        if (!view_has_outline(model, i))
            continue;
        float limit = count < MOST_COMPARED ? INFINITY : chosen[count - 1].cost;
        float cost = model->view_count <= MOST_COMPARED
                         ? 0
                         : appearance_distance(evidence->seen, taught, evidence->by_colour, limit,
                                               evidence->query->scene->surface.level);
        count = ranking_insert(chosen, count, MOST_COMPARED, (struct ranked){cost, i});
    }
    return count;
}

static float *gap_features(float *features, enum gap gap)
{
    return gap < GAP_LENGTHWISE_COLOUR
               ? features + FEATURE_SHAPE_GAPS + GAP_FEATURES * gap
               : features + FEATURE_COLOUR_GAPS + GAP_FEATURES * (gap - GAP_LENGTHWISE_COLOUR);
}

/* Sets the features of one kind of gap, and returns the view in which it is least. */
static int sum_up_gap(const struct appearance_gaps *gaps, int count, enum gap gap, float *features)
{
    struct ranked least[2] = {0};
    float sum = 0;
    for (int i = 0; i < count; i++) {
        ranking_insert(least, min_int(i, 2), 2, (struct ranked){gaps[i].of[gap], i});
        sum += gaps[i].of[gap];
    }
    float *own = gap_features(features, gap);
    own[GAP_LEAST] = bounded(least[0].cost / GAP_UNITS[gap]);
    own[GAP_SECOND] = bounded(least[count > 1].cost / GAP_UNITS[gap]);
    own[GAP_MEAN] = bounded(sum / (float)count / GAP_UNITS[gap]);
    return least[0].item;
}

static void measure_traits(const struct evidence *evidence, float *features)
{
    struct traits seen = traits_of(evidence->seen);
    float costs[TRAIT_COUNT];
    trait_model_judge(&evidence->model->traits, &seen, costs);
    for (enum trait trait = 0; trait < TRAIT_COLOUR; trait++)
        features[FEATURE_SHAPE_TRAITS + trait] = costs[trait];
    for (enum trait trait = TRAIT_COLOUR; trait < TRAIT_COUNT && evidence->by_colour; trait++)
        features[FEATURE_COLOUR_TRAITS + trait - TRAIT_COLOUR] = costs[trait];
}

const struct appearance *measure_views(const struct evidence *evidence, float *features)
{
    const struct view *views = evidence->model->views;
    struct ranked chosen[MOST_COMPARED];
    struct appearance_gaps gaps[MOST_COMPARED];
    int count = choose_views(evidence, chosen);
    assert(count > 0);
    for (int i = 0; i < count; i++)
        gaps[i] = appearance_compare(evidence->seen, &views[chosen[i].item].appearance, evidence->by_colour,
                                     evidence->query->scene->surface.level);
    int nearest = sum_up_gap(gaps, count, GAP_OVERALL, features);
    for (enum gap gap = 0; gap < GAP_OVERALL; gap++)
        sum_up_gap(gaps, count, gap, features);
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        gap_features(features, gap)[GAP_OF_NEAREST] = bounded(gaps[nearest].of[gap] / GAP_UNITS[gap]);
    measure_traits(evidence, features);
    return &views[chosen[nearest].item].appearance;
}
