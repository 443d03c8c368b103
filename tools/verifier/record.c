/* Judges each hypothesis as `kinectlab eval` would: by its box if it was taught from views, and otherwise by
 * its pose. */
#include <string.h>

#include "base/memory.h"
#include "tools/verifier/corpus.h"
#include "tools/verifier/things.h"
#include "vision/detector.h"
#include "vision/objects/detector.h"
#include "vision/objects/verify/verify.h"
#include "vision/sensor/inpaint.h"

static const float RIGHT_OVERLAP = 0.5F, UNSURE_OVERLAP = 0.15F;
static const float RIGHT_ERROR = 0.085F, WRONG_ERROR = 0.12F; /* in diagonals of the model's box */
static const float TURNED_TARGET = 0.55F; /* of a pose that looks nearly right, but is turned */
static const float SAME_PATTERN = 0.85F;
static const float NEAR_ERROR = 0.14F, SCREENED_SHARE = 0.1F;
enum {
    JUDGED_POINTS = 200,
    FIRST_BACKGROUND_GROUP = 1000,
    FIRST_SCREENED_GROUP = 100000,
    INSTANCE_ROW = -1,
    SCREENED_ROW = -2
};

struct row {
    float trial, shot, identity;
    float group, group_identity; /* the instance under it, or else a number for the surface there */
    float visible;               /* the share of that instance that shows */
    float origin, target, odds, features[FEATURE_COUNT];
};

static bool stays_within(struct point_grid grid, const struct pose *motion, float tolerance_m)
{
    grid.tolerance_m = tolerance_m;
    for (int i = 0; i < JUDGED_POINTS; i++)
        if (!point_grid_keeps(&grid, i, motion, false))
            return false;
    return true;
}

static float judge_pose(const struct point_grid *grid, const struct object_model *model,
                        const struct verified *verified, struct pose truth)
{
    struct pose motion =
        pose_compose(pose_compose(model->from_mesh_frame, pose_invert(truth)), verified->box.pose);
    float mean_m = 0;
    for (int i = 0; i < JUDGED_POINTS; i++)
        mean_m += vec3_length(vec3_sub(pose_apply(&motion, grid->points[i].point), grid->points[i].point)) /
                  JUDGED_POINTS;
    if (mean_m < RIGHT_ERROR * model->diameter_m)
        return 1;
    if (vec3_length(motion.position) > 2 * WRONG_ERROR * model->diameter_m ||
        !stays_within(*grid, &motion, WRONG_ERROR * model->diameter_m))
        return 0;
    if (!stays_within(*grid, &motion, RIGHT_ERROR * model->diameter_m))
        return 1 - TURNED_TARGET;
    const int *order = model->symmetry.order;
    if (order[0] == SYMMETRY_NONE && order[1] == SYMMETRY_NONE && order[2] == SYMMETRY_NONE &&
        !model->revolution.exists)
        return TURNED_TARGET;
    struct point_grid loose = *grid;
    loose.tolerance_m *= 2;
    return verified->features[FEATURE_BY_COLOUR] > 0 &&
                   point_grid_overlap(&loose, motion, true, 0) < SAME_PATTERN
               ? TURNED_TARGET
               : 1;
}

static int owner_under(const struct shot *shot, const struct surface *surface, const struct support *support)
{
    int votes[MOST_INSTANCES] = {0}, best = 1;
    for (int i = 0; i < support->sample_count; i++)
        votes[shot->owners[surface_pixel(surface, support->samples[i])]]++;
    for (int owner = 1; owner < shot->count; owner++)
        best = votes[owner] > votes[best] ? owner : best;
    return 4 * votes[best] > support->sample_count ? best : NO_OWNER;
}

struct truth {
    struct kinectd_box2d boxes[MOST_INSTANCES];
    float visible[MOST_INSTANCES];
};

/* Such a hypothesis may well be right, and must not be taught as wrong. */
static bool is_unsure(const struct shot *shot, int identity, struct kinectd_box2d box)
{
    bool overlaps = false;
    for (int i = 0; i < shot->unsure_count; i++)
        overlaps |= box2d_overlap(shot->unsure[i], box) > UNSURE_OVERLAP;
    return overlaps && identity - identity % IDENTITIES_A_SOURCE == shot->first_identity;
}

static void record_hypothesis(const struct corpus *corpus, const struct taught *taught,
                              const struct shot *shot, const struct truth *truth,
                              const struct verified *verified, struct row row)
{
    int index = verified->hypothesis.model,
        owner = owner_under(shot, &corpus->detector->scene.surface, &verified->support);
    const struct object_model *model = taught->models[index];
    for (int other = 1; other < shot->count; other++) {
        if (shot->instances[other].identity != taught->identities[index])
            continue;
        float target = model->from_mesh
                           ? judge_pose(&taught->grids[index], model, verified, shot->instances[other].pose)
                           : (float)(box2d_overlap(truth->boxes[other], verified->box2d) >= RIGHT_OVERLAP);
        owner = target > row.target ? other : owner;
        row.target = max_float(row.target, target);
    }
    if (owner == NO_OWNER && is_unsure(shot, taught->identities[index], verified->box2d))
        return;
    row.identity = (float)taught->identities[index];
    row.group =
        (float)(owner != NO_OWNER ? owner
                                  : FIRST_BACKGROUND_GROUP +
                                        corpus->detector->scene.segments.ids[verified->support.samples[0]]);
    row.group_identity = owner != NO_OWNER ? (float)shot->instances[owner].identity : -1;
    row.visible = truth->visible[owner];
    row.origin = (float)verified->hypothesis.origin;
    row.odds = verified->odds;
    memcpy(row.features, verified->features, sizeof row.features);
    fwrite(&row, sizeof row, 1, stdout);
}

static bool is_near_truth(const struct corpus *corpus, const struct taught *taught, const struct shot *shot,
                          const struct hypothesis *hypothesis, int seed_owner)
{
    const struct object_model *model = taught->models[hypothesis->model];
    if (seed_owner == NO_OWNER ||
        shot->instances[seed_owner].identity != taught->identities[hypothesis->model])
        return false;
    struct pose motion =
        pose_compose(pose_compose(model->from_mesh_frame, pose_invert(shot->instances[seed_owner].pose)),
                     hypothesis_box_pose(&corpus->detector->query, hypothesis));
    return !model->from_mesh ||
           (vec3_length(motion.position) < 2 * NEAR_ERROR * model->diameter_m &&
            stays_within(taught->grids[hypothesis->model], &motion, NEAR_ERROR * model->diameter_m));
}

/* Proposes again from the search's own matches. A view is near the truth if it lies on the right object. */
static void record_screening(struct corpus *corpus, const struct taught *taught, const struct shot *shot,
                             int round, struct row row)
{
    struct object_detector *detector = corpus->detector;
    propose_from_matches(&detector->query, &detector->matched[round], round, &detector->proposed);
    for (struct hypothesis *hypothesis = detector->proposed.list;
         hypothesis < detector->proposed.list + detector->proposed.count; hypothesis++) {
        if (!random_chance(&corpus->random, SCREENED_SHARE) ||
            !screen(&detector->query, hypothesis, row.features))
            continue;
        int owner = shot->owners[surface_pixel(
            &detector->scene.surface, surface_cell_at(&detector->scene.surface, hypothesis->pose.position)
                                          ?: detector->matched[round].list[0].cell)];
        const struct segment *segment = &detector->scene.segments.list[hypothesis->segment];
        for (int i = 0; i < 3 && (owner == NO_OWNER ||
                                  shot->instances[owner].identity != taught->identities[hypothesis->model]);
             i++)
            owner = shot->owners[surface_pixel(&detector->scene.surface,
                                               segment_sample(&detector->scene.segments, segment, i))];
        row.target = is_near_truth(corpus, taught, shot, hypothesis, owner);
        row.identity = row.group_identity = (float)taught->identities[hypothesis->model];
        row.group =
            (float)(FIRST_SCREENED_GROUP + round * MOST_HYPOTHESES + (hypothesis - detector->proposed.list));
        row.origin = SCREENED_ROW;
        fwrite(&row, sizeof row, 1, stdout);
    }
}

void record_search(struct corpus *corpus, struct taught *taught, struct shot *shot, enum trial trial)
{
    struct frame *frame = shot->frame;
    struct detector_options options = detector_default_options();
    struct findings *findings = NEW(struct findings, 1);
    struct truth truth = {0};
    struct row blank = {.trial = (float)trial, .shot = (float)corpus->shots_searched++};
    if (blank.shot == 0)
        fwrite(&(float){sizeof blank / (float)sizeof(float)}, sizeof(float), 1, stdout);
    if (!taught->set)
        taught->set = object_set_create((const struct object_model *const *)taught->models, taught->count);
    inpainter_fill(corpus->inpainter, &frame->camera, &frame->sensor, frame->depth_mm,
                   options.inpaint_reach_px, frame->filled_mm);
    object_detect(corpus->detector, taught->set, frame, &options.objects, NULL, 0, findings);
    for (int owner = 1; owner < shot->count; owner++) {
        const struct shot_instance *instance = &shot->instances[owner];
        truth.visible[owner] =
            (float)shot_bound(shot, owner, &truth.boxes[owner]) / (float)max_int(instance->whole_pixels, 1);
        for (int i = 0; i < taught->count; i++) {
            struct row row = {blank.trial,
                              blank.shot,
                              (float)instance->identity,
                              (float)owner,
                              (float)instance->identity,
                              truth.visible[owner],
                              .origin = INSTANCE_ROW};
            row.features[FEATURE_FROM_MESH] = taught->models[i]->from_mesh;
            row.features[FEATURE_BY_COLOUR] = taught->models[i]->has_colour && frame->has_colour;
            if (taught->identities[i] == instance->identity)
                fwrite(&row, sizeof row, 1, stdout);
        }
    }
    const struct verified_list *verified = &corpus->detector->verified;
    for (int i = 0; i < verified->count; i++)
        if (verified->list[i].odds > -INFINITY)
            record_hypothesis(corpus, taught, shot, &truth, &verified->list[i], blank);
    record_screening(corpus, taught, shot, 0, blank);
    record_screening(corpus, taught, shot, 1, blank);
    free(findings);
    shot_clear(shot);
}
