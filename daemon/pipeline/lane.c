#include "pipeline/lane.h"

#include <stdio.h>

#include "base/memory.h"
#include "vision/sensor/inpaint.h"
#include "vision/world/tracker.h"

struct lane {
    enum lane_kind kind;
    enum cpu_level level;
    struct workers *workers;
    const struct provenance *provenance;
    lane_callback *callback;
    void *context;

    /* Made on first use, so that a lane with no model holds no scratch. */
    struct inpainter *inpainter;
    struct object_detector *objects;
    struct furniture_detector *furniture;

    struct tracker *trackers[KINECTD_DETECTOR_COUNT];
    uint64_t next_seq[KINECTD_DETECTOR_COUNT];
    struct ground_filter ground_filter;
    double ground_ms;
    struct findings findings;
    struct kinectd_message message;
};

struct lane *lane_create(enum lane_kind kind, enum cpu_level level, struct workers *workers,
                         const struct provenance *provenance, lane_callback *callback, void *context)
{
    struct lane *lane = NEW(struct lane, 1);
    lane->kind = kind;
    lane->level = level;
    lane->workers = workers;
    lane->provenance = provenance;
    lane->callback = callback;
    lane->context = context;
    return lane;
}

void lane_destroy(struct lane *lane)
{
    if (!lane)
        return;
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        if (lane->trackers[detector])
            tracker_destroy(lane->trackers[detector]);
    if (lane->objects) {
        inpainter_destroy(lane->inpainter);
        object_detector_destroy(lane->objects);
    }
    if (lane->furniture)
        furniture_detector_destroy(lane->furniture);
    free(lane);
}

unsigned lane_detectors(enum lane_kind kind)
{
    return kind == LANE_OBJECTS ? 1U << KINECTD_OBJECTS | 1U << KINECTD_PARTS : 1U << KINECTD_FURNITURE;
}

static struct search_options search_range(const struct setting_numbers *range_m)
{
    return (struct search_options){(float)range_m->values[0], (float)range_m->values[1]};
}

/* Fills in what every message of this frame says. Returns the ground of this frame alone. */
static struct ground describe_frame(struct lane *lane, const struct frame *frame, bool uses_colour)
{
    struct kinectd_message *message = &lane->message;
    int64_t mark_ns = clock_steady_ns();
    struct ground found = ground_find(frame);
    struct ground ground = ground_steady(&lane->ground_filter, frame, found);
    message->capture = report_capture(lane->provenance, frame);
    if (ground.has_up) {
        message->capture.has_up = true;
        vec3_to_array(ground.floor.normal, message->capture.up);
    }
    message->has_floor = ground.has_up && ground.has_floor;
    vec3_to_array(ground.floor.normal, message->floor.normal);
    message->floor.offset_m = ground.floor.offset_m;
    message->quality = report_quality(frame, uses_colour);
    if (message->quality == KINECTD_OK && lane->kind == LANE_FURNITURE && !found.has_up)
        message->quality = KINECTD_NO_UP;
    lane->ground_ms = clock_lap_ms(&mark_ns);
    return found;
}

static int count_reaching(const struct findings *findings, double score)
{
    int count = 0;
    while (count < findings->count && findings->detections[count].score >= score)
        count++;
    return count;
}

/* Tracks follow what the default threshold passes, so neither a stricter threshold nor the weak candidates of
 * --min-score 0 change them. Only a threshold that is set lower lets more in. */
static void track(struct lane *lane, enum kinectd_detector detector, const struct frame *frame,
                  double min_score)
{
    if (!lane->trackers[detector])
        lane->trackers[detector] = tracker_create(detector + 1, KINECTD_DETECTOR_COUNT);
    double least = min_score > 0 && min_score < DEFAULT_MIN_SCORE ? min_score : DEFAULT_MIN_SCORE;
    tracker_update(lane->trackers[detector], frame->stamp_ns, frame->stretch, lane->findings.detections,
                   count_reaching(&lane->findings, least));
}

static void add_stage(struct kinectd_message *message, struct stage_time time)
{
    struct kinectd_stage *stage = &message->stages[message->stage_count++];
    snprintf(stage->name, sizeof stage->name, "%s", time.name);
    stage->ms = time.ms;
}

/* `total_ms` is the wall time so far. */
static void deliver(struct lane *lane, enum kinectd_detector detector, const struct frame *frame,
                    const struct tuning *tuning, double total_ms)
{
    struct kinectd_message *message = &lane->message;
    const struct findings *findings = &lane->findings;
    int64_t mark_ns = clock_steady_ns();
    track(lane, detector, frame, tuning->min_score);
    message->detector = detector;
    message->seq = lane->next_seq[detector]++;
    message->count = count_reaching(findings, tuning->min_score);
    for (int i = 0; i < message->count; i++)
        message->detections[i] = findings->detections[i];
    report_in_base_frame(tuning, message);
    message->stage_count = 0;
    add_stage(message, (struct stage_time){"ground", lane->ground_ms});
    for (int i = 0; i < findings->stage_count; i++)
        add_stage(message, findings->stages[i]);
    message->total_ms = total_ms + clock_lap_ms(&mark_ns);
    message->latency_ms = (double)(mark_ns - frame->arrival_ns) / NS_PER_MS;
    lane->callback(lane->context, &(struct lane_result){message, lane->objects});
}

/* Up and the floor are published with objects, but their search does not need them, so both start at once. */
enum { PREPARE_SEARCH, PREPARE_MESSAGE, PREPARATION_COUNT };

struct preparation {
    struct lane *lane;
    struct frame *frame;
    const struct tuning *tuning;
};

static void prepare_search(struct lane *lane, struct frame *frame, const struct tuning *tuning)
{
    struct findings *findings = &lane->findings;
    int64_t mark_ns = clock_steady_ns();
    findings->count = findings->stage_count = 0;
    inpaint(lane->inpainter, frame->depth_mm, frame->camera.width, frame->camera.height,
            tuning->inpaint_reach_px, frame->filled_mm);
    findings_end_stage(findings, "inpaint", &mark_ns);
    struct object_options options = {search_range(&tuning->objects_range_m), tuning->modalities,
                                     tuning->exhaustive, 0, 0};
    object_detector_look(lane->objects, frame, &options, findings);
}

static void prepare(void *context, int task, int worker)
{
    (void)worker;
    const struct preparation *job = context;
    if (task == PREPARE_SEARCH)
        prepare_search(job->lane, job->frame, job->tuning);
    else
        describe_frame(job->lane, job->frame, job->tuning->modalities != MODALITY_DEPTH);
}

static void find_objects(struct lane *lane, struct frame *frame, const struct model_set *models,
                         const struct tuning *tuning, unsigned detectors)
{
    if (!lane->objects) {
        lane->inpainter = inpainter_create(lane->level);
        lane->objects = object_detector_create(lane->level, lane->workers);
    }
    struct findings *findings = &lane->findings;
    int64_t mark_ns = clock_steady_ns();
    workers_run(lane->workers, PREPARATION_COUNT, prepare, &(struct preparation){lane, frame, tuning});
    double shared_ms = clock_lap_ms(&mark_ns);
    int shared_stages = findings->stage_count;
    for (enum kinectd_detector detector = KINECTD_OBJECTS; detector <= KINECTD_PARTS; detector++) {
        if (!(detectors >> detector & 1))
            continue;
        findings->count = 0;
        findings->stage_count = shared_stages;
        mark_ns = clock_steady_ns();
        (detector == KINECTD_OBJECTS ? object_detector_match
                                     : object_detector_vote)(lane->objects, models->objects, findings);
        deliver(lane, detector, frame, tuning, shared_ms + clock_lap_ms(&mark_ns));
    }
}

static void find_furniture(struct lane *lane, const struct frame *frame, const struct model_set *models,
                           const struct tuning *tuning)
{
    if (!lane->furniture)
        lane->furniture = furniture_detector_create(lane->level);
    int64_t mark_ns = clock_steady_ns();
    struct ground ground = describe_frame(lane, frame, false);
    struct search_options range = search_range(&tuning->furniture_range_m);
    furniture_detect(lane->furniture, frame, &ground, models->furniture, models->furniture_count, &range,
                     NULL, &lane->findings);
    deliver(lane, KINECTD_FURNITURE, frame, tuning, clock_lap_ms(&mark_ns));
}

void lane_process(struct lane *lane, struct frame *frame, const struct model_set *models,
                  const struct tuning *tuning, unsigned detectors)
{
    detectors &= models->detectors & lane_detectors(lane->kind);
    if (detectors && lane->kind == LANE_OBJECTS)
        find_objects(lane, frame, models, tuning, detectors);
    else if (detectors)
        find_furniture(lane, frame, models, tuning);
}
