#include "vision/objects/verify/measure.h"

#include "vision/objects/verify/score.h"
#include "vision/objects/verify/support.h"

static const float POOR_RESIDUAL_MM = 4; /* at a metre */
static const float SILHOUETTE_PROBE_CELLS = 2.2F;
static const float SILHOUETTE_STEP_M = 0.025F;
static const float CONTAIN_MARGIN_M = 0.01F;
static const float SIZE_SLACK_M = 0.03F;   /* added to both lengths of a ratio, for the sensor's blur */
static const float FULL_VIEW_SHARE = 0.6F; /* of the largest view's area */
static const float FEW_CELLS = 100;
static const float MERGED_OVERSIZE = 0.4F, MERGED_OUTSIDE = 0.15F;
static const float MOST_UNCOVERED = 0.4F;

/* A point beneath the object's own surface is as wrong as one in free space. */
static void weigh_depth(const struct comparison *comparison, const struct view *view,
                        const struct support_sample *sample, struct verified *checked)
{
    float facing = (float)max_int(comparison->facing, VIEW_POINTS / 2), on = 0,
          wrong = (float)comparison->floating;
    for (const struct segment_hits *met = comparison->segments;
         met < comparison->segments + comparison->segment_count; met++) {
        if (support_has(&checked->support, met->id)) {
            on += (float)met->on;
            wrong += checked->support.cropped ? 0 : (float)met->beneath;
        } else if (met->id != NO_SEGMENT) {
            wrong += (float)met->on * FOREIGN_WEIGHT;
        }
    }
    checked->visible = on / facing;
    checked->residual_mm = comparison->residual_m * MM_PER_M;
    checked->features[FEATURE_HIDDEN] = 1 - checked->visible;
    checked->features[FEATURE_FLOATING] = wrong / facing;
    checked->features[FEATURE_RESIDUAL] =
        checked->residual_mm / noise_factor(checked->hypothesis.pose.position.z) / POOR_RESIDUAL_MM;
    checked->features[FEATURE_PLAIN] = square(square(comparison->flatness));
    checked->features[FEATURE_NORMALS] = sqrtf(max_float(1 - comparison->normals, 0));
    checked->features[FEATURE_UNCOVERED] =
        1 - min_float(on / VIEW_POINTS * view->area_m2 / sample->area_m2, 1);
}

/* Looks just past each point of the silhouette. */
static void weigh_outline(const struct query *query, const struct silhouette *silhouette,
                          struct verified *checked)
{
    const struct surface *surface = &query->scene->surface;
    const struct pose *pose = &checked->hypothesis.pose;
    float probe_m = SILHOUETTE_PROBE_CELLS * pose->position.z / surface->grid.fx,
          step_m = SILHOUETTE_STEP_M * noise_factor(pose->position.z);
    int overrun = 0, edges = 0;
    for (int i = 0; i < silhouette->count; i++) {
        struct vec3 point = pose_apply(pose, silhouette_point(silhouette, i)),
                    outwards = mat3_apply(&pose->rotation, silhouette_outwards(silhouette, i));
        int inner = surface_cell_at(surface, vec3_sub(point, vec3_scale(outwards, probe_m / 2)));
        int outer = surface_cell_at(surface, vec3_add(point, vec3_scale(outwards, probe_m)));
        if (outer == OUTSIDE_CELL || fabsf(surface->depth_m[inner] - point.z) > step_m)
            continue;
        float gap_m = surface->depth_m[outer] > 0 ? surface->depth_m[outer] - point.z : INFINITY;
        bool goes_on =
            fabsf(gap_m) < step_m && query->scene->segments.ids[outer] == query->scene->segments.ids[inner];
        overrun += goes_on;
        edges += !goes_on && gap_m > -step_m;
    }
    float count = (float)max_int(silhouette->count, SILHOUETTE_POINTS / 2);
    checked->features[FEATURE_OUTLINE] = (float)overrun / count;
    checked->features[FEATURE_EDGELESS] = 1 - (float)edges / count;
}

static void compare_sizes(const struct object_model *model, const struct support_sample *sample,
                          const struct box *seen, struct verified *checked)
{
    const float *size_m = model->ranked_size_m;
    struct pose to_box = pose_invert(checked->box.pose);
    int contained = 0;
    for (int i = 0; i < sample->count; i++)
        contained += box_holds(&checked->box, &to_box, sample->points[i], CONTAIN_MARGIN_M);
    float over = 0, under = 0;
    for (int rank = 0; rank < 3; rank++) {
        float ratio = (seen->size_m[rank] + SIZE_SLACK_M) / (size_m[rank] + SIZE_SLACK_M);
        over += max_float(ratio - 1, 0);
        under += rank < 2 ? max_float(1 - ratio, 0) : 0;
    }
    checked->features[FEATURE_OUTSIDE] = 1 - (float)contained / (float)sample->count;
    checked->features[FEATURE_OVERSIZE] = min_float(over, 1);
    checked->features[FEATURE_UNDERSIZE] = under;
    checked->features[FEATURE_SMALL] =
        max_float(1 - sample->area_m2 / (FULL_VIEW_SHARE * model->most_area_m2), 0);
    checked->features[FEATURE_FAR] = sqrtf(FEW_CELLS / (float)(sample->cell_count + 1));
    checked->features[FEATURE_CROPPED] = 1 - sample->kept;
}

/* A support that proves too large holds something else too, and is cropped to the object's box. False if
 * nothing is left of it. */
static bool weigh_size(const struct query *query, const struct object_model *model, struct verified *checked,
                       struct support_sample *sample, struct box *seen)
{
    for (;; checked->support.cropped = true) {
        support_sample(query, checked, sample);
        if (sample->count == 0)
            return false;
        *seen =
            box_rank_sides(box_fit(sample->points, sample->count,
                                   box_face_normal(&query->scene->surface, sample->cells, sample->count)));
        compare_sizes(model, sample, seen, checked);
        if (checked->support.cropped || checked->features[FEATURE_OVERSIZE] < MERGED_OVERSIZE ||
            checked->features[FEATURE_OUTSIDE] < MERGED_OUTSIDE)
            return true;
    }
}

static void weigh_colour(const struct query *query, const struct object_model *model, const struct view *view,
                         const struct comparison *comparison, const struct support_sample *sample,
                         float *features)
{
    struct histogram histogram = histogram_of(&query->scene->surface, sample->cells, sample->count);
    float likeness = 0;
    for (int i = 0; i < model->view_count; i++)
        likeness = max_float(likeness, histogram_likeness(&histogram, &model->views[i].histogram));
    /* Few meshes are painted finely enough to tell. */
    features[FEATURE_DETAIL] = model->from_mesh ? 0 : fabsf(histogram.detail - view->histogram.detail);
    features[FEATURE_TINT] = comparison->tint / MOST_TINT_GAP;
    features[FEATURE_SHADE] = comparison->shade / MOST_TINT_GAP;
    features[FEATURE_TEXTURE] = 1 - comparison->texture;
    features[FEATURE_HISTOGRAM] = sqrtf(max_float(1 - likeness, 0));
    features[FEATURE_STRANGE] = 1 - histogram_explained(&histogram, &model->colours);
}

void checked_weigh(const struct query *query, struct verified *checked)
{
    const struct object_model *model = query->set->models[checked->hypothesis.model];
    const struct view *view = hypothesis_view(query, &checked->hypothesis);
    unsigned modalities = model_modalities(query, model);
    struct comparison comparison;
    struct support_sample sample;
    struct box seen;
    compare_view(query, view, checked->hypothesis.pose, VIEW_POINTS, &comparison);
    support_choose(query, &comparison, checked);
    if (!weigh_size(query, model, checked, &sample, &seen)) {
        checked->odds = -INFINITY;
        return;
    }
    weigh_depth(&comparison, view, &sample, checked);
    weigh_outline(query, &view->silhouette, checked);
    if (modalities != MODALITY_DEPTH)
        weigh_colour(query, model, view, &comparison, &sample, checked->features);
    checked->odds = score_odds(checked->features, score_kind(model, modalities));
    /* Where the object shows a side that was never taught, the view's box says little. */
    if (!model->from_mesh && checked->features[FEATURE_UNCOVERED] > MOST_UNCOVERED)
        checked->box = box_complete(seen, model->ranked_size_m);
}
