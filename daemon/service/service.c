#include "service/service.h"

#include <errno.h>
#include <systemd/sd-daemon.h>
#include <zmq.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "protocol/message_codec.h"
#include "service/commands/control.h"
#include "service/events.h"
#include "service/lessons/journal.h"
#include "service/status.h"

#define STATUS_INTERVAL_NS NS_PER_S
/* How often the main thread looks for work that does not wake it. */
#define RETRY_NS (5 * NS_PER_MS)
/* A load that is over by then is not worth a status of its own. */
#define QUICK_LOAD_NS (250 * NS_PER_MS)
/* Lets the client of a lesson that outlasts its replay read how it went. */
#define LESSON_GRACE_NS (2 * NS_PER_S)

/* How long slow subscribers get to take the last messages. */
enum { FLUSH_AT_END_MS = 5000, FLUSH_AT_SIGNAL_MS = 300 };

static void on_frame(void *context, struct frame *frame, bool patient)
{
    struct service *service = context;
    recorder_offer_frame(service->recorder, frame);
    frame_server_offer(service->frames, frame, patient);
    frame_slot_put(service->lesson_frames, frame, false);
}

static void on_result(void *context, const struct lane_result *result)
{
    struct service *service = context;
    publisher_send_detections(service->publisher, result->message);
}

static void on_end(void *context, const struct error *failure)
{
    struct service *service = context;
    if (failure)
        service->failure = *failure;
    else
        log_line(LOG_INFO, "the source has ended");
    events_post(failure ? EVENT_FAILURE : EVENT_END);
}

/* Something that is due at intervals. */
struct ticker {
    int64_t interval_ns, due_ns;
};

static bool tick(struct ticker *ticker, int64_t now_ns)
{
    if (now_ns < ticker->due_ns)
        return false;
    ticker->due_ns = now_ns + ticker->interval_ns - (now_ns - ticker->due_ns) % ticker->interval_ns;
    return true;
}

static int64_t watchdog_interval_ns(void)
{
    const int64_t ns_per_us = 1000, beats_per_timeout = 4;
    uint64_t timeout_us;
    if (sd_watchdog_enabled(0, &timeout_us) <= 0)
        return STATUS_INTERVAL_NS;
    return (int64_t)fmin((double)timeout_us * ns_per_us / beats_per_timeout, STATUS_INTERVAL_NS);
}

/* The watchdog hears from us only while the source's thread makes progress. */
static void feed_watchdog(struct service *service, uint64_t *last_pulse)
{
    uint64_t pulse = player_describe(service->pipeline->player).pulse;
    if (pulse != *last_pulse && sd_watchdog_enabled(0, NULL) > 0)
        sd_notify(0, "WATCHDOG=1");
    *last_pulse = pulse;
}

static void publish_status(struct service *service)
{
    configuration_note_sensor(service->configuration);
    cJSON *status = message_begin();
    status_describe(service, status);
    const char *state = cJSON_GetStringValue(json_member(status, "state"));
    const char *reason = cJSON_GetStringValue(json_member(status, "reason"));
    sd_notifyf(0, "STATUS=%s%s%s", state, *reason ? ": " : "", reason);
    publisher_send_status(service->publisher, status);
}

/* Returns after one round of requests, or by the deadline. True if `events`, which may be -1, is readable. */
static bool serve_requests(struct service *service, int events, int64_t deadline_ns)
{
    enum { REQUESTS, KEYS, EVENTS, ITEM_COUNT };
    zmq_pollitem_t items[ITEM_COUNT] = {
        [REQUESTS] = {.socket = service->sockets->of_role[SOCKET_CONTROL], .events = ZMQ_POLLIN},
        [KEYS] = {.socket = gate_socket(service->sockets->gate), .events = ZMQ_POLLIN},
        [EVENTS] = {.fd = events, .events = ZMQ_POLLIN}};
    int64_t wait_ns = service->waiting_requests ? RETRY_NS : deadline_ns - clock_steady_ns();
    zmq_poll(items, events < 0 ? EVENTS : ITEM_COUNT, wait_ns > 0 ? wait_ns / NS_PER_MS + 1 : 0);
    if (items[KEYS].revents)
        gate_answer(service->sockets->gate);
    if (items[REQUESTS].revents || service->waiting_requests)
        control_answer(service);
    return items[EVENTS].revents;
}

struct first_load {
    struct service *service;
    int status;
    struct error error;
};

static void note_progress(void *context, int done, int total)
{
    const int extension_us = 120000000; /* for one model, on the slowest machine */
    struct service *service = context;
    service->loading.total = total;
    service->loading.done = done;
    sd_notifyf(0, "EXTEND_TIMEOUT_USEC=%d", extension_us);
}

static void *load_first_models(void *context)
{
    struct first_load *load = context;
    load->status =
        configuration_load_models(load->service->configuration, note_progress, load->service, &load->error);
    return NULL;
}

static int serve_while_loading(struct service *service, struct error *error)
{
    struct first_load load = {.service = service};
    pthread_t loader = thread_start("loader", load_first_models, &load);
    struct timespec quick = clock_timespec(clock_wall_ns() + QUICK_LOAD_NS);
    service->loading.active = pthread_timedjoin_np(loader, NULL, &quick) != 0;
    for (struct ticker status = {STATUS_INTERVAL_NS, clock_steady_ns()}; service->loading.active;) {
        if (tick(&status, clock_steady_ns()))
            publish_status(service);
        serve_requests(service, -1, clock_steady_ns() + RETRY_NS);
        service->loading.active = pthread_tryjoin_np(loader, NULL) != 0;
    }
    *error = load.error;
    return load.status;
}

static struct recorder *create_recorder(const struct settings *settings, const struct source *source)
{
    return recorder_create(&(struct recorder_options){.jpeg_quality = settings->record_jpeg,
                                                      .reserve_mb = settings->record_reserve_mb,
                                                      .split_mb = settings->record_split_mb,
                                                      .ring_s = settings->record_ring_s,
                                                      .ring_mb = settings->record_ring_mb,
                                                      .waits = settings->rate == 0 && !source->paces_itself});
}

int service_start(struct service *service, const struct settings *settings, struct error *error)
{
    service->start_ns = clock_steady_ns();
    struct pipeline_outputs outputs = {on_frame, on_end, on_result, service};
    int status = sockets_open(settings, &service->sockets, error);
    if (status < 0 || (status = pipeline_open(settings, &outputs, &service->pipeline, error)) < 0)
        return status;
    struct pipeline *pipeline = service->pipeline;
    service->recorder = create_recorder(settings, pipeline->source);
    service->publisher = publisher_create(service->sockets, pipeline->player, service->recorder);
    service->frames = frame_server_create(settings, pipeline, service->sockets);
    service->lesson_frames = frame_slot_create();
    service->configuration = configuration_create(settings, pipeline, service->frames, service->recorder);
    service->jobs = jobs_create();
    service->thumbnailer = thumbnailer_create();
    status = serve_while_loading(service, error);
    if (status == 0 && *settings->record)
        status = recorder_start(service->recorder, settings->record, settings->overwrite, error);
    if (status < 0)
        return status;
    journal_report(settings->state_dir, service->jobs);
    player_start(pipeline->player);
    log_line(LOG_INFO, "reading %s; publishing on %s", settings->source,
             service->sockets->endpoints[SOCKET_PUBLISH]);
    sd_notify(0, "READY=1");
    return 0;
}

static void reload_on_signal(struct service *service)
{
    static const char request[] = "{\"command\": \"reload\"}";
    sd_notify(0, "RELOADING=1");
    cJSON *reply = control_obey(service, request, sizeof request - 1);
    if (cJSON_IsFalse(json_member(reply, "ok")))
        log_line(LOG_ERR, "not reloaded: %s", cJSON_GetStringValue(json_member(reply, "reason")));
    cJSON_Delete(reply);
    sd_notify(0, "READY=1");
}

int service_run(struct service *service, int events, struct error *error)
{
    int64_t now_ns = clock_steady_ns(), lesson_until_ns = 0;
    struct ticker status = {STATUS_INTERVAL_NS, now_ns}, watchdog = {watchdog_interval_ns(), now_ns};
    uint64_t pulse = 0;
    enum event event = EVENT_NONE;
    while (event != EVENT_STOP && event != EVENT_FAILURE && !service->ended) {
        if (tick(&status, now_ns) || event == EVENT_END)
            publish_status(service);
        if (tick(&watchdog, now_ns))
            feed_watchdog(service, &pulse);
        int64_t due_ns = status.due_ns < watchdog.due_ns ? status.due_ns : watchdog.due_ns;
        event = serve_requests(service, events, due_ns) ? events_take() : EVENT_NONE;
        if (event == EVENT_RELOAD)
            reload_on_signal(service);
        now_ns = clock_steady_ns();
        if (jobs_is_running(service->jobs, "learn"))
            lesson_until_ns = now_ns + LESSON_GRACE_NS;
        bool is_held = now_ns < service->hold_until_ns && !service->pipeline->source->paces_itself;
        service->ended =
            !is_held && now_ns >= lesson_until_ns && player_describe(service->pipeline->player).ended;
    }
    return event == EVENT_FAILURE ? FAIL(error, EIO, "%s", service->failure.text) : 0;
}

void service_stop(struct service *service)
{
    sd_notify(0, "STOPPING=1");
    if (service->pipeline) {
        control_close(service);
        frame_slot_close(service->lesson_frames);
        pipeline_stop(service->pipeline);
        /* The recording is finished first, since a job may outlast the time that a signal allows. */
        struct error ignored;
        recorder_stop(service->recorder, &ignored);
        recorder_await_end(service->recorder, NO_DEADLINE, &(struct recording_totals){0}, &ignored);
        if (service->ended)
            publish_status(service);
        thumbnailer_destroy(service->thumbnailer);
        jobs_destroy(service->jobs);
        configuration_destroy(service->configuration);
        frame_slot_destroy(service->lesson_frames);
        frame_server_destroy(service->frames);
        publisher_destroy(service->publisher);
        recorder_destroy(service->recorder);
        pipeline_close(service->pipeline);
    }
    sockets_close(service->sockets, service->ended ? FLUSH_AT_END_MS : FLUSH_AT_SIGNAL_MS);
}
