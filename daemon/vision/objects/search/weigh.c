#include "vision/objects/search/weigh.h"

#include "vision/objects/search/score.h"
#include "vision/objects/search/support.h"

static const float POOR_RESIDUAL_MM = 4; /* at a metre */
static const float RIM_PROBE_CELLS = 2.2F;
static const float RIM_STEP_M = 0.025F;
static const float CONTAIN_MARGIN_M = 0.01F;
static const float SIZE_SLACK_M = 0.03F;   /* added to both lengths of a ratio, for the sensor's blur */
static const float FULL_VIEW_SHARE = 0.6F; /* of the largest view's area */
static const float FEW_CELLS = 100;
static const float MERGED_OVERSIZE = 0.4F, MERGED_OUTSIDE = 0.15F;
static const float MOST_UNCOVERED = 0.4F;

/* A point beneath the object's own surface is as wrong as one in free space. */
static void weigh_depth(const struct tally *tally, const struct view *view,
                        const struct support_sample *sample, struct verdict *verdict)
{
    float facing = (float)max_int(tally->facing, VIEW_POINTS / 2), on = 0, wrong = (float)tally->floating;
    for (const struct segment_tally *met = tally->segments; met < tally->segments + tally->segment_count;
         met++) {
        if (support_has(&verdict->support, met->id)) {
            on += (float)met->on;
            wrong += verdict->support.cropped ? 0 : (float)met->beneath;
        } else if (met->id != NO_SEGMENT) {
            wrong += (float)met->on * FOREIGN_WEIGHT;
        }
    }
    verdict->visible = on / facing;
    verdict->residual_mm = tally->residual_m * MM_PER_M;
    verdict->evidence[EVIDENCE_HIDDEN] = 1 - verdict->visible;
    verdict->evidence[EVIDENCE_FLOATING] = wrong / facing;
    verdict->evidence[EVIDENCE_RESIDUAL] =
        verdict->residual_mm / noise_factor(verdict->candidate.pose.position.z) / POOR_RESIDUAL_MM;
    verdict->evidence[EVIDENCE_PLAIN] = square(square(tally->flatness));
    verdict->evidence[EVIDENCE_NORMALS] = sqrtf(max_float(1 - tally->normals, 0));
    verdict->evidence[EVIDENCE_UNCOVERED] =
        1 - min_float(on / VIEW_POINTS * view->area_m2 / sample->area_m2, 1);
}

/* Looks just past each point of the rim. */
static void weigh_outline(const struct search *search, const struct rim *rim, struct verdict *verdict)
{
    const struct surface *surface = &search->surface;
    const struct pose *pose = &verdict->candidate.pose;
    float probe_m = RIM_PROBE_CELLS * pose->position.z / surface->grid.fx,
          step_m = RIM_STEP_M * noise_factor(pose->position.z);
    int overrun = 0, edges = 0;
    for (int i = 0; i < rim->count; i++) {
        struct vec3 point = pose_apply(pose, rim_point(rim, i)),
                    outwards = mat3_apply(&pose->rotation, rim_outwards(rim, i));
        int inner = surface_cell_at(surface, vec3_sub(point, vec3_scale(outwards, probe_m / 2)));
        int outer = surface_cell_at(surface, vec3_add(point, vec3_scale(outwards, probe_m)));
        if (outer == NO_CELL || fabsf(surface->depth_m[inner] - point.z) > step_m)
            continue;
        float gap_m = surface->depth_m[outer] > 0 ? surface->depth_m[outer] - point.z : INFINITY;
        bool goes_on = fabsf(gap_m) < step_m && search->segments.ids[outer] == search->segments.ids[inner];
        overrun += goes_on;
        edges += !goes_on && gap_m > -step_m;
    }
    float count = (float)max_int(rim->count, RIM_POINTS / 2);
    verdict->evidence[EVIDENCE_OUTLINE] = (float)overrun / count;
    verdict->evidence[EVIDENCE_EDGELESS] = 1 - (float)edges / count;
}

static void compare_sizes(const struct object_model *model, const struct support_sample *sample,
                          const struct box *seen, struct verdict *verdict)
{
    const float *size_m = model->ranked_size_m;
    struct pose to_box = pose_invert(verdict->box.pose);
    int contained = 0;
    for (int i = 0; i < sample->count; i++)
        contained += box_holds(&verdict->box, &to_box, sample->points[i], CONTAIN_MARGIN_M);
    float over = 0, under = 0;
    for (int rank = 0; rank < 3; rank++) {
        float ratio = (seen->size_m[rank] + SIZE_SLACK_M) / (size_m[rank] + SIZE_SLACK_M);
        over += max_float(ratio - 1, 0);
        under += rank < 2 ? max_float(1 - ratio, 0) : 0;
    }
    verdict->evidence[EVIDENCE_OUTSIDE] = 1 - (float)contained / (float)sample->count;
    verdict->evidence[EVIDENCE_OVERSIZE] = min_float(over, 1);
    verdict->evidence[EVIDENCE_UNDERSIZE] = under;
    verdict->evidence[EVIDENCE_SMALL] =
        max_float(1 - sample->area_m2 / (FULL_VIEW_SHARE * model->most_area_m2), 0);
    verdict->evidence[EVIDENCE_FAR] = sqrtf(FEW_CELLS / (float)(sample->cell_count + 1));
    verdict->evidence[EVIDENCE_CROPPED] = 1 - sample->kept;
}

/* A support that proves too large holds something else too, and is cropped to the object's box. False if
 * nothing is left of it. */
static bool weigh_size(const struct search *search, const struct object_model *model, struct verdict *verdict,
                       struct support_sample *sample, struct box *seen)
{
    for (;; verdict->support.cropped = true) {
        support_sample(search, verdict, sample);
        if (sample->count == 0)
            return false;
        *seen = box_rank_sides(box_fit(sample->points, sample->count,
                                       box_face_normal(&search->surface, sample->cells, sample->count)));
        compare_sizes(model, sample, seen, verdict);
        if (verdict->support.cropped || verdict->evidence[EVIDENCE_OVERSIZE] < MERGED_OVERSIZE ||
            verdict->evidence[EVIDENCE_OUTSIDE] < MERGED_OUTSIDE)
            return true;
    }
}

static void weigh_colour(const struct search *search, const struct object_model *model,
                         const struct view *view, const struct tally *tally,
                         const struct support_sample *sample, float *evidence)
{
    struct palette palette = palette_of(&search->surface, sample->cells, sample->count);
    float likeness = 0;
    for (int i = 0; i < model->view_count; i++)
        likeness = max_float(likeness, palette_likeness(&palette, &model->views[i].palette));
    /* Few meshes are painted finely enough to tell. */
    evidence[EVIDENCE_DETAIL] = model->from_mesh ? 0 : fabsf(palette.detail - view->palette.detail);
    evidence[EVIDENCE_TINT] = tally->tint / MOST_TINT_GAP;
    evidence[EVIDENCE_SHADE] = tally->shade / MOST_TINT_GAP;
    evidence[EVIDENCE_TEXTURE] = 1 - tally->texture;
    evidence[EVIDENCE_PALETTE] = sqrtf(max_float(1 - likeness, 0));
    evidence[EVIDENCE_STRANGE] = 1 - palette_explained(&palette, &model->colours);
}

void verdict_weigh(const struct search *search, struct verdict *verdict)
{
    const struct object_model *model = search->set->models[verdict->candidate.model];
    const struct view *view = candidate_view(search, &verdict->candidate);
    unsigned modalities = search_modalities(search, model);
    struct tally tally;
    struct support_sample sample;
    struct box seen;
    search_tally(search, view, verdict->candidate.pose, VIEW_POINTS, &tally);
    support_choose(search, &tally, verdict);
    if (!weigh_size(search, model, verdict, &sample, &seen)) {
        verdict->odds = -INFINITY;
        return;
    }
    weigh_depth(&tally, view, &sample, verdict);
    weigh_outline(search, &view->rim, verdict);
    if (modalities != MODALITY_DEPTH)
        weigh_colour(search, model, view, &tally, &sample, verdict->evidence);
    verdict->odds = score_odds(verdict->evidence, score_kind(model, modalities));
    /* Where the object shows a side that was never taught, the view's box says little. */
    if (!model->from_mesh && verdict->evidence[EVIDENCE_UNCOVERED] > MOST_UNCOVERED)
        verdict->box = box_complete(seen, model->ranked_size_m);
}
