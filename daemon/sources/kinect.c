#include "sources/kinect.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "sources/kinect/capture.h"

#define CLOSE_WAIT_NS NS_PER_S

struct kinect {
    struct source source;
    struct kinect_capture capture;
    pthread_t thread;
    bool ended; /* the thread has; guarded by the capture's lock */
};

static int next_frame(struct source *source, struct frame **frame, struct error *error)
{
    struct kinect_capture *capture = &((struct kinect *)source)->capture;
    int64_t deadline_ns = clock_steady_ns() + SOURCE_WAIT_MS * NS_PER_MS;
    pthread_mutex_lock(&capture->lock);
    while (!capture->queued && thread_wait_until(&capture->changed, &capture->lock, deadline_ns))
        continue;
    *frame = capture->queued ? kinect_capture_pop(capture) : NULL;
    pthread_mutex_unlock(&capture->lock);
    if (*frame)
        return 0;
    if (atomic_fetch_sub(&capture->patience_ms, SOURCE_WAIT_MS) > 0)
        return -EAGAIN;
    return FAIL(error, ETIMEDOUT,
                "the Kinect's camera has stopped answering commands; if it does so again after a restart, "
                "unplug its USB cable and its supply for a moment");
}

static void describe(struct source *source, struct source_status *status)
{
    struct kinect_capture *capture = &((struct kinect *)source)->capture;
    pthread_mutex_lock(&capture->lock);
    *status = capture->status;
    status->lost_frames += capture->unread_frames;
    pthread_mutex_unlock(&capture->lock);
}

static int post_request(struct kinect_capture *capture, const struct source_command *command,
                        struct error *error)
{
    if (!capture->connected)
        return FAIL(error, ENODEV, "no Kinect is open: %s", capture->status.reason);
    if (capture->motor.problem.text[0] && (command->verb == SOURCE_TILT || !capture->motor.has_led))
        return FAIL(error, ENOTSUP, "this Kinect cannot %s: %s",
                    command->verb == SOURCE_TILT ? "tilt" : "set its LED", capture->motor.problem.text);
    if (command->verb == SOURCE_TILT) {
        capture->tilt_deg = (float)command->amount;
        return 0;
    }
    const struct kinect_led *led = kinect_led_find(command->colour, capture->model, error);
    if (!led)
        return -EINVAL;
    capture->led = led;
    return 0;
}

static int obey(struct source *source, const struct source_command *command, struct error *error)
{
    if (command->verb == SOURCE_SEEK)
        return FAIL(error, ENOTSUP, "a Kinect is live and cannot seek");
    if (command->verb == SOURCE_TILT && !(fabs(command->amount) <= KINECT_MAX_TILT_DEG))
        return FAIL(error, EINVAL, "a Kinect tilts from %d to %d degrees, not %g", -KINECT_MAX_TILT_DEG,
                    KINECT_MAX_TILT_DEG, command->amount);
    struct kinect_capture *capture = &((struct kinect *)source)->capture;
    pthread_mutex_lock(&capture->lock);
    int result = post_request(capture, command, error);
    pthread_mutex_unlock(&capture->lock);
    return result;
}

static void *run_thread(void *context)
{
    struct kinect *kinect = context;
    kinect_capture_run(&kinect->capture);
    pthread_mutex_lock(&kinect->capture.lock);
    kinect->ended = true;
    pthread_cond_broadcast(&kinect->capture.changed);
    pthread_mutex_unlock(&kinect->capture.lock);
    return NULL;
}

static void close_kinect(struct source *source)
{
    struct kinect *kinect = (struct kinect *)source;
    struct kinect_capture *capture = &kinect->capture;
    int64_t deadline_ns = clock_steady_ns() + CLOSE_WAIT_NS;
    pthread_mutex_lock(&capture->lock);
    capture->stopping = true;
    pthread_cond_broadcast(&capture->changed);
    while (!kinect->ended && thread_wait_until(&capture->changed, &capture->lock, deadline_ns))
        continue;
    bool ended = kinect->ended;
    pthread_mutex_unlock(&capture->lock);
    if (!ended) {
        /* It is caught in libfreenect, and keeps its memory until the process ends. */
        pthread_detach(kinect->thread);
        return;
    }
    pthread_join(kinect->thread, NULL);
    for (int i = 0; i < capture->queued; i++)
        frame_release(&capture->queue[i]);
    pthread_cond_destroy(&capture->changed);
    pthread_mutex_destroy(&capture->lock);
    free(kinect);
}

static struct kinect *start(const char *serial, struct camera camera, bool quiet)
{
    static const struct source_functions functions = {next_frame, describe, obey, close_kinect};
    struct kinect *kinect = NEW(struct kinect, 1);
    kinect->source = (struct source){.functions = &functions, .paces_itself = true};
    struct kinect_capture *capture = &kinect->capture;
    capture->camera = camera;
    capture->quiet = quiet;
    capture->patience_ms = KINECT_STEP_PATIENCE_MS;
    capture->status = (struct source_status){
        .kind = SOURCE_LIVE, .state = kinect_state_name(KINECT_STARTING), .reason = "looking for a Kinect"};
    snprintf(capture->wanted_serial, sizeof capture->wanted_serial, "%s", serial ? serial : "");
    snprintf(capture->status.sensor, sizeof capture->status.sensor, "%s", serial ? serial : "kinect");

    pthread_mutex_init(&capture->lock, NULL);
    pthread_cond_init(&capture->changed, NULL);
    kinect->thread = thread_start("kinect", run_thread, kinect);
    return kinect;
}

int kinect_open(const char *serial, const struct source_options *options, struct source **source,
                struct error *error)
{
    if (serial && (!serial[0] || strlen(serial) >= SOURCE_NAME_BYTES))
        return FAIL(error, EINVAL,
                    "kinect:SERIAL needs a serial of 1 to %d characters; kinectlab doctor lists them",
                    SOURCE_NAME_BYTES - 1);
    struct camera camera = options->intrinsics.fx != 0 ? options->intrinsics : CAMERA_KINECT;
    camera.width = CAMERA_KINECT.width;
    camera.height = CAMERA_KINECT.height;
    int result = camera_check(&camera, error);
    if (result == 0)
        *source = &start(serial, camera, false)->source;
    return result;
}

static bool is_hopeful(const char *state)
{
    return state == kinect_state_name(KINECT_STARTING) || state == kinect_state_name(KINECT_STREAMING);
}

static void read_findings(struct kinect_capture *capture, struct kinect_examination *examination)
{
    pthread_mutex_lock(&capture->lock);
    examination->status = capture->status;
    examination->facts = capture->facts;
    examination->motor = capture->motor;
    pthread_mutex_unlock(&capture->lock);
}

void kinect_examine(const char *serial, int frame_count, void (*look)(void *context, struct frame *frame),
                    void *context, struct kinect_examination *examination)
{
    *examination = (struct kinect_examination){0};
    struct source_status *status = &examination->status;
    int64_t start_ns = clock_steady_ns();
    struct kinect *kinect = start(serial, CAMERA_KINECT, true);
    do {
        struct frame *frame;
        struct error error;
        int result = next_frame(&kinect->source, &frame, &error);
        if (frame && examination->frames++ == 0)
            examination->open_s = (double)(frame->arrival_ns - start_ns) / NS_PER_S;
        if (frame)
            look(context, frame);
        frame_release(&frame);
        read_findings(&kinect->capture, examination);
        if (result == -ETIMEDOUT) {
            status->state = kinect_state_name(KINECT_FAILED);
            snprintf(status->reason, sizeof status->reason, "%s", error.text);
        }
    } while (is_hopeful(status->state) && (examination->frames + (int64_t)status->lost_frames < frame_count ||
                                           examination->motor.is_awaited));
    close_kinect(&kinect->source);
}
