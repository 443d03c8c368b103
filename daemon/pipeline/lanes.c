#include "pipeline/lanes.h"

#include "base/memory.h"
#include "base/thread.h"

/* A frame seldom arrives just when a rate limit next allows one. The wait is taken off the following period,
 * up to this much (one frame at 30 Hz), so that the mean rate is the one that was set. */
#define MOST_CATCH_UP_NS (34 * NS_PER_MS)

/* The world changes slowly and its message is long, so it is published at this interval of stamps, and at
 * once when a thing enters or leaves it. */
#define WORLD_PERIOD_NS (190 * NS_PER_MS)

struct configuration {
    struct tuning tuning;
    struct detector_options options;
    struct model_set *models;
};

struct located_frame {
    struct frame *frame;
    struct viewpoint viewpoint;
    int64_t arrival_ns; /* the frame's own, or when it was asked for again */
};

struct lane {
    struct lanes *lanes;
    unsigned detectors;
    pthread_t thread;

    /* Each lane has a lock and a configuration of its own, so that the one at low priority cannot hold up the
     * other. */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct configuration configuration;
    unsigned stopped; /* detectors that owe their last message */
    struct located_frame newest;
    bool is_waiting, is_patient, closed;
    int64_t due_ns[KINECTD_DETECTOR_COUNT]; /* when each rate limit next allows a frame */
    struct meter meters[KINECTD_DETECTOR_COUNT];
    uint64_t skipped[KINECTD_DETECTOR_COUNT];
};

struct lanes {
    const struct provenance *provenance;
    lane_callback *callback;
    void *context;
    struct workers *workers;
    struct detector *detector;
    struct lane lanes[LANE_COUNT];
    struct kinectd_message messages[KINECTD_DETECTOR_COUNT];

    struct { /* as last published */
        uint64_t count, id_sum;
        int64_t stamp_ns;
    } world;
};

static bool rate_allows(int64_t *due_ns, double top_hz, int64_t arrival_ns)
{
    const double least_hz = 1e-6;
    if (top_hz == 0)
        return true;
    int64_t period_ns = (int64_t)(NS_PER_S / fmax(top_hz, least_hz));
    if (arrival_ns < *due_ns)
        return false;
    int64_t earliest_ns = arrival_ns - (period_ns / 2 < MOST_CATCH_UP_NS ? period_ns / 2 : MOST_CATCH_UP_NS);
    *due_ns = (*due_ns > earliest_ns ? *due_ns : earliest_ns) + period_ns;
    return true;
}

/* The lane's detectors that are to search its newest frame. The lock is held. */
static unsigned choose_detectors(struct lane *lane)
{
    const struct configuration *configuration = &lane->configuration;
    unsigned detectors = configuration->options.detectors & lane->detectors;
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        if ((detectors >> detector & 1) && !lane->is_patient &&
            !rate_allows(&lane->due_ns[detector], configuration->tuning.top_hz[detector],
                         lane->newest.arrival_ns)) {
            lane->skipped[detector]++;
            detectors &= ~(1U << detector);
        }
    return detectors;
}

/* One frame's work for one lane. It holds its frame and its models. */
struct job {
    struct located_frame located;
    struct configuration configuration;
    unsigned stopped;
    bool is_patient;
};

/* False once the lane is closed and nothing waits. */
static bool take_job(struct lane *lane, struct job *job)
{
    pthread_mutex_lock(&lane->lock);
    while (!lane->is_waiting && !lane->closed)
        pthread_cond_wait(&lane->changed, &lane->lock);
    bool taken = lane->is_waiting;
    if (taken) {
        *job = (struct job){lane->newest, lane->configuration, lane->stopped, lane->is_patient};
        job->configuration.options.detectors = choose_detectors(lane);
        frame_hold(job->located.frame);
        model_set_hold(job->configuration.models);
        lane->is_waiting = false;
        lane->stopped = 0;
    }
    pthread_mutex_unlock(&lane->lock);
    pthread_cond_broadcast(&lane->changed);
    return taken;
}

static bool world_is_due(struct lanes *lanes, const struct job *job)
{
    struct kinectd_message *message = &lanes->messages[KINECTD_WORLD];
    uint64_t id_sum = 0, passed_ns = (uint64_t)message->capture.stamp_ns - (uint64_t)lanes->world.stamp_ns;
    for (int i = 0; i < message->count; i++)
        id_sum += message->detections[i].track;
    if (id_sum == lanes->world.id_sum && passed_ns < WORLD_PERIOD_NS && !job->is_patient && !job->stopped)
        return false;
    message->seq = lanes->world.count++;
    lanes->world.id_sum = id_sum;
    lanes->world.stamp_ns = message->capture.stamp_ns;
    return true;
}

static void publish(struct lane *lane, const struct job *job, unsigned detectors)
{
    struct lanes *lanes = lane->lanes;
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        struct kinectd_message *message = &lanes->messages[detector];
        if (!(detectors >> detector & 1) || (detector == KINECTD_WORLD && !world_is_due(lanes, job)))
            continue;
        report_complete(lanes->provenance, &job->configuration.tuning, job->located.frame, message);
        message->latency_ms = (double)(clock_steady_ns() - job->located.arrival_ns) / NS_PER_MS;
        lanes->callback(lanes->context, &(struct lane_result){message});
        pthread_mutex_lock(&lane->lock);
        meter_note(&lane->meters[detector], clock_steady_ns(), message->latency_ms);
        pthread_mutex_unlock(&lane->lock);
    }
}

static void search(struct lane *lane, const struct job *job, unsigned detectors)
{
    struct detector_options options = job->configuration.options;
    options.detectors &= detectors;
    if (!options.detectors)
        return;
    model_set_trim(job->configuration.models);
    struct detector_models models = lane_models(job->configuration.models);
    publish(lane, job,
            detector_search(lane->lanes->detector, job->located.frame, &job->located.viewpoint, &models,
                            &options, lane->lanes->messages));
}

static void run_job(struct lane *lane, const struct job *job)
{
    struct detector_options stopped = job->configuration.options;
    stopped.detectors = job->stopped;
    detector_stop(lane->lanes->detector, job->located.frame, &job->located.viewpoint, &stopped,
                  lane->lanes->messages);
    publish(lane, job, job->stopped);
    /* The world comes last, so that it adds nothing to the latency of sightings. */
    search(lane, job, ~DETECTORS_OF_WORLD);
    search(lane, job, DETECTORS_OF_WORLD);
}

static void *run(void *context)
{
    struct lane *lane = context;
    if (lane == &lane->lanes->lanes[LANE_FURNITURE])
        thread_lower_priority();
    for (struct job job; take_job(lane, &job);) {
        run_job(lane, &job);
        model_set_release(job.configuration.models);
        frame_release(&job.located.frame);
    }
    return NULL;
}

struct lanes *lanes_create(const struct settings *settings, const struct provenance *provenance,
                           lane_callback *callback, void *context)
{
    struct lanes *lanes = NEW(struct lanes, 1);
    lanes->provenance = provenance;
    lanes->callback = callback;
    lanes->context = context;
    lanes->workers = workers_create(settings->threads);
    lanes->detector = detector_create(settings->kernels, lanes->workers);
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++) {
        struct lane *lane = &lanes->lanes[kind];
        lane->lanes = lanes;
        lane->detectors = lane_detectors(kind) | (kind == LANE_OBJECTS ? DETECTORS_OF_WORLD : 0);
        pthread_mutex_init(&lane->lock, NULL);
        pthread_cond_init(&lane->changed, NULL);
        lane->thread = thread_start(kind == LANE_OBJECTS ? "objects" : "furniture", run, lane);
    }
    return lanes;
}

static void unlock_and_wake(struct lane *lane)
{
    pthread_mutex_unlock(&lane->lock);
    pthread_cond_broadcast(&lane->changed);
}

void lanes_finish(struct lanes *lanes)
{
    for (struct lane *lane = lanes->lanes; lane < lanes->lanes + LANE_COUNT; lane++) {
        pthread_mutex_lock(&lane->lock);
        lane->closed = true;
        unlock_and_wake(lane);
        pthread_join(lane->thread, NULL);
    }
}

void lanes_destroy(struct lanes *lanes)
{
    for (struct lane *lane = lanes->lanes; lane < lanes->lanes + LANE_COUNT; lane++) {
        frame_release(&lane->newest.frame);
        model_set_release(lane->configuration.models);
        pthread_cond_destroy(&lane->changed);
        pthread_mutex_destroy(&lane->lock);
    }
    detector_destroy(lanes->detector);
    workers_destroy(lanes->workers);
    free(lanes);
}

void lanes_configure(struct lanes *lanes, const struct tuning *tuning, struct model_set *models)
{
    struct configuration configuration = {*tuning, lane_options(tuning, models), models};
    if (configuration.options.detectors && !tuning->stills)
        configuration.options.detectors |= DETECTORS_OF_WORLD;
    unsigned running = configuration.options.detectors;
    for (struct lane *lane = lanes->lanes; lane < lanes->lanes + LANE_COUNT; lane++) {
        model_set_hold(models);
        pthread_mutex_lock(&lane->lock);
        struct configuration earlier = lane->configuration;
        for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
            if (tuning->top_hz[detector] != earlier.tuning.top_hz[detector])
                lane->due_ns[detector] = 0;
        if (lane->newest.frame)
            lane->stopped = (lane->stopped | earlier.options.detectors) & lane->detectors & ~running;
        lane->configuration = configuration;
        pthread_mutex_unlock(&lane->lock);
        model_set_release(earlier.models);
    }
}

static void hand_over(struct lane *lane, const struct located_frame *located, bool patient)
{
    pthread_mutex_lock(&lane->lock);
    while (patient && lane->is_waiting && !lane->closed)
        pthread_cond_wait(&lane->changed, &lane->lock);
    unsigned displaced = lane->is_waiting ? lane->configuration.options.detectors & lane->detectors : 0;
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        lane->skipped[detector] += displaced >> detector & 1;
    struct frame *earlier = lane->newest.frame;
    frame_hold(located->frame);
    lane->newest = *located;
    lane->is_waiting = true;
    lane->is_patient = patient;
    unlock_and_wake(lane);
    frame_release(&earlier);
}

void lanes_offer(struct lanes *lanes, struct frame *frame, bool patient)
{
    struct lane *first = lanes->lanes;
    pthread_mutex_lock(&first->lock);
    struct detector_options options = first->configuration.options;
    pthread_mutex_unlock(&first->lock);
    struct located_frame located = {frame, detector_locate(lanes->detector, frame, &options),
                                    frame->arrival_ns};
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++)
        hand_over(&lanes->lanes[kind], &located, patient);
}

void lanes_redo(struct lanes *lanes)
{
    for (struct lane *lane = lanes->lanes; lane < lanes->lanes + LANE_COUNT; lane++) {
        pthread_mutex_lock(&lane->lock);
        if (!lane->is_waiting)
            lane->newest.arrival_ns = clock_steady_ns();
        lane->is_waiting = lane->is_patient = lane->newest.frame;
        unlock_and_wake(lane);
    }
}

struct detector_status lanes_describe(struct lanes *lanes, enum kinectd_detector detector)
{
    struct lane *lane = &lanes->lanes[detector == KINECTD_FURNITURE ? LANE_FURNITURE : LANE_OBJECTS];
    pthread_mutex_lock(&lane->lock);
    struct detector_status status = {
        lane->configuration.options.detectors >> detector & 1, lane->skipped[detector], {0}};
    struct meter meter = lane->meters[detector];
    pthread_mutex_unlock(&lane->lock);
    status.messages = meter_read(&meter, clock_steady_ns());
    return status;
}
