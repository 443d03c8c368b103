#include "vision/objects/detector.h"

#include <string.h>

#include "base/memory.h"
#include "vision/objects/search/seeds.h"
#include "vision/objects/teach/symmetry.h"
#include "vision/parts/parts.h"

struct object_detector *object_detector_create(enum cpu_level level, struct workers *workers)
{
    struct object_detector *detector = NEW(struct object_detector, 1);
    detector->level = level;
    detector->search.kernels = match_kernels_for(level);
    detector->search.workers = workers;
    return detector;
}

void object_detector_destroy(struct object_detector *detector)
{
    if (!detector)
        return;
    segments_clear(&detector->search.segments);
    surface_clear(&detector->search.surface);
    free(detector);
}

void object_detector_look(struct object_detector *detector, const struct frame *frame,
                          const struct object_options *options, struct findings *findings)
{
    struct search *search = &detector->search;
    struct rgbd_image image = {frame->camera, frame->depth_mm, frame->filled_mm,
                               frame->has_colour ? frame->rgb : NULL};
    int64_t mark_ns = clock_steady_ns();
    search->options = *options;
    surface_compute(&search->surface, &image, options->range, detector->level);
    segments_find(&search->segments, &search->surface);
    findings_end_stage(findings, "features", &mark_ns);
}

struct kinectd_detection verdict_detection(const struct search *search, const struct verdict *verdict)
{
    const struct object_model *model = search->set->models[verdict->candidate.model];
    struct box box = model->from_mesh ? verdict->box : box_rank_sides(verdict->box);
    struct kinectd_detection detection = {.score = verdict->score,
                                          .box2d = verdict->support.box2d,
                                          .has_pose = model->from_mesh,
                                          .has_symmetry = model->from_mesh,
                                          .has_fit = true,
                                          .residual_mm = verdict->residual_mm,
                                          .visible = verdict->visible};
    memcpy(detection.label, model->label, sizeof detection.label);
    box.pose.rotation =
        symmetry_settle(model->from_mesh ? &model->symmetry : &SYMMETRY_OF_BOX, box.pose.rotation);
    if (model->from_mesh) {
        detection.pose = pose_to_message(pose_compose(box.pose, model->from_mesh_frame));
        memcpy(detection.symmetry, model->symmetry.order, sizeof detection.symmetry);
    }
    detection.box3d = box3d_at(box.pose, vec3(box.size_m[0], box.size_m[1], box.size_m[2]));
    return detection;
}

static void list_detections(const struct search *search, struct findings *findings)
{
    findings->count = 0;
    for (const struct verdict *verdict = search->verdicts; verdict < search->verdicts + search->verdict_count;
         verdict++) {
        if (verdict->repeat)
            continue;
        int place = findings->count++;
        for (; place > 0 && findings->detections[place - 1].score < verdict->score; place--) {
            findings->detections[place] = findings->detections[place - 1];
            findings->priors[place] = findings->priors[place - 1];
        }
        findings->priors[place] = (struct object_prior){"", verdict->candidate.view, verdict->candidate.pose};
        memcpy(findings->priors[place].label, search->set->models[verdict->candidate.model]->label,
               KINECTD_LABEL_BYTES);
        findings->detections[place] = verdict_detection(search, verdict);
    }
}

static void propose(struct search *search, void (*proposer)(struct search *, enum family))
{
    search->candidate_count = 0;
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        if (search->set->family_counts[family] > 0)
            proposer(search, family);
}

/* What both detectors do with their candidates. */
static void judge_candidates(struct search *search, struct findings *findings, int64_t *mark_ns)
{
    candidates_align(search);
    findings_end_stage(findings, "align", mark_ns);
    verdicts_reach(search);
    verdicts_compete(search);
    verdicts_review(search);
    verdicts_compete(search);
    list_detections(search, findings);
    findings_end_stage(findings, "verify", mark_ns);
}

void object_detector_match(struct object_detector *detector, const struct object_set *set,
                           struct findings *findings)
{
    struct search *search = &detector->search;
    int64_t mark_ns = clock_steady_ns();
    search->set = set;
    seeds_place(search, seeds_scatter);
    root_filter(search, KEY_OF_RINGS);
    propose(search, candidates_propose);
    findings_end_stage(findings, "match", &mark_ns);
    judge_candidates(search, findings, &mark_ns);
}

void object_detector_vote(struct object_detector *detector, const struct object_set *set,
                          struct findings *findings)
{
    struct search *search = &detector->search;
    int64_t mark_ns = clock_steady_ns();
    search->set = set;
    seeds_place(search, corners_seed_segment);
    root_filter(search, KEY_OF_PART);
    propose(search, votes_propose);
    findings_end_stage(findings, "vote", &mark_ns);
    judge_candidates(search, findings, &mark_ns);
}

static void verify_priors(struct search *search, const struct object_prior *priors, int count)
{
    for (const struct object_prior *prior = priors; prior < priors + count; prior++) {
        int segment = search->segments.ids[surface_cell_at(&search->surface, prior->pose.position)];
        for (int model = 0; model < search->set->model_count && segment != NO_SEGMENT; model++)
            if (strcmp(search->set->models[model]->label, prior->label) == 0 &&
                prior->view < search->set->models[model]->view_count &&
                search->candidate_count < MOST_CANDIDATES)
                search->candidates[search->candidate_count++] = (struct candidate){
                    model,       prior->view, segment, MOST_MATCHES - 1 - (int)(prior - priors),
                    prior->pose, 0,           0,       0};
    }
}

void object_detect(struct object_detector *detector, const struct object_set *set, const struct frame *frame,
                   const struct object_options *options, const struct object_prior *priors, int prior_count,
                   struct findings *findings)
{
    struct search *search = &detector->search;
    object_detector_look(detector, frame, options, findings);
    findings->count = 0;
    if (!set)
        return;
    int64_t mark_ns = clock_steady_ns();
    search->set = set;
    seeds_place(search, seeds_scatter);
    root_filter(search, KEY_OF_RINGS);
    propose(search, candidates_propose);
    verify_priors(search, priors, prior_count);
    findings_end_stage(findings, "match", &mark_ns);
    judge_candidates(search, findings, &mark_ns);
}

void object_find_unknown(struct object_detector *detector, struct findings *findings)
{
    (void)detector;
    findings->count = 0;
}
