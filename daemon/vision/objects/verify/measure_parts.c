/* Sums the comparison over each of a view's parts. Noise, glare and ragged edges are scattered, and average
 * out within a part; a wrong shape or picture is wrong in whole parts. Means over parts also survive a
 * misalignment of a centimetre, which a point-by-point correlation does not. */
#include "vision/objects/verify/measure.h"

static const float PRIOR_POINTS = 3; /* so that a part of few points says little */
static const float SHADE_UNIT = 30, CHROMA_UNIT = 20;
static const float FLAT_VARIANCE = 16; /* of the means of parts that are too even to correlate */

struct part {
    float states[POINT_STATE_COUNT], count;
    float distance; /* summed over the points that are on the surface */
    float coloured;
    backdrop taught, seen; /* summed tints */
};

static backdrop tint_vector(struct tint tint)
{
    return (backdrop){tint.shade, tint.red_green, tint.yellow_blue, 0};
}

static void sum_parts(const struct evidence *evidence, struct part parts[VIEW_PARTS])
{
    const struct comparison *comparison = evidence->comparison;
    const struct tint *tints = evidence->query->scene->surface.tints;
    for (int i = 0; i < comparison->count; i++) {
        struct part *part = &parts[evidence->view->parts[i]];
        int state = comparison->states[i];
        float coloured = (float)((state == POINT_ON) | (state == POINT_IN_HOLE));
        part->states[state]++;
        part->count += (float)(state != POINT_AWAY);
        part->distance += comparison->distances[i];
        part->coloured += coloured;
        part->taught += coloured * tint_vector(evidence->view->cloud.tints[i]);
        part->seen += coloured * tint_vector(tints[comparison->cells[i]]);
    }
}

static void measure_part_shapes(const struct part parts[VIEW_PARTS], float *features)
{
    float squares = 0, present = 0;
    for (const struct part *part = parts; part < parts + VIEW_PARTS; part++) {
        float each = 1 / (part->count + PRIOR_POINTS), on = part->states[POINT_ON];
        float distance = part->distance / (on + PRIOR_POINTS), through = part->states[POINT_THROUGH] * each;
        squares += square(distance);
        present += (float)(2 * on > part->count);
        features[FEATURE_WORST_PART_RESIDUAL] =
            max_float(features[FEATURE_WORST_PART_RESIDUAL], fabsf(distance));
        features[FEATURE_WORST_PART_THROUGH] = max_float(features[FEATURE_WORST_PART_THROUGH], through);
        features[FEATURE_WORST_PART_FLOATING] =
            max_float(features[FEATURE_WORST_PART_FLOATING], through + part->states[POINT_OVER_HOLE] * each);
    }
    features[FEATURE_PART_RESIDUAL] = sqrtf(squares / max_float(present, 1));
    features[FEATURE_PARTS_PRESENT] = present / VIEW_PARTS;
}

/* About the means of the whole, which takes out exposure and white balance. */
static void measure_part_colours(const struct part parts[VIEW_PARTS], float *features)
{
    backdrop taught_sum = {0}, seen_sum = {0}, products = {0}, taught_squares = {0}, seen_squares = {0};
    float total = 0, shade = 0, chroma = 0;
    for (const struct part *part = parts; part < parts + VIEW_PARTS; part++) {
        taught_sum += part->taught;
        seen_sum += part->seen;
        total += part->coloured;
    }
    float each = 1 / max_float(total, 1);
    for (const struct part *part = parts; part < parts + VIEW_PARTS; part++) {
        float weight = part->coloured * each, per_point = 1 / (part->coloured + PRIOR_POINTS);
        backdrop taught = (part->taught - weight * taught_sum) * per_point,
                 seen = (part->seen - weight * seen_sum) * per_point, gap = seen - taught;
        float chroma_gap = fabsf(gap[1]) + fabsf(gap[2]);
        products += weight * taught * seen;
        taught_squares += weight * taught * taught;
        seen_squares += weight * seen * seen;
        shade += weight * fabsf(gap[0]);
        chroma += weight * chroma_gap;
        features[FEATURE_WORST_PART_CHROMA] =
            max_float(features[FEATURE_WORST_PART_CHROMA], bounded(chroma_gap / (2 * CHROMA_UNIT)));
    }
    features[FEATURE_PART_SHADE_GAP] = bounded(shade / SHADE_UNIT);
    features[FEATURE_PART_CHROMA_GAP] = bounded(chroma / CHROMA_UNIT);
    features[FEATURE_PART_SHADE_CORRELATION] =
        products[0] / sqrtf((taught_squares[0] + FLAT_VARIANCE) * (seen_squares[0] + FLAT_VARIANCE));
    features[FEATURE_PART_CHROMA_CORRELATION] =
        (products[1] + products[2]) / sqrtf((taught_squares[1] + taught_squares[2] + FLAT_VARIANCE) *
                                            (seen_squares[1] + seen_squares[2] + FLAT_VARIANCE));
}

void measure_parts(const struct evidence *evidence, float *features)
{
    struct part parts[VIEW_PARTS] = {0};
    sum_parts(evidence, parts);
    measure_part_shapes(parts, features);
    if (evidence->by_colour)
        measure_part_colours(parts, features);
}
