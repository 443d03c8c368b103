/* Looks just inside and just past each point of a view's silhouette, for an edge of depth or of colour. */

#include "vision/objects/verify/measure.h"

static const float INNER_CELLS = 0.8F, OUTER_CELLS = 2.2F; /* colour and depth may lie a cell apart */
static const float STEP_M = 0.02F;                         /* at a metre */
enum { EDGE_CONTRAST = 24, MOST_CONTRAST = 80 };           /* in opponent colours */

/* Where each point of the silhouette falls. */
struct probes {
    int own[SILHOUETTE_POINTS], beside[SILHOUETTE_POINTS], inner[SILHOUETTE_POINTS], outer[SILHOUETTE_POINTS];
    float depth_m[SILHOUETTE_POINTS];
};

static void place_probes(const struct silhouette *silhouette, int count, struct pose pose, struct camera grid,
                         struct probes *restrict probes)
{
    const float cell_m = pose.position.z / grid.fx;
    for (int i = 0; i < count; i++) {
        struct vec3 point = pose_apply(&pose, silhouette_point(silhouette, i));
        struct vec3 outwards =
            vec3_scale(mat3_apply(&pose.rotation, silhouette_outwards(silhouette, i)), cell_m);
        probes->own[i] = grid_cell_at(&grid, point);
        probes->inner[i] = grid_cell_at(&grid, vec3_sub(point, vec3_scale(outwards, INNER_CELLS)));
        probes->outer[i] = grid_cell_at(&grid, vec3_add(point, vec3_scale(outwards, OUTER_CELLS)));
        probes->beside[i] = grid_cell_at(&grid, vec3_add(point, vec3_scale(outwards, INNER_CELLS)));
        probes->depth_m[i] = point.z;
    }
}

/* Of a step in colour, or of a line that is thinner than a cell. */
static inline int contrast_across(const struct surface *surface, const struct probes *probes, int i)
{
    const struct tint *tints = surface->tints;
    int step = max_int(tint_gap(tints[probes->own[i]], tints[probes->outer[i]]),
                       tint_gap(tints[probes->inner[i]], tints[probes->outer[i]]));
    return max_int(
        step,
        max_int(surface->colours[probes->own[i]].contrast, surface->colours[probes->beside[i]].contrast) / 2);
}

/* A bit for each point of the silhouette. */
struct edge_kinds {
    uint32_t overrun, missing, blank, end;
};

static inline float count_points(uint32_t points)
{
    return (float)__builtin_popcount(points);
}

/* A carton that is too long is wrong all along one side, and right on the others. */
static void measure_sides(const struct silhouette *silhouette, struct edge_kinds kinds, float *features)
{
    for (int side = 0; side < SILHOUETTE_SIDES; side++) {
        uint32_t points = silhouette->sides[side];
        float each = 1 / (count_points(points) + 1);
        features[FEATURE_WORST_SIDE_OVERRUN] =
            max_float(features[FEATURE_WORST_SIDE_OVERRUN], count_points(points & kinds.overrun) * each);
        features[FEATURE_WORST_SIDE_MISSING] =
            max_float(features[FEATURE_WORST_SIDE_MISSING], count_points(points & kinds.missing) * each);
        features[FEATURE_WORST_SIDE_NONE] =
            max_float(features[FEATURE_WORST_SIDE_NONE], count_points(points & kinds.blank) * each);
        features[FEATURE_OPEN_SIDES] +=
            (float)(4 * count_points(points & kinds.end) <= count_points(points)) / SILHOUETTE_SIDES;
    }
}

/* Without branches, as the kinds come in no order. */
void measure_outline(const struct evidence *evidence, float *features)
{
    const struct surface *surface = &evidence->query->scene->surface;
    const int32_t *ids = evidence->query->scene->segments.ids;
    const struct silhouette *silhouette = &evidence->view->silhouette;
    int most = evidence->comparison->count < VIEW_POINTS ? SILHOUETTE_POINTS / 2 : SILHOUETTE_POINTS,
        count = min_int(silhouette->count, most);
    float step_m = STEP_M * query_noise(evidence->query, evidence->pose.position.z);
    int occluded = 0, steps = 0, creases = 0, coloured = 0, contrasts = 0, ends = 0;
    const struct support *support = evidence->support;
    struct probes probes;
    struct edge_kinds kinds = {0};
    place_probes(silhouette, most, evidence->pose, surface->grid, &probes);
    for (int i = 0; i < count; i++) {
        int inner = probes.inner[i], outer = probes.outer[i],
            seen = (inner != OUTSIDE_CELL) & (outer != OUTSIDE_CELL);
        float inner_m = surface->depth_m[inner], outer_m = surface->depth_m[outer],
              depth_m = probes.depth_m[i];
        int is_missing = seen & ((inner_m == 0) | (inner_m > depth_m + step_m)),
            is_there = seen & !is_missing;
        int is_occluded =
            is_there & ((inner_m < depth_m - 2 * step_m) | ((outer_m > 0) & (outer_m < depth_m - step_m)));
        int is_step = is_there & !is_occluded & ((outer_m == 0) | (outer_m > depth_m + step_m));
        int is_level = is_there & !is_occluded & !is_step, is_overrun = is_level & (ids[inner] == ids[outer]);
        int contrast = contrast_across(surface, &probes, i) & -(seen & !is_occluded);
        ends += seen & support_has(support, support->layer->ids[inner]) &
                !support_has(support, support->layer->ids[outer]);
        occluded += is_occluded;
        steps += is_step;
        creases += is_level & !is_overrun;
        coloured += contrast > EDGE_CONTRAST;
        contrasts += min_int(contrast, MOST_CONTRAST);
        int is_blank = (is_overrun | is_missing) & (contrast <= EDGE_CONTRAST);
        kinds.overrun |= (uint32_t)is_overrun << i;
        kinds.missing |= (uint32_t)is_missing << i;
        kinds.blank |= (uint32_t)is_blank << i;
        kinds.end |= (uint32_t)(is_step | (is_level & !is_overrun)) << i;
    }
    float each = 1 / (float)max_int(count, most / 2);
    features[FEATURE_EDGE_STEP] = (float)steps * each;
    features[FEATURE_EDGE_CREASE] = (float)creases * each;
    features[FEATURE_EDGE_OVERRUN] = count_points(kinds.overrun) * each;
    features[FEATURE_EDGE_OCCLUDED] = (float)occluded * each;
    features[FEATURE_EDGE_MISSING] = count_points(kinds.missing) * each;
    features[FEATURE_EDGE_COLOUR] = (float)coloured * each;
    features[FEATURE_EDGE_CONTRAST] = (float)contrasts * each / MOST_CONTRAST;
    features[FEATURE_EDGE_OF_SUPPORT] = (float)ends * each;
    features[FEATURE_EDGE_NONE] = count_points(kinds.blank) * each;
    if (most == SILHOUETTE_POINTS)
        measure_sides(silhouette, kinds, features);
}
