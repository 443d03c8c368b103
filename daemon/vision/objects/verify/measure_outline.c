/* Looks just inside and just past each point of a view's silhouette, for an edge of depth or of colour. */
#include <stdlib.h>

#include "vision/objects/verify/measure.h"

static const float INNER_CELLS = 0.8F, OUTER_CELLS = 2.2F; /* colour and depth may lie a cell apart */
static const float STEP_M = 0.02F;                         /* at a metre */
static const float EDGE_CONTRAST = 24, MOST_CONTRAST = 80; /* in opponent colours */

static float contrast(struct tint a, struct tint b)
{
    return (float)(abs(a.shade - b.shade) + abs(a.red_green - b.red_green) +
                   abs(a.yellow_blue - b.yellow_blue));
}

static enum feature classify_edge(const struct scene *scene, int inner, int outer, float depth_m,
                                  float step_m)
{
    float inner_m = scene->surface.depth_m[inner], outer_m = scene->surface.depth_m[outer];
    if (inner_m == 0 || inner_m > depth_m + step_m)
        return FEATURE_EDGE_MISSING;
    if (inner_m < depth_m - 2 * step_m || (outer_m > 0 && outer_m < depth_m - step_m))
        return FEATURE_EDGE_OCCLUDED;
    if (outer_m == 0 || outer_m > depth_m + step_m)
        return FEATURE_EDGE_STEP;
    return scene->segments.ids[inner] == scene->segments.ids[outer] ? FEATURE_EDGE_OVERRUN
                                                                    : FEATURE_EDGE_CREASE;
}

void measure_outline(const struct evidence *evidence, float *features)
{
    const struct scene *scene = evidence->query->scene;
    const struct surface *surface = &scene->surface;
    const struct silhouette *silhouette = &evidence->view->silhouette;
    float cell_m = evidence->pose.position.z / surface->grid.fx,
          step_m = STEP_M * query_noise(evidence->query, evidence->pose.position.z);
    float each = 1 / (float)max_int(silhouette->count, SILHOUETTE_POINTS / 2);
    for (int i = 0; i < silhouette->count; i++) {
        struct vec3 point = pose_apply(&evidence->pose, silhouette_point(silhouette, i));
        struct vec3 outwards =
            vec3_scale(mat3_apply(&evidence->pose.rotation, silhouette_outwards(silhouette, i)), cell_m);
        int own = surface_cell_at(surface, point),
            inner = surface_cell_at(surface, vec3_sub(point, vec3_scale(outwards, INNER_CELLS)));
        int outer = surface_cell_at(surface, vec3_add(point, vec3_scale(outwards, OUTER_CELLS)));
        if (outer == OUTSIDE_CELL || inner == OUTSIDE_CELL)
            continue;
        enum feature kind = classify_edge(scene, inner, outer, point.z, step_m);
        features[kind] += each;
        float strength = max_float(contrast(surface->tints[own], surface->tints[outer]),
                                   contrast(surface->tints[inner], surface->tints[outer]));
        if (kind != FEATURE_EDGE_OCCLUDED) {
            features[FEATURE_EDGE_COLOUR] += strength > EDGE_CONTRAST ? each : 0;
            features[FEATURE_EDGE_CONTRAST] += min_float(strength, MOST_CONTRAST) / MOST_CONTRAST * each;
        }
        if ((kind == FEATURE_EDGE_OVERRUN || kind == FEATURE_EDGE_MISSING) && strength <= EDGE_CONTRAST)
            features[FEATURE_EDGE_NONE] += each;
    }
}
