#include "service/recorder/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "protocol/json.h"
#include "service/recorder/recording_folder.h"

/* A crash loses the queue and the detections that wait for a chunk: together under a second. */
enum { MAX_QUEUED_FRAMES = 15, MAX_QUEUED_MESSAGES = 256 };
#define MESSAGE_PATIENCE_NS (NS_PER_S / 4)

enum job_kind { JOB_FRAME, JOB_MESSAGE, JOB_ORIGIN, JOB_START, JOB_STOP, JOB_KIND_COUNT };
enum recorder_state { IDLE, RECORDING, FINISHING };

struct job {
    enum job_kind kind;
    struct frame *frame;
    uint64_t dropped;             /* just before this frame or this stop */
    struct recording_mount mount; /* of the frame */
    struct byte_buffer bytes;
    struct recording_writer *writer;
    struct job *next;
};

struct recorder {
    struct recorder_options options;
    struct recording_ring *ring; /* NULL if none is kept */
    pthread_t thread;

    pthread_mutex_t lock; /* never held across I/O or compression */
    pthread_cond_t changed;
    struct job *first, *last;
    int queued[JOB_KIND_COUNT];
    bool closing;
    enum recorder_state state;
    uint64_t just_dropped, dropped;
    struct byte_buffer origin;
    struct recording_mount mount;
    char *path;
    struct recording_totals totals;
    struct error reason;

    /* The thread's own. */
    struct recording_encoder *encoder;
    struct recording_writer *writer;
    bool messages_wait;
};

/* With the lock held, as for the next. */
static void push_job(struct recorder *recorder, struct job job)
{
    struct job *queued = memory_copy(&job, 1, sizeof job);
    *(recorder->first ? &recorder->last->next : &recorder->first) = queued;
    recorder->last = queued;
    recorder->queued[job.kind]++;
    pthread_cond_broadcast(&recorder->changed);
}

static void push_stop(struct recorder *recorder)
{
    push_job(recorder, (struct job){.kind = JOB_STOP, .dropped = recorder->just_dropped});
    recorder->just_dropped = 0;
    recorder->state = FINISHING;
}

/* `status` and `error` say why, if it does not end on request. */
static void end_recording(struct recorder *recorder, int status, struct error *error)
{
    struct recording_totals totals = recording_writer_totals(recorder->writer);
    status = recording_writer_finish(recorder->writer, status, error);
    recorder->writer = NULL;
    if (status < 0)
        log_line(LOG_ERR, "recording stopped after %" PRIu64 " frames, and detection goes on: %s",
                 totals.frames, error->text);
    else if (totals.frames == 0 && unlink(recorder->path) == 0)
        log_line(LOG_WARNING, "no frame arrived, so nothing was recorded");
    else
        log_line(totals.dropped ? LOG_WARNING : LOG_INFO,
                 "recorded %" PRIu64 " frames to %s, and dropped %" PRIu64, totals.frames, recorder->path,
                 totals.dropped);
    if (!recorder->ring) { /* the next recording has a timeline of its own */
        recording_encoder_destroy(recorder->encoder);
        recorder->encoder = recording_encoder_create(recorder->options.jpeg_quality);
    }
    pthread_mutex_lock(&recorder->lock);
    recorder->state = IDLE;
    recorder->dropped = totals.dropped;
    if (status < 0)
        recorder->reason = *error;
    pthread_cond_broadcast(&recorder->changed);
    pthread_mutex_unlock(&recorder->lock);
}

static void store_chunk(struct recorder *recorder, struct recording_chunk chunk)
{
    recorder->messages_wait = false;
    if (recorder->ring && chunk.bytes.size > 0)
        recording_ring_add(recorder->ring, &chunk);
    if (!recorder->writer || chunk.bytes.size == 0)
        return;
    struct error error;
    int status = recording_writer_add(recorder->writer, &chunk, &error);
    if (status < 0) {
        end_recording(recorder, status, &error);
        return;
    }
    pthread_mutex_lock(&recorder->lock);
    recorder->totals = recording_writer_totals(recorder->writer);
    pthread_mutex_unlock(&recorder->lock);
}

static void run_job(struct recorder *recorder, struct job *job)
{
    struct error error;
    if (job->kind == JOB_START)
        recorder->writer = job->writer;
    if (!recorder->writer && !recorder->ring)
        return;
    if (job->kind == JOB_FRAME) {
        recording_encoder_set_mount(recorder->encoder, &job->mount);
        store_chunk(recorder, recording_encode_frame(recorder->encoder, job->frame, job->dropped));
    } else if (job->kind == JOB_MESSAGE) {
        recording_encode_json(recorder->encoder, (const char *)job->bytes.bytes);
        recorder->messages_wait = true;
    } else if (job->kind == JOB_STOP) {
        if (recorder->writer)
            recording_writer_add_dropped(recorder->writer, job->dropped);
        store_chunk(recorder, recording_encode_waiting(recorder->encoder));
        if (recorder->writer)
            end_recording(recorder, 0, &error);
    } else if (job->kind == JOB_ORIGIN && recorder->writer) {
        int status = recording_writer_set_origin(recorder->writer, buffer_span(&job->bytes), &error);
        if (status < 0)
            end_recording(recorder, status, &error);
    }
}

/* NULL when the recorder closes, or when messages have waited long enough for a frame. */
static struct job *take_job(struct recorder *recorder)
{
    int64_t deadline_ns = recorder->messages_wait ? clock_steady_ns() + MESSAGE_PATIENCE_NS : NO_DEADLINE;
    pthread_mutex_lock(&recorder->lock);
    while (!recorder->first && !recorder->closing &&
           thread_wait_until(&recorder->changed, &recorder->lock, deadline_ns))
        continue;
    struct job *job = recorder->first;
    if (job) {
        recorder->first = job->next;
        recorder->queued[job->kind]--;
        pthread_cond_broadcast(&recorder->changed);
    }
    pthread_mutex_unlock(&recorder->lock);
    return job;
}

static void *run_jobs(void *context)
{
    struct recorder *recorder = context;
    for (struct job *job; (job = take_job(recorder)) || recorder->messages_wait; free(job)) {
        if (!job) {
            store_chunk(recorder, recording_encode_waiting(recorder->encoder));
            continue;
        }
        run_job(recorder, job);
        frame_release(&job->frame);
        free(job->bytes.bytes);
    }
    return NULL;
}

struct recorder *recorder_create(const struct recorder_options *options)
{
    struct recorder *recorder = NEW(struct recorder, 1);
    recorder->options = *options;
    recorder->encoder = recording_encoder_create(options->jpeg_quality);
    if (options->ring_s > 0)
        recorder->ring = recording_ring_create((int64_t)(options->ring_s * NS_PER_S),
                                               (size_t)(options->ring_mb * BYTES_PER_MB));
    recording_put_origin(&recorder->origin, "", "{}", "[]");
    pthread_mutex_init(&recorder->lock, NULL);
    pthread_cond_init(&recorder->changed, NULL);
    recorder->thread = thread_start("recorder", run_jobs, recorder);
    return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    pthread_mutex_lock(&recorder->lock);
    push_stop(recorder);
    recorder->closing = true;
    pthread_mutex_unlock(&recorder->lock);
    pthread_join(recorder->thread, NULL);
    recording_ring_destroy(recorder->ring);
    recording_encoder_destroy(recorder->encoder);
    pthread_cond_destroy(&recorder->changed);
    pthread_mutex_destroy(&recorder->lock);
    free(recorder->origin.bytes);
    free(recorder->path);
    free(recorder);
}

static struct byte_buffer copy_origin(const struct recorder *recorder)
{
    struct byte_buffer copy = {0};
    buffer_put(&copy, recorder->origin.bytes, recorder->origin.size);
    return copy;
}

void recorder_set_origin(struct recorder *recorder, const char *sensor, const char *settings,
                         const char *models)
{
    pthread_mutex_lock(&recorder->lock);
    recorder->origin.size = 0;
    recording_put_origin(&recorder->origin, sensor, settings, models);
    if (recorder->state == RECORDING && recorder->queued[JOB_ORIGIN] < MAX_QUEUED_MESSAGES)
        push_job(recorder, (struct job){.kind = JOB_ORIGIN, .bytes = copy_origin(recorder)});
    pthread_mutex_unlock(&recorder->lock);
}

void recorder_set_mount(struct recorder *recorder, const struct recording_mount *mount)
{
    pthread_mutex_lock(&recorder->lock);
    recorder->mount = *mount;
    pthread_mutex_unlock(&recorder->lock);
}

/* With the lock held. */
static bool is_wanted(const struct recorder *recorder)
{
    return recorder->state == RECORDING || recorder->ring;
}

static bool find_room(struct recorder *recorder, enum job_kind kind, int most)
{
    while (recorder->options.waits && recorder->queued[kind] >= most)
        thread_wait_until(&recorder->changed, &recorder->lock, NO_DEADLINE);
    return recorder->queued[kind] < most;
}

void recorder_offer_frame(struct recorder *recorder, struct frame *frame)
{
    pthread_mutex_lock(&recorder->lock);
    if (is_wanted(recorder) && find_room(recorder, JOB_FRAME, MAX_QUEUED_FRAMES)) {
        push_job(recorder, (struct job){JOB_FRAME, frame_hold(frame), .dropped = recorder->just_dropped,
                                        .mount = recorder->mount});
        recorder->just_dropped = 0;
    } else if (is_wanted(recorder)) {
        recorder->just_dropped++;
        recorder->dropped += recorder->state == RECORDING;
    }
    pthread_mutex_unlock(&recorder->lock);
}

void recorder_offer_message(struct recorder *recorder, const char *message, size_t size)
{
    const char *json = memchr(message, '{', size);
    pthread_mutex_lock(&recorder->lock);
    if (json && is_wanted(recorder) && find_room(recorder, JOB_MESSAGE, MAX_QUEUED_MESSAGES)) {
        struct job job = {.kind = JOB_MESSAGE};
        buffer_put(&job.bytes, json, message + size - json);
        put_u8(&job.bytes, '\0');
        push_job(recorder, job);
    }
    pthread_mutex_unlock(&recorder->lock);
}

static struct recording_options file_options(const struct recorder *recorder, bool overwrite)
{
    return (struct recording_options){{overwrite, (int64_t)(recorder->options.reserve_mb * BYTES_PER_MB)},
                                      (int64_t)(recorder->options.split_mb * BYTES_PER_MB)};
}

int recorder_start(struct recorder *recorder, const char *path, bool overwrite, struct error *error)
{
    pthread_mutex_lock(&recorder->lock);
    struct byte_buffer origin = copy_origin(recorder);
    int status = 0;
    if (recorder->state != IDLE)
        status = FAIL(error, EBUSY, "%s is still being %s", basename(recorder->path),
                      recorder->state == RECORDING ? "recorded; stop that first" : "finished");
    pthread_mutex_unlock(&recorder->lock);
    struct recording_writer *writer;
    struct recording_options options = file_options(recorder, overwrite);
    if (status == 0)
        status = recording_writer_create(path, &options, buffer_span(&origin), &writer, error);
    free(origin.bytes);
    if (status < 0)
        return status;

    pthread_mutex_lock(&recorder->lock);
    free(recorder->path);
    recorder->path = memory_format("%s", path);
    recorder->state = RECORDING;
    recorder->totals = (struct recording_totals){0};
    recorder->dropped = recorder->just_dropped = 0;
    recorder->reason.text[0] = '\0';
    push_job(recorder, (struct job){.kind = JOB_START, .writer = writer});
    push_job(recorder, (struct job){.kind = JOB_ORIGIN, .bytes = copy_origin(recorder)});
    pthread_mutex_unlock(&recorder->lock);
    log_line(LOG_INFO, "recording to %s", path);
    return 0;
}

int recorder_stop(struct recorder *recorder, struct error *error)
{
    pthread_mutex_lock(&recorder->lock);
    int status = 0;
    if (recorder->state == RECORDING)
        push_stop(recorder);
    else if (recorder->state == IDLE)
        status = FAIL(error, ENOENT, "nothing is being recorded%s%s",
                      recorder->reason.text[0] ? "; the last recording ended by itself: " : "",
                      recorder->reason.text);
    pthread_mutex_unlock(&recorder->lock);
    return status;
}

int recorder_await_end(struct recorder *recorder, int64_t deadline_ns, struct recording_totals *totals,
                       struct error *error)
{
    pthread_mutex_lock(&recorder->lock);
    while (recorder->state == FINISHING &&
           thread_wait_until(&recorder->changed, &recorder->lock, deadline_ns))
        continue;
    *totals = recorder->totals;
    totals->dropped = recorder->dropped;
    int status = 0;
    if (recorder->state == FINISHING)
        status = FAIL(error, ETIMEDOUT, "the recording is still being finished");
    else if (recorder->reason.text[0])
        status = FAIL(error, EIO, "the recording is incomplete, with %" PRIu64 " frames: %.600s",
                      totals->frames, recorder->reason.text);
    pthread_mutex_unlock(&recorder->lock);
    return status;
}

int recorder_begin_save(struct recorder *recorder, const char *path, struct recording_save **save,
                        struct error *error)
{
    if (!recorder->ring)
        return FAIL(error, ENOTSUP, "no past is kept; start kinectd with --record-ring SECONDS");
    pthread_mutex_lock(&recorder->lock);
    struct byte_buffer origin = copy_origin(recorder);
    pthread_mutex_unlock(&recorder->lock);
    struct recording_options options = file_options(recorder, false);
    int status = recording_ring_begin_save(recorder->ring, path, &options, buffer_span(&origin), save, error);
    free(origin.bytes);
    return status;
}

cJSON *recorder_describe(struct recorder *recorder)
{
    cJSON *json = cJSON_CreateObject();
    pthread_mutex_lock(&recorder->lock);
    cJSON_AddBoolToObject(json, "active", recorder->state == RECORDING);
    cJSON_AddBoolToObject(json, "finishing", recorder->state == FINISHING);
    if (recorder->path) {
        recording_add_names(json, recorder->path);
        json_add_integer(json, "frames", (int64_t)recorder->totals.frames);
        json_add_integer(json, "dropped", (int64_t)recorder->dropped);
        json_add_integer(json, "bytes", (int64_t)recorder->totals.bytes);
        json_add_number(json, "duration_s", (double)recorder->totals.duration_ns / NS_PER_S, 3);
    }
    if (recorder->reason.text[0])
        json_add_text(json, "reason", recorder->reason.text);
    pthread_mutex_unlock(&recorder->lock);
    json_add_number(json, "ring_s", recorder->options.ring_s, 3);
    cJSON_AddBoolToObject(json, "saving", recorder->ring && recording_ring_is_saving(recorder->ring));
    return json;
}
