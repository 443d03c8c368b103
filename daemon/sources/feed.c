#include "sources/feed.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/timeline.h"
#include "protocol/control.h"
#include "protocol/link.h"
#include "protocol/message_codec.h"
#include "protocol/places.h"
#include "sources/receiver.h"

/* Long enough to reach a few of the status messages, which come each second. */
#define FAULT_SHOWN_NS (3 * NS_PER_S)

enum { USER_AND_GROUP = 0660 };

struct feed {
    struct receiver receiver;
    char *endpoint;
    void *context, *socket;
    zmq_msg_t received;
    struct timeline timeline;
    char displaced_run[KINECTD_NAME_BYTES]; /* of the feeder before the present one */
    int64_t fed_ns, fault_ns;
    struct error fault;
};

static bool is_fed(const struct feed *feed)
{
    return feed->receiver.has_last && clock_steady_ns() - feed->fed_ns < RECEIVER_SILENT_AFTER_NS;
}

static void report(struct feed *feed)
{
    struct error reason = {""};
    if (feed->fault.text[0] && clock_steady_ns() - feed->fault_ns < FAULT_SHOWN_NS)
        reason = feed->fault;
    else if (!feed->receiver.has_last)
        error_write(&reason, "no program has fed a frame yet; start kinectd-ros2 --depth TOPIC, or your own");
    else if (!is_fed(feed))
        error_write(&reason, "the program that feeds \"%s\" has stopped sending frames",
                    feed->receiver.last.sensor);
    receiver_report(&feed->receiver, is_fed(feed), reason.text);
}

static void note_fault(struct feed *feed, const char *reason)
{
    error_write(&feed->fault, "%s", reason);
    feed->fault_ns = clock_steady_ns();
}

static int take_fault(struct feed *feed, const char *json, size_t length, struct error *error)
{
    cJSON *root;
    const char *reason;
    int result = json_parse(json, length, &root, error);
    if (result == 0)
        result = json_get_string(root, "reason", &reason, error);
    if (result == 0)
        note_fault(feed, reason);
    cJSON_Delete(root);
    return result;
}

/* The newest feeder wins, so that one which restarts need not wait, and two cameras are never mixed. */
static int take_frame(struct feed *feed, struct frame **frame, struct error *error)
{
    struct frame_message message;
    int result =
        frame_decode_header(zmq_msg_data(&feed->received), zmq_msg_size(&feed->received), &message, error);
    if (result < 0)
        return result;
    struct kinectd_capture *capture = &message.capture, last = feed->receiver.last;
    bool is_other = strcmp(capture->run, last.run) != 0;
    if (is_other && is_fed(feed) && strcmp(capture->run, feed->displaced_run) == 0)
        return FAIL(error, EBUSY, "\"%s\" now feeds the daemon in place of \"%s\"", last.sensor,
                    capture->sensor);
    result = receiver_unpack(&feed->receiver, &message, frame, error);
    if (result < 0)
        return result;
    if (is_other)
        memcpy(feed->displaced_run, last.run, sizeof last.run);
    timeline_advance(&feed->timeline, (*frame)->stamp_ns, (*frame)->stretch);
    (*frame)->stretch = feed->timeline.breaks;
    feed->fed_ns = (*frame)->arrival_ns;
    return 0;
}

static int take_message(struct feed *feed, struct frame **frame, struct error *error)
{
    if (zmq_msg_more(&feed->received)) {
        while (zmq_msg_more(&feed->received) && zmq_msg_recv(&feed->received, feed->socket, 0) >= 0)
            continue;
        return FAIL(error, EINVAL, "a frame must be a message of one part");
    }
    const char *bytes = zmq_msg_data(&feed->received), *end = bytes + zmq_msg_size(&feed->received);
    const char *fault = message_unwrap(FEED_FAULT_TOPIC, bytes, (size_t)(end - bytes));
    return fault ? take_fault(feed, fault, (size_t)(end - fault), error) : take_frame(feed, frame, error);
}

static int feed_next(struct source *source, struct frame **frame, struct error *error)
{
    struct feed *feed = (struct feed *)source;
    *frame = NULL;
    if (link_receive(feed->socket, SOURCE_WAIT_MS, &feed->received, error) < 0) {
        report(feed);
        return -EAGAIN;
    }
    int result = take_message(feed, frame, error);
    char *reply = json_finish(result == 0 ? control_begin_reply() : control_refusal(result, error));
    if (result < 0) {
        error_prefix(error, "a fed frame was refused");
        note_fault(feed, error->text);
    }
    report(feed);
    zmq_send(feed->socket, reply, strlen(reply), ZMQ_DONTWAIT);
    free(reply);
    return *frame ? 0 : -EAGAIN;
}

static int feed_command(struct source *source, const struct source_command *command, struct error *error)
{
    (void)source;
    (void)command;
    return FAIL(error, ENOTSUP, "frames come from a program, which the daemon cannot steer");
}

static void feed_close(struct source *source)
{
    struct feed *feed = (struct feed *)source;
    zmq_msg_close(&feed->received);
    zmq_close(feed->socket);
    link_end_context(feed->context);
    unlink(places_socket_path(feed->endpoint));
    receiver_release(&feed->receiver);
    free(feed->endpoint);
    free(feed);
}

static const struct source_functions functions = {
    .next = feed_next, .describe = receiver_describe, .command = feed_command, .close = feed_close};

int feed_open(const struct source_options *options, struct source **source, struct error *error)
{
    if (!options->runtime_dir)
        return FAIL(error, EINVAL,
                    "only kinectd takes frames from a program; write a file called feed as ./feed");
    struct feed *feed = NEW(struct feed, 1);
    receiver_init(&feed->receiver, &functions, options);
    feed->endpoint = places_socket_endpoint(options->runtime_dir, FEED_SOCKET_NAME);
    feed->context = zmq_ctx_new();
    feed->socket = zmq_socket(feed->context, ZMQ_REP);
    zmq_msg_init(&feed->received);
    zmq_setsockopt(feed->socket, ZMQ_LINGER, &(int){0}, sizeof(int));
    zmq_setsockopt(feed->socket, ZMQ_RCVHWM, &(int){2}, sizeof(int));
    zmq_setsockopt(feed->socket, ZMQ_MAXMSGSIZE, &(int64_t){FRAME_MAX_BYTES}, sizeof(int64_t));
    if (zmq_bind(feed->socket, feed->endpoint) < 0) {
        error_write(error, "cannot open the feed socket at %.300s: %s", feed->endpoint, zmq_strerror(errno));
        feed_close(&feed->receiver.source);
        return -EIO;
    }
    chmod(places_socket_path(feed->endpoint), USER_AND_GROUP);
    report(feed);
    *source = &feed->receiver.source;
    return 0;
}
