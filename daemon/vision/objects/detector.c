#include "vision/objects/detector.h"

#include <string.h>

#include "base/memory.h"

struct object_detector *object_detector_create(enum cpu_level level, struct workers *workers)
{
    struct object_detector *detector = NEW(struct object_detector, 1);
    detector->level = level;
    detector->query.kernels = match_kernels_for(level);
    detector->query.pose_kernels = pose_kernels_for(level);
    detector->query.scene = &detector->scene;
    detector->query.workers = workers;
    return detector;
}

void object_detector_destroy(struct object_detector *detector)
{
    if (!detector)
        return;
    scene_clear(&detector->scene);
    free(detector);
}

struct kinectd_detection checked_detection(const struct query *query, const struct verified *checked)
{
    const struct object_model *model = query->set->models[checked->hypothesis.model];
    struct box box = model->from_mesh ? checked->box : box_rank_sides(checked->box);
    struct kinectd_detection detection = {.score = checked->score,
                                          .box2d = checked->support.box2d,
                                          .has_pose = model->from_mesh,
                                          .has_symmetry = model->from_mesh,
                                          .has_fit = true,
                                          .residual_mm = checked->residual_mm,
                                          .visible = checked->visible};
    memcpy(detection.label, model->label, sizeof detection.label);
    box.pose.rotation =
        symmetry_canonical(model->from_mesh ? &model->symmetry : &SYMMETRY_OF_BOX, box.pose.rotation);
    if (model->from_mesh) {
        detection.pose = pose_to_message(pose_compose(box.pose, model->from_mesh_frame));
        memcpy(detection.symmetry, model->symmetry.order, sizeof detection.symmetry);
    }
    detection.box3d = box3d_at(box.pose, vec3(box.size_m[0], box.size_m[1], box.size_m[2]));
    return detection;
}

static void list_detections(const struct query *query, const struct verified_list *verified,
                            struct findings *findings)
{
    findings->count = 0;
    for (const struct verified *checked = verified->list; checked < verified->list + verified->count;
         checked++) {
        if (checked->repeat)
            continue;
        int place = findings->count++;
        for (; place > 0 && findings->detections[place - 1].score < checked->score; place--) {
            findings->detections[place] = findings->detections[place - 1];
            findings->priors[place] = findings->priors[place - 1];
        }
        findings->priors[place] =
            (struct object_prior){"", checked->hypothesis.view, checked->hypothesis.pose};
        memcpy(findings->priors[place].label, query->set->models[checked->hypothesis.model]->label,
               KINECTD_LABEL_BYTES);
        findings->detections[place] = checked_detection(query, checked);
    }
}

static void propose_priors(const struct query *query, const struct object_prior *priors, int count,
                           struct hypotheses *hypotheses)
{
    for (const struct object_prior *prior = priors; prior < priors + count; prior++) {
        int segment =
            query->scene->segments.ids[surface_cell_at(&query->scene->surface, prior->pose.position)];
        for (int model = 0; model < query->set->model_count && segment != NO_SEGMENT; model++)
            if (strcmp(query->set->models[model]->label, prior->label) == 0 &&
                prior->view < query->set->models[model]->view_count && hypotheses->count < MOST_HYPOTHESES)
                hypotheses->list[hypotheses->count++] = (struct hypothesis){
                    model,       prior->view, segment, MOST_MATCHES - 1 - (int)(prior - priors),
                    prior->pose, 0,           0,       0};
    }
}

void object_detect(struct object_detector *detector, const struct object_set *set, const struct frame *frame,
                   const struct object_options *options, const struct object_prior *priors, int prior_count,
                   struct findings *findings)
{
    const struct query *query = &detector->query;
    struct rgbd_image image = {frame->camera, frame->depth_mm, frame->filled_mm,
                               frame->has_colour ? frame->rgb : NULL};
    int64_t mark_ns = clock_steady_ns();
    detector->query.options = *options;
    detector->query.set = set;
    scene_prepare(&detector->scene, &image, options->range, detector->level);
    findings_end_stage(findings, "features", &mark_ns);
    findings->count = detector->proposed.count = 0;
    if (!set)
        return;
    seeds_place(query, &detector->placed);
    root_filter(query, &detector->placed, &detector->seeds);
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        if (set->family_counts[family] > 0)
            propose_from_templates(query, &detector->seeds, family, &detector->proposed);
    propose_priors(query, priors, prior_count, &detector->proposed);
    findings_end_stage(findings, "match", &mark_ns);
    refine_coarsely(query, &detector->proposed, &detector->shortlist);
    findings_end_stage(findings, "align", &mark_ns);
    verify_all(query, &detector->shortlist, &detector->verified);
    suppress(query, &detector->verified, &detector->ranked);
    review_all(query, &detector->ranked, &detector->verified);
    suppress(query, &detector->verified, &detector->ranked);
    list_detections(query, &detector->ranked, findings);
    findings_end_stage(findings, "verify", &mark_ns);
}

void object_find_unknown(struct object_detector *detector, struct findings *findings)
{
    (void)detector;
    findings->count = 0;
}
