#include "vision/detector.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "vision/sensor/inpaint.h"
#include "vision/world/schedule.h"
#include "vision/world/world.h"

enum { QUALITY_COLUMNS = 40, DARK_LEVEL = 24 };

/* Under this share of pixels with depth, or of pixels brighter than DARK_LEVEL, the camera is blind. */
#define LEAST_USEFUL_SHARE 0.02F

struct detector {
    enum cpu_level level;
    struct workers *workers;
    struct locator *locator;
    struct world *world;
    struct object_schedule object_schedule;
    struct furniture_schedule furniture_schedule;

    /* Made on first use, so that a detector that does not run holds no scratch. */
    struct inpainter *inpainter;
    struct object_detector *objects;
    struct furniture_detector *furniture;
    struct tracker *trackers[KINECTD_DETECTOR_COUNT];

    struct findings object_findings, furniture_findings;
    uint64_t next_seq[KINECTD_DETECTOR_COUNT];
};

/* One call's arguments. */
struct request {
    struct frame *frame;
    const struct viewpoint *viewpoint;
    const struct detector_models *models;
    const struct detector_options *options;
    struct kinectd_message *messages;
};

struct detector_options detector_default_options(void)
{
    return (struct detector_options){
        .detectors = 1 << KINECTD_OBJECTS | 1 << KINECTD_FURNITURE,
        .min_score = DEFAULT_MIN_SCORE,
        .inpaint_reach_px = DEFAULT_INPAINT_REACH_PX,
        .objects = {.range = {DEFAULT_OBJECTS_RANGE_M}, .modalities = MODALITY_ALL},
        .furniture_range = {DEFAULT_FURNITURE_RANGE_M}};
}

struct detector *detector_create(enum cpu_level level, struct workers *workers)
{
    struct detector *detector = NEW(struct detector, 1);
    detector->level = level;
    detector->workers = workers;
    detector->locator = locator_create(level);
    detector->world = world_create();
    return detector;
}

void detector_destroy(struct detector *detector)
{
    if (!detector)
        return;
    for (int kind = 0; kind < KINECTD_DETECTOR_COUNT; kind++)
        tracker_destroy(detector->trackers[kind]);
    if (detector->inpainter)
        inpainter_destroy(detector->inpainter);
    object_detector_destroy(detector->objects);
    furniture_detector_destroy(detector->furniture);
    locator_destroy(detector->locator);
    world_destroy(detector->world);
    free(detector);
}

unsigned detector_able(const struct detector_models *models, const struct detector_options *options)
{
    unsigned able = 1 << KINECTD_UNKNOWN;
    able |= models->objects ? 1 << KINECTD_OBJECTS : 0;
    able |= models->furniture_count > 0 ? DETECTORS_OF_FURNITURE : 0;
    able |= options->stills ? 0 : DETECTORS_OF_WORLD;
    return options->detectors & able;
}

struct viewpoint detector_locate(struct detector *detector, const struct frame *frame,
                                 const struct detector_options *options)
{
    if (options->detectors && !options->stills)
        return locator_update(detector->locator, frame, options->odometry, options->mount_up);
    locator_interrupt(detector->locator);
    return options->detectors ? viewpoint_of_still(frame, options->mount_up, detector->level)
                              : (struct viewpoint){0};
}

static enum kinectd_quality judge_quality(const struct request *request, enum kinectd_detector kind)
{
    const struct frame *frame = request->frame;
    bool uses_colour = frame->has_colour && kind == KINECTD_OBJECTS &&
                       request->options->objects.modalities != MODALITY_DEPTH;
    int step_px = max_int(1, frame->camera.width / QUALITY_COLUMNS), samples = 0, measured = 0, lit = 0;
    for (int y = 0; y < frame->camera.height; y += step_px)
        for (int x = 0; x < frame->camera.width; x += step_px, samples++) {
            size_t pixel = (size_t)y * frame->camera.width + x;
            const uint8_t *rgb = frame->rgb + 3 * pixel;
            measured += frame->depth_mm[pixel] != NO_DEPTH;
            lit += !uses_colour || max_int(rgb[0], max_int(rgb[1], rgb[2])) > DARK_LEVEL;
        }
    float least = LEAST_USEFUL_SHARE * (float)samples;
    if ((float)measured < least)
        return KINECTD_NO_DEPTH;
    if ((float)lit < least)
        return KINECTD_DARK;
    return kind == KINECTD_FURNITURE && !request->viewpoint->ground.has_up ? KINECTD_NO_UP : KINECTD_OK;
}

struct kinectd_capture frame_capture(const struct frame *frame)
{
    const struct camera *camera = &frame->camera;
    struct kinectd_capture capture = {
        .frame = frame->number,
        .stamp_ns = frame->stamp_ns,
        .stretch = frame->stretch,
        .camera = {camera->width, camera->height, camera->fx, camera->fy, camera->cx, camera->cy},
        .has_up = frame->has_up};
    vec3_to_array(frame->up, capture.up);
    return capture;
}

static void add_stage(struct kinectd_message *message, struct stage_time time)
{
    struct kinectd_stage *stage = &message->stages[message->stage_count++];
    snprintf(stage->name, sizeof stage->name, "%s", time.name);
    stage->ms = time.ms;
}

/* A message with no detections, which says what is known of the frame. */
static struct kinectd_message *begin_message(struct detector *detector, const struct request *request,
                                             enum kinectd_detector kind)
{
    const struct frame *frame = request->frame;
    const struct viewpoint *viewpoint = request->viewpoint;
    const struct ground *ground = &viewpoint->steady_ground;
    struct kinectd_message *message = &request->messages[kind];
    memset(message, 0, offsetof(struct kinectd_message, detections));
    message->capture = frame_capture(frame);
    message->detector = kind;
    message->seq = detector->next_seq[kind]++;
    message->quality = judge_quality(request, kind);
    if (ground->has_up) {
        message->capture.has_up = true;
        vec3_to_array(ground->floor.normal, message->capture.up);
    }
    message->has_floor = ground->has_up && ground->has_floor;
    vec3_to_array(ground->floor.normal, message->floor.normal);
    message->floor.offset_m = ground->floor.offset_m;
    add_stage(message, (struct stage_time){"ground", viewpoint->ground_ms});
    message->total_ms = viewpoint->ground_ms + viewpoint->odometry_ms;
    message->has_world = viewpoint->has_world;
    if (viewpoint->has_world) {
        memcpy(message->world.frame_id, viewpoint->world_frame_id, sizeof message->world.frame_id);
        message->world.camera = pose_to_message(viewpoint->camera_to_world);
        message->world.odometry = viewpoint->odometry;
        message->world.epoch = viewpoint->epoch;
        add_stage(message, (struct stage_time){"odometry", viewpoint->odometry_ms});
    }
    return message;
}

static int count_reaching(const struct findings *findings, double score)
{
    int count = 0;
    while (count < findings->count && findings->detections[count].score >= score)
        count++;
    return count;
}

static bool has_label(const void *context, const char *label)
{
    const struct detector_models *models = context;
    for (int i = 0; i < models->furniture_count; i++)
        if (strcmp(furniture_class_label(models->furniture[i].model, models->furniture[i].index), label) == 0)
            return true;
    return object_set_has(models->objects, label);
}

/* NULL for a still. */
static struct tracker *begin_tracking(struct detector *detector, const struct request *request,
                                      enum kinectd_detector kind)
{
    if (!request->viewpoint->has_world)
        return NULL;
    if (!detector->trackers[kind])
        detector->trackers[kind] = tracker_create(kind);
    if (kind != KINECTD_UNKNOWN)
        tracker_prune(detector->trackers[kind], has_label, request->models);
    tracker_begin(detector->trackers[kind], request->frame, request->viewpoint);
    return detector->trackers[kind];
}

/* One detector's work on one frame. */
struct pass {
    enum kinectd_detector kind;
    struct findings *findings;
    struct tracker *tracker; /* or NULL */
    bool is_searched;
    int64_t start_ns;
    double track_ms;
};

static struct pass begin_pass(struct detector *detector, const struct request *request,
                              enum kinectd_detector kind, struct findings *findings)
{
    int64_t mark_ns = clock_steady_ns();
    struct pass pass = {.kind = kind, .findings = findings, .is_searched = true, .start_ns = mark_ns};
    if (request->options->detectors >> kind & 1)
        pass.tracker = begin_tracking(detector, request, kind);
    pass.track_ms = clock_lap_ms(&mark_ns);
    return pass;
}

static void end_pass(struct detector *detector, const struct request *request, struct pass *pass)
{
    const struct viewpoint *viewpoint = request->viewpoint;
    struct findings *findings = pass->findings;
    double min_score = request->options->min_score;
    int64_t mark_ns = clock_steady_ns();
    if (pass->tracker) {
        /* --min-score 0 asks for candidates, not for an id on each. */
        tracker_end(pass->tracker, findings, pass->is_searched,
                    min_score > 0 && min_score < DEFAULT_MIN_SCORE ? min_score : DEFAULT_MIN_SCORE);
        world_update(detector->world, pass->kind, pass->tracker, viewpoint->epoch);
    }
    pass->track_ms += clock_lap_ms(&mark_ns);
    struct kinectd_message *message = begin_message(detector, request, pass->kind);
    message->count = count_reaching(findings, min_score);
    memcpy(message->detections, findings->detections, message->count * sizeof *findings->detections);
    for (int i = 0; i < findings->stage_count; i++)
        add_stage(message, findings->stages[i]);
    if (pass->tracker)
        add_stage(message, (struct stage_time){"track", pass->track_ms});
    message->total_ms += (double)(clock_steady_ns() - pass->start_ns) / NS_PER_MS;
}

static void find_objects(struct detector *detector, const struct request *request, struct pass *pass)
{
    struct frame *frame = request->frame;
    struct findings *findings = pass->findings;
    struct object_options options = request->options->objects;
    findings->count = findings->stage_count = 0;
    if (pass->tracker && !options.exhaustive) {
        struct object_needs needs = {!(request->options->detectors >> KINECTD_UNKNOWN & 1) &&
                                         tracker_can_follow(pass->tracker),
                                     object_set_has_meshes(request->models->objects)};
        pass->is_searched =
            schedule_objects(&detector->object_schedule, frame, request->viewpoint, needs, &options.turn);
    }
    if (!pass->is_searched)
        return;
    struct object_prior priors[TRACKER_MOST_PRIORS];
    int prior_count = pass->tracker ? tracker_priors(pass->tracker, priors) : 0;
    int64_t mark_ns = clock_steady_ns();
    inpainter_fill(detector->inpainter, &frame->camera, &frame->sensor, frame->depth_mm,
                   request->options->inpaint_reach_px, frame->filled_mm);
    findings_end_stage(findings, "inpaint", &mark_ns);
    object_detect(detector->objects, request->models->objects, frame, &options, priors, prior_count,
                  findings);
}

static void search_objects(struct detector *detector, const struct request *request)
{
    if (!detector->objects) {
        detector->inpainter = inpainter_create(detector->level);
        detector->objects = object_detector_create(detector->level, detector->workers);
    }
    struct findings *findings = &detector->object_findings;
    struct pass pass = begin_pass(detector, request, KINECTD_OBJECTS, findings);
    find_objects(detector, request, &pass);
    if (request->options->detectors >> KINECTD_OBJECTS & 1)
        end_pass(detector, request, &pass);
    if (request->options->detectors >> KINECTD_UNKNOWN & 1) {
        int64_t start_ns = pass.start_ns;
        pass = begin_pass(detector, request, KINECTD_UNKNOWN, findings);
        pass.start_ns = start_ns;
        const struct ground *ground = &request->viewpoint->steady_ground;
        object_find_unknown(detector->objects, ground->has_up ? ground->floor.normal : vec3(0, 0, 0),
                            findings);
        end_pass(detector, request, &pass);
    }
}

static void search_furniture(struct detector *detector, const struct request *request)
{
    if (!detector->furniture)
        detector->furniture = furniture_detector_create(detector->level);
    const struct viewpoint *viewpoint = request->viewpoint;
    struct findings *findings = &detector->furniture_findings;
    struct pass pass = begin_pass(detector, request, KINECTD_FURNITURE, findings);
    enum furniture_search search = FURNITURE_ALONE;
    if (pass.tracker)
        search = schedule_furniture(&detector->furniture_schedule, request->frame, viewpoint,
                                    tracker_is_unsettled(pass.tracker));
    if (search == FURNITURE_AFRESH)
        furniture_detector_forget(detector->furniture);
    bool fuses = search != FURNITURE_ALONE && viewpoint->odometry != KINECTD_ODOMETRY_LOST;
    findings->stage_count = 0;
    pass.is_searched = search != FURNITURE_CARRY;
    if (pass.is_searched)
        furniture_detect(detector->furniture, request->frame, &viewpoint->ground, request->models->furniture,
                         request->models->furniture_count, &request->options->furniture_range,
                         fuses ? &viewpoint->camera_to_world : NULL, findings);
    end_pass(detector, request, &pass);
}

static void list_world(struct detector *detector, const struct request *request)
{
    struct kinectd_message *message = begin_message(detector, request, KINECTD_WORLD);
    message->count = world_list(detector->world, request->viewpoint->epoch, request->options->min_score,
                                message->detections);
}

static void forget(struct detector *detector, unsigned detectors)
{
    for (int kind = 0; kind < KINECTD_DETECTOR_COUNT; kind++)
        if ((detectors >> kind & 1) && detector->trackers[kind]) {
            tracker_prune(detector->trackers[kind], NULL, NULL);
            world_update(detector->world, kind, detector->trackers[kind], 0);
        }
    if (detectors & DETECTORS_OF_FURNITURE)
        detector->furniture_schedule = (struct furniture_schedule){0};
}

unsigned detector_search(struct detector *detector, struct frame *frame, const struct viewpoint *viewpoint,
                         const struct detector_models *models, const struct detector_options *options,
                         struct kinectd_message messages[KINECTD_DETECTOR_COUNT])
{
    struct detector_options able = *options;
    /* The options may have changed since the frame was located, as when a paused frame is searched again. */
    struct viewpoint alone;
    if (options->detectors && (!viewpoint->is_found || (options->stills && viewpoint->has_world))) {
        alone = viewpoint_of_still(frame, options->mount_up, detector->level);
        viewpoint = &alone;
    }
    able.stills = !viewpoint->has_world;
    able.detectors = detector_able(models, &able);
    struct request request = {frame, viewpoint, models, &able, messages};
    if (able.detectors & DETECTORS_OF_OBJECTS)
        search_objects(detector, &request);
    if (able.detectors & DETECTORS_OF_FURNITURE)
        search_furniture(detector, &request);
    if (able.detectors & DETECTORS_OF_WORLD)
        list_world(detector, &request);
    return able.detectors;
}

void detector_stop(struct detector *detector, struct frame *frame, const struct viewpoint *viewpoint,
                   const struct detector_options *options,
                   struct kinectd_message messages[KINECTD_DETECTOR_COUNT])
{
    struct request request = {frame, viewpoint, NULL, options, messages};
    forget(detector, options->detectors);
    for (int kind = 0; kind < KINECTD_DETECTOR_COUNT; kind++)
        if (options->detectors >> kind & 1)
            begin_message(detector, &request, kind);
}

unsigned detector_run(struct detector *detector, struct frame *frame, const struct detector_models *models,
                      const struct detector_options *options,
                      struct kinectd_message messages[KINECTD_DETECTOR_COUNT])
{
    struct viewpoint viewpoint = detector_locate(detector, frame, options);
    forget(detector, ~detector_able(models, options));
    return detector_search(detector, frame, &viewpoint, models, options, messages);
}

const struct object_detector *detector_last_search(const struct detector *detector)
{
    return detector->objects;
}
