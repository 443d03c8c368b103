/* Runs the proposers in turn, each on what those before it left unexplained, through one chain of stages. */
#include "vision/objects/detector.h"

#include <string.h>

#include "base/memory.h"
#include "base/ranking.h"
#include "vision/objects/refine/refine.h"
#include "vision/objects/suppress/nms.h"
#include "vision/objects/verify/verify.h"

static const float SURE_SCORE = 0.8F;   /* from which a further proposer seldom changes the answer */
static const float LIKELY_SCORE = 0.6F; /* the same for the last one */
static const float LEAST_SCORE_FOR_COVARIANCE = 0.05F;
enum { MOST_NEIGHBOUR_STEPS = 4 };

/* A mesh has templates from all round, and its pose must be right. A shown object has few, and in staged
 * scenes hardly more were found by searching harder. The same goes for a picture that was just searched. */
static const struct effort THOROUGH = {
    .seeds = 260, .templates_a_share = 12, .matches = 350, .votes = 120, .matches_twice = true};
static const struct effort QUICK = {.seeds = 140, .templates_a_share = 6, .matches = 200, .votes = 130};

struct object_detector *object_detector_create(enum cpu_level level, struct workers *workers)
{
    struct object_detector *detector = NEW(struct object_detector, 1);
    detector->level = level;
    network_prepare(&detector->screen, &SCREEN_WEIGHTS);
    network_prepare(&detector->verifiers[0], &VIEW_WEIGHTS);
    network_prepare(&detector->verifiers[1], &MESH_WEIGHTS);
    detector->query = (struct query){.kernels = match_kernels_for(level),
                                     .pose_kernels = pose_kernels_for(level),
                                     .screen = &detector->screen,
                                     .verifiers = detector->verifiers,
                                     .workers = workers,
                                     .scene = &detector->scene};
    return detector;
}

void object_detector_destroy(struct object_detector *detector)
{
    if (!detector)
        return;
    scene_clear(&detector->scene);
    network_clear(&detector->screen);
    network_clear(&detector->verifiers[0]);
    network_clear(&detector->verifiers[1]);
    free(detector->explained);
    free(detector);
}

struct kinectd_detection instance_detection(const struct query *query, const struct instance *instance)
{
    const struct verified *verified = instance->verified;
    const struct object_model *model = hypothesis_model(query, &verified->hypothesis);
    struct box box = model->from_mesh ? verified->box : box_rank_sides(verified->box);
    struct kinectd_detection detection = {.score = instance->score,
                                          .box2d = verified->box2d,
                                          .has_pose = model->from_mesh,
                                          .has_symmetry = model->from_mesh,
                                          .has_fit = true,
                                          .residual_mm = verified->residual_mm,
                                          .visible = verified->visible,
                                          .position_from_plane = verified->position_from_plane,
                                          .has_covariance = instance->score >= LEAST_SCORE_FOR_COVARIANCE};
    memcpy(detection.label, model->label, sizeof detection.label);
    box.pose.rotation =
        symmetry_canonical(model->from_mesh ? &model->symmetry : &SYMMETRY_OF_BOX, box.pose.rotation);
    struct pose pose = model->from_mesh ? pose_compose(box.pose, model->from_mesh_frame) : box.pose;
    if (model->from_mesh) {
        detection.pose = pose_to_message(pose);
        memcpy(detection.symmetry, model->symmetry.order, sizeof detection.symmetry);
    }
    detection.box3d = box3d_at(box.pose, vec3(box.size_m[0], box.size_m[1], box.size_m[2]));
    detection_set_support(&detection, verified->plane);
    if (detection.has_covariance)
        pose_covariance(query, verified, pose.position, detection.covariance);
    return detection;
}

static void list_detections(const struct object_detector *detector, struct findings *findings)
{
    struct ranked best[KINECTD_MAX_DETECTIONS];
    findings->count = 0;
    for (int i = 0; i < detector->instances.count; i++)
        findings->count = ranking_insert(best, findings->count, KINECTD_MAX_DETECTIONS,
                                         (struct ranked){-detector->instances.list[i].score, i});
    for (int i = 0; i < findings->count; i++) {
        const struct instance *instance = &detector->instances.list[best[i].item];
        findings->detections[i] = instance_detection(&detector->query, instance);
        findings->priors[i] = (struct object_prior){.view = instance->verified->hypothesis.view,
                                                    .pose = instance->verified->hypothesis.pose};
        memcpy(findings->priors[i].label, findings->detections[i].label, KINECTD_LABEL_BYTES);
    }
}

/* The chain that every proposer feeds. */
static void examine(struct object_detector *detector, const struct hypotheses *hypotheses)
{
    if (hypotheses->count == 0)
        return;
    verify_all(&detector->query, hypotheses, &detector->verified);
    suppress(&detector->query, &detector->verified, &detector->instances);
}

/* What it finds of a mesh goes through again, in the poses most like it. */
static void examine_new(struct object_detector *detector, const struct hypotheses *hypotheses)
{
    const struct verified *first_new = detector->verified.list + detector->verified.count;
    examine(detector, hypotheses);
    propose_alternatives(&detector->query, &detector->instances, first_new, &detector->proposed);
    examine(detector, &detector->proposed);
}

static void close_explained(struct object_detector *detector, float least_score)
{
    if (!detector->query.options.exhaustive)
        mark_explained(&detector->scene, &detector->instances, least_score, detector->explained);
}

/* In video, what only the second round finds was seldom just put there, so later laps give it a third of each
 * turn. It finds more of meshes, whose colours are not the camera's. */
static void narrow_second_round(struct query *query)
{
    const int thirds = 3, laps_for_meshes = 6;
    struct search_turn *turn = &query->options.turn;
    if (turn->lap == 0 || (query->set->has_meshes && turn->lap < laps_for_meshes))
        return;
    turn->count /= thirds;
    turn->first = (turn->first + turn->lap % thirds * turn->count) % turn->strips;
    query->effort.seeds /= thirds;
}

static void search_by_templates(struct object_detector *detector, int round, unsigned modalities)
{
    const struct query *query = &detector->query;
    int first_new = round > 0 ? detector->verified.count : 0;
    seeds_place(query, detector->explained, round, &detector->seeds);
    root_filter(query, &detector->seeds, modalities, &detector->matched[round]);
    propose_from_matches(query, &detector->matched[round], round, &detector->proposed);
    screen_all(query, &detector->proposed, &detector->shortlist);
    examine_new(detector, &detector->shortlist);
    for (int step = 0; step < MOST_NEIGHBOUR_STEPS; step++) {
        propose_neighbours(query, &detector->verified, &detector->instances, first_new, &detector->shortlist);
        first_new = detector->verified.count;
        examine_new(detector, &detector->shortlist);
    }
}

/* A part of the picture gets its part of the seeds, and a little more, as things are not spread evenly. */
static struct effort choose_effort(const struct object_set *set, const struct object_options *options)
{
    const int more_seeds = 15;
    const struct search_turn *turn = &options->turn;
    bool is_thorough = options->exhaustive || (object_set_has_meshes(set) && turn->lap == 0);
    struct effort effort = is_thorough ? THOROUGH : QUICK;
    if (turn->count < turn->strips)
        effort.seeds = effort.seeds * turn->count / turn->strips + more_seeds;
    return effort;
}

void object_detect(struct object_detector *detector, const struct object_set *set, const struct frame *frame,
                   const struct object_options *options, const struct object_prior *priors, int prior_count,
                   struct findings *findings)
{
    const struct query *query = &detector->query;
    struct rgbd_image image = rgbd_image_of(frame, frame->filled_mm);
    int64_t mark_ns = clock_steady_ns();
    image.rgb = options->modalities == MODALITY_DEPTH ? NULL : image.rgb;
    detector->query.options = *options;
    detector->query.set = set;
    detector->query.effort = choose_effort(set, options);
    scene_prepare(&detector->scene, &image, options->range, NULL, detector->level);
    size_t cells = camera_pixels(&detector->scene.surface.grid);
    memset(RESIZE(detector->explained, cells), 0, cells);
    findings->count = detector->verified.count = detector->instances.count = 0;
    findings_end_stage(findings, "features", &mark_ns);
    if (!set)
        return;

    propose_from_priors(query, priors, prior_count, &detector->shortlist);
    examine_new(detector, &detector->shortlist);
    findings_end_stage(findings, "priors", &mark_ns);

    close_explained(detector, SURE_SCORE);
    regions_describe(query, detector->explained, &detector->regions);
    propose_from_regions(query, &detector->regions, &detector->shortlist);
    examine_new(detector, &detector->shortlist);
    findings_end_stage(findings, "regions", &mark_ns);

    close_explained(detector, SURE_SCORE);
    search_by_templates(detector, 0, MODALITY_ALL);
    findings_end_stage(findings, "match", &mark_ns);

    /* Without hue, so that what the light or a false texture hid is found by its shape. */
    narrow_second_round(&detector->query);
    close_explained(detector, LIKELY_SCORE);
    search_by_templates(detector, 1, MODALITY_DEPTH | MODALITY_GRADIENT);
    list_detections(detector, findings);
    findings_end_stage(findings, "vote", &mark_ns);
}
