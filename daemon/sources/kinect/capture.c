#include "sources/kinect/capture.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "sources/kinect/motor_keeper.h"

/* A glitch of the cable is over at once; a Kinect that stays away should cost next to nothing. */
#define FIRST_RETRY_NS (100 * NS_PER_MS)
#define SLOWEST_RETRY_NS NS_PER_S

/* The parts of a Kinect appear one by one, and udev grants access after that. */
#define SETTLING_NS (1500 * NS_PER_MS)

/* Streams are checked in turns. A turn that the host stretched is still one turn, so a process that was
 * stopped or starved does not blame the Kinect. */
#define TURN_NS (100 * NS_PER_MS)
enum {
    RATE_TURNS = 10,
    SILENT_TURNS = 20,
    WARM_UP_TURNS = 20, /* added before the first frame */
    HOPELESS_TURNS = 100,
    AUDIO_ABSENCE_TURNS = 120, /* users report 6 to 10 s off the bus */
};

/* Every wait within a turn has a limit, so only a starved host makes one long. */
enum { TURN_PATIENCE_MS = 30000 };

/* As it opens a later model, libfreenect resets the audio device. Users report that this blocks for the
 * kernel's 5 s; three times that leaves room for the kernel to try again. */
enum { RESET_PATIENCE_MS = 15000 };

/* Lost, or without any colour. */
enum { LOSSY_FRAMES_A_SECOND = 3 };
#define LOSS_LOG_INTERVAL_NS (60 * NS_PER_S)

/* What the thread remembers from one connection to the next. */
struct watch {
    struct kinect_capture *shared;
    struct frame_pool *pool;
    char last_serial[SOURCE_NAME_BYTES], last_place[KINECT_PLACE_BYTES];
    bool loyal; /* that Kinect stood beside others, which look elsewhere and are no substitute */
    enum kinect_state state;
    int64_t state_since_ns, next_loss_log_ns;
    char last_logged[ERROR_TEXT_BYTES], last_logged_motor[ERROR_TEXT_BYTES];
    int64_t frame_number;
    uint32_t stretch;
    bool has_streamed;
};

struct connection {
    struct watch *watch;
    const struct kinect_unit *unit;
    struct kinect_streams *streams;
    bool has_streamed;
    int64_t turn, last_frame_turn, last_packet_turn[KINECT_STREAM_COUNT], rates_since_ns;
    uint64_t packets[KINECT_STREAM_COUNT], images_at_rates[KINECT_STREAM_COUNT];
    int lost_since_rates;
    struct kinect_motor_keeper keeper;
};

struct frame *kinect_capture_pop(struct kinect_capture *capture)
{
    struct frame *frame = capture->queue[0];
    capture->queued--;
    for (int i = 0; i < capture->queued; i++)
        capture->queue[i] = capture->queue[i + 1];
    return frame;
}

static void log_once(struct watch *watch, char last[ERROR_TEXT_BYTES], int priority, const char *line)
{
    if (!watch->shared->quiet && strcmp(line, last) != 0)
        log_line(priority, "%s", line);
    snprintf(last, ERROR_TEXT_BYTES, "%s", line);
}

static void show(struct watch *watch, const struct kinect_diagnosis *diagnosis)
{
    if (diagnosis->state != watch->state)
        watch->state_since_ns = clock_steady_ns();
    watch->state = diagnosis->state;
    struct kinect_capture *shared = watch->shared;
    pthread_mutex_lock(&shared->lock);
    shared->status.state = kinect_state_name(diagnosis->state);
    snprintf(shared->status.reason, sizeof shared->status.reason, "%s", diagnosis->reason);
    pthread_mutex_unlock(&shared->lock);
}

static void receive_frame(void *context, struct frame *frame, struct kinect_moment moment, bool damaged)
{
    struct connection *connection = context;
    struct watch *watch = connection->watch;
    bool first = !connection->has_streamed;
    frame->number = watch->frame_number += moment.periods;
    frame->stretch = watch->stretch += first || moment.wall_stepped;
    frame->stamp_ns = moment.stamp_ns;
    frame->arrival_ns = clock_steady_ns();
    frame->up = vec3_unit(connection->keeper.up);
    frame->has_up = vec3_length(connection->keeper.up) > 0;
    connection->last_frame_turn = connection->turn;
    connection->lost_since_rates += moment.periods - frame->has_colour;
    if (watch->state != KINECT_STREAMING)
        show(watch, &(struct kinect_diagnosis){.state = KINECT_STREAMING});

    struct kinect_capture *shared = watch->shared;
    pthread_mutex_lock(&shared->lock);
    struct frame *unread = shared->queued == KINECT_QUEUE_FRAMES ? kinect_capture_pop(shared) : NULL;
    shared->queue[shared->queued++] = frame;
    shared->status.lost_frames += (uint64_t)moment.periods - 1;
    shared->status.damaged_frames += damaged;
    shared->unread_frames += unread != NULL;
    shared->status.reconnects += first && watch->has_streamed;
    pthread_cond_broadcast(&shared->changed);
    pthread_mutex_unlock(&shared->lock);
    watch->has_streamed = connection->has_streamed = true;
    frame_release(&unread);
}

static void serve_motor(struct connection *connection)
{
    struct kinect_capture *shared = connection->watch->shared;
    struct kinect_motor_keeper *keeper = &connection->keeper;
    pthread_mutex_lock(&shared->lock);
    float tilt_deg = shared->tilt_deg;
    const struct kinect_led *led = shared->led;
    shared->tilt_deg = NAN;
    pthread_mutex_unlock(&shared->lock);

    kinect_motor_keeper_serve(keeper, tilt_deg, led);

    bool settled = connection->turn >= AUDIO_ABSENCE_TURNS;
    pthread_mutex_lock(&shared->lock);
    shared->motor = (struct kinect_motor_state){keeper->problem, keeper->is_away && !settled,
                                                keeper->motor.handle != NULL};
    pthread_mutex_unlock(&shared->lock);
    if (keeper->problem.text[0] && settled) {
        struct error line = keeper->problem;
        error_prefix(&line, "no tilt or gravity");
        log_once(connection->watch, connection->watch->last_logged_motor, LOG_INFO, line.text);
    }
}

static void show_loss(struct connection *connection, enum kinect_state state)
{
    struct watch *watch = connection->watch;
    struct kinect_diagnosis diagnosis;
    kinect_diagnose_loss(&diagnosis);
    diagnosis.state = state;
    show(watch, &diagnosis);
    if (!watch->shared->quiet && clock_steady_ns() >= watch->next_loss_log_ns) {
        log_line(LOG_WARNING, "%s", diagnosis.reason);
        watch->next_loss_log_ns = clock_steady_ns() + LOSS_LOG_INTERVAL_NS;
    }
}

static void measure_rates(struct connection *connection)
{
    double elapsed_s = clock_lap_ms(&connection->rates_since_ns) / 1000, rates_hz[KINECT_STREAM_COUNT];
    struct kinect_stream_facts facts = kinect_streams_facts(connection->streams);
    for (int stream = 0; stream < KINECT_STREAM_COUNT; stream++) {
        uint64_t images = facts.counts[stream].images;
        rates_hz[stream] = (double)(images - connection->images_at_rates[stream]) / elapsed_s;
        connection->images_at_rates[stream] = images;
    }
    struct kinect_capture *shared = connection->watch->shared;
    pthread_mutex_lock(&shared->lock);
    shared->facts = facts;
    shared->status.depth_hz = rates_hz[KINECT_DEPTH];
    shared->status.colour_hz = rates_hz[KINECT_COLOUR];
    pthread_mutex_unlock(&shared->lock);

    if (connection->watch->state == KINECT_STREAMING) {
        if (connection->lost_since_rates >= LOSSY_FRAMES_A_SECOND)
            show_loss(connection, KINECT_STREAMING);
        else
            show(connection->watch, &(struct kinect_diagnosis){.state = KINECT_STREAMING});
    }
    connection->lost_since_rates = 0;
}

/* False, with the diagnosis, if the Kinect should be opened again. */
static bool check_streams(struct connection *connection, struct kinect_diagnosis *diagnosis)
{
    int64_t quiet_turns[KINECT_STREAM_COUNT],
        limit = SILENT_TURNS + (connection->has_streamed ? 0 : WARM_UP_TURNS);
    for (int stream = 0; stream < KINECT_STREAM_COUNT; stream++) {
        uint64_t packets = kinect_streams_facts(connection->streams).counts[stream].packets;
        if (packets != connection->packets[stream])
            connection->last_packet_turn[stream] = connection->turn;
        connection->packets[stream] = packets;
        quiet_turns[stream] = connection->turn - connection->last_packet_turn[stream];
    }
    int64_t turns_without_frame = connection->turn - connection->last_frame_turn;
    if (turns_without_frame < limit && quiet_turns[KINECT_COLOUR] < limit)
        return true;
    bool no_depth = quiet_turns[KINECT_DEPTH] > limit / 2, no_colour = quiet_turns[KINECT_COLOUR] > limit / 2;
    if (no_depth || no_colour) {
        kinect_diagnose(diagnosis, KINECT_SILENT, "the Kinect at %s sends no %s, and is being opened again",
                        connection->unit->place,
                        no_depth && no_colour ? "images"
                        : no_depth            ? "depth"
                                              : "colour");
        return false;
    }
    show_loss(connection, KINECT_LOSSY);
    kinect_diagnose_loss(diagnosis);
    return turns_without_frame < HOPELESS_TURNS;
}

static void announce_streaming(struct connection *connection)
{
    const struct kinect_unit *unit = connection->unit;
    char line[ERROR_TEXT_BYTES];
    snprintf(line, sizeof line, "streaming from a %s at %s, serial %s", kinect_model_name(unit->model),
             unit->place, unit->serial[0] ? unit->serial : "unknown");
    log_once(connection->watch, connection->watch->last_logged, LOG_INFO, line);
}

static void stream_until_fault(struct connection *connection, struct kinect_diagnosis *diagnosis)
{
    struct kinect_capture *shared = connection->watch->shared;
    connection->rates_since_ns = clock_steady_ns();
    serve_motor(connection);
    while (!shared->stopping) {
        shared->patience_ms = TURN_PATIENCE_MS;
        for (int64_t end_ns = clock_steady_ns() + TURN_NS; clock_steady_ns() < end_ns;) {
            if (!kinect_streams_pump(connection->streams)) {
                kinect_diagnose(diagnosis, KINECT_ABSENT, "the Kinect at %s was unplugged",
                                connection->unit->place);
                return;
            }
        }
        connection->turn++;
        if (connection->has_streamed)
            announce_streaming(connection);
        if (!check_streams(connection, diagnosis))
            return;
        serve_motor(connection);
        if (connection->turn % RATE_TURNS == 0)
            measure_rates(connection);
    }
}

/* `unit` is NULL when the connection ends. */
static void show_connection(struct watch *watch, const struct kinect_unit *unit)
{
    struct kinect_capture *shared = watch->shared;
    pthread_mutex_lock(&shared->lock);
    shared->connected = unit != NULL;
    shared->tilt_deg = NAN;
    shared->status.depth_hz = shared->status.colour_hz = 0;
    if (unit) {
        if (unit->model != shared->model)
            shared->led = NULL;
        shared->model = unit->model;
        snprintf(shared->status.sensor, sizeof shared->status.sensor, "%s",
                 unit->serial[0] ? unit->serial : "kinect");
    }
    pthread_mutex_unlock(&shared->lock);
}

static void rest(struct kinect_capture *shared, int64_t duration_ns)
{
    int64_t deadline_ns = clock_steady_ns() + duration_ns;
    shared->patience_ms = KINECT_STEP_PATIENCE_MS;
    pthread_mutex_lock(&shared->lock);
    while (!shared->stopping && thread_wait_until(&shared->changed, &shared->lock, deadline_ns))
        continue;
    pthread_mutex_unlock(&shared->lock);
}

/* A fault of the streams stands until a frame disproves it. */
static void show_progress(struct watch *watch, const char *step)
{
    struct kinect_diagnosis diagnosis;
    kinect_diagnose(&diagnosis, KINECT_STARTING, "%s", step);
    if (watch->state != KINECT_SILENT && watch->state != KINECT_LOSSY)
        show(watch, &diagnosis);
}

/* Uploads the firmware where it can, and lets the audio device start it before libfreenect resets that
 * device. */
static void prepare_audio(struct connection *connection)
{
    struct kinect_motor_keeper *keeper = &connection->keeper;
    struct kinect_capture *shared = connection->watch->shared;
    shared->patience_ms = TURN_PATIENCE_MS;
    kinect_motor_keeper_attach(keeper);
    for (int turn = 0; keeper->uploads && keeper->is_away && turn < AUDIO_ABSENCE_TURNS && !shared->stopping;
         turn++) {
        show_progress(connection->watch, "its audio device is starting its firmware");
        rest(shared, TURN_NS);
        kinect_motor_keeper_attach(keeper);
    }
    kinect_motor_keeper_detach(keeper);
    show_progress(connection->watch, "opening it, which on this model can take 5 s");
}

/* Returns at the first fault, with its diagnosis; true if frames came before it. */
static bool use_unit(struct watch *watch, const struct kinect_unit *unit, struct kinect_diagnosis *diagnosis)
{
    struct kinect_capture *shared = watch->shared;
    struct connection connection = {.watch = watch, .unit = unit, .keeper.unit = unit};
    if (unit->model != KINECT_1414)
        prepare_audio(&connection);
    if (shared->stopping)
        return false;
    shared->patience_ms = KINECT_STEP_PATIENCE_MS + (unit->model == KINECT_1414 ? 0 : RESET_PATIENCE_MS);
    struct kinect_receiver receiver = {watch->pool, shared->camera, receive_frame, &connection};
    connection.streams = kinect_streams_start(unit, &receiver, diagnosis);
    if (!connection.streams)
        return false;
    snprintf(watch->last_serial, sizeof watch->last_serial, "%s", unit->serial);
    memcpy(watch->last_place, unit->place, sizeof watch->last_place);
    show_progress(watch, "waiting for the first frame");
    show_connection(watch, unit);

    stream_until_fault(&connection, diagnosis);

    show_connection(watch, NULL);
    if (!shared->stopping) {
        show(watch, diagnosis);
        log_once(watch, watch->last_logged, LOG_WARNING, diagnosis->reason);
    }
    kinect_motor_keeper_detach(&connection.keeper);
    shared->patience_ms = KINECT_STEP_PATIENCE_MS;
    kinect_streams_stop(connection.streams);
    return connection.has_streamed;
}

/* True if frames came. */
static bool try_to_stream(struct watch *watch)
{
    struct kinect_diagnosis diagnosis = {0};
    struct kinect_bus *bus = kinect_bus_survey(&diagnosis);
    if (bus)
        kinect_bus_recall_serial(bus, watch->last_place, watch->last_serial);
    const char *wanted = watch->loyal ? watch->last_serial : watch->shared->wanted_serial;
    const struct kinect_unit *unit =
        bus ? kinect_bus_choose(bus, wanted, watch->last_serial, &diagnosis) : NULL;
    bool streamed = unit && use_unit(watch, unit, &diagnosis);
    watch->loyal |= streamed && bus->unit_count > 1 && unit->serial[0];
    kinect_bus_close(bus);
    if (!watch->shared->stopping) {
        show(watch, &diagnosis);
        if (!watch->last_logged[0] || clock_steady_ns() - watch->state_since_ns >= SETTLING_NS)
            log_once(watch, watch->last_logged, LOG_WARNING, diagnosis.reason);
    }
    return streamed;
}

void kinect_capture_run(struct kinect_capture *capture)
{
    struct watch watch = {.shared = capture, .pool = frame_pool_create(), .frame_number = -1};
    for (int64_t retry_ns = FIRST_RETRY_NS; !watch.shared->stopping;) {
        watch.shared->patience_ms = KINECT_STEP_PATIENCE_MS;
        if (try_to_stream(&watch))
            retry_ns = FIRST_RETRY_NS;
        rest(watch.shared, retry_ns);
        retry_ns = 2 * retry_ns < SLOWEST_RETRY_NS ? 2 * retry_ns : SLOWEST_RETRY_NS;
    }
    frame_pool_destroy(watch.pool);
}
