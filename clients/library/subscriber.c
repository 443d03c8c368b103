#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "clients/library/daemon.h"
#include "clients/library/labels.h"
#include "clients/library/seconds.h"
#include "protocol/message_codec.h"
#include "protocol/places.h"

enum { TOPIC_COUNT = KINECTD_DETECTOR_COUNT + 1, PREFIX_BYTES = 32, DRAIN_MS = 100 };
enum { MAX_SOCKETS = KINECTD_MAX_DAEMONS * TOPIC_COUNT };

#define DEFAULT_STALE_AFTER_S 1.0
#define UPDATE_HEAD_BYTES offsetof(struct kinectd_update, message.detections)

/* What one daemon said last. An update of another run than `run` is void. */
struct history {
    char run[KINECTD_NAME_BYTES];
    struct kinectd_update last[KINECTD_DETECTOR_COUNT];
    struct label_search search;
};

struct kinectd_subscriber {
    struct kinectd_filter filter; /* its labels are copied below */
    char **labels;
    unsigned chosen; /* the detectors to hand out */
    void *context;
    int daemon_count, socket_count;
    int turn; /* the socket to try first, so that a busy one starves no other */
    struct history histories[KINECTD_MAX_DAEMONS];
    zmq_pollitem_t sockets[MAX_SOCKETS];
    int daemon_of_socket[MAX_SOCKETS];
    /* ZeroMQ's descriptors signal only changes. `readable` gathers them, and `backlog`, which we raise
     * while messages wait. */
    int readable, backlog;
    char *json;
    struct kinectd_update update;
};

static int watch(const struct kinectd_subscriber *subscriber, int descriptor)
{
    return epoll_ctl(subscriber->readable, EPOLL_CTL_ADD, descriptor,
                     &(struct epoll_event){.events = EPOLLIN});
}

static void signal_backlog(struct kinectd_subscriber *subscriber)
{
    eventfd_read(subscriber->backlog, &(eventfd_t){0});
    if (zmq_poll(subscriber->sockets, subscriber->socket_count, 0) != 0)
        eventfd_write(subscriber->backlog, 1);
}

static int add_socket(struct kinectd_subscriber *subscriber, const struct daemon_route *route,
                      const char *prefix, struct error *error)
{
    void *socket;
    struct link link = {.type = ZMQ_SUB, .prefix = prefix, .newest_only = subscriber->filter.newest_only};
    int result = daemon_connect(subscriber->context, route, link, &socket, error), descriptor;
    if (result < 0)
        return result;
    zmq_getsockopt(socket, ZMQ_FD, &descriptor, &(size_t){sizeof descriptor});
    watch(subscriber, descriptor);
    subscriber->daemon_of_socket[subscriber->socket_count] = subscriber->daemon_count;
    subscriber->sockets[subscriber->socket_count++] =
        (zmq_pollitem_t){.socket = socket, .events = ZMQ_POLLIN};
    return 0;
}

/* The newest message is kept for each socket, so then each topic needs its own. Otherwise one socket keeps
 * the topics in order. */
static int add_topics(struct kinectd_subscriber *subscriber, const struct daemon_route *route,
                      struct error *error)
{
    const struct kinectd_filter *filter = &subscriber->filter;
    char prefixes[TOPIC_COUNT][PREFIX_BYTES];
    int count = 0;
    bool by_one_prefix = !filter->detectors && !filter->newest_only;
    if (by_one_prefix)
        snprintf(prefixes[count++], PREFIX_BYTES, "%s", DETECTIONS_PREFIX);
    for (int detector = 0; !by_one_prefix && detector < KINECTD_DETECTOR_COUNT; detector++)
        if (subscriber->chosen >> detector & 1)
            snprintf(prefixes[count++], PREFIX_BYTES, "%s ", message_topics[detector]);
    if (filter->with_status || filter->labels)
        snprintf(prefixes[count++], PREFIX_BYTES, "%s ", STATUS_TOPIC);

    int result = 0, first = subscriber->socket_count;
    for (int i = 0; i < count && result == 0; i++)
        if (filter->newest_only || i == 0)
            result = add_socket(subscriber, route, prefixes[i], error);
        else
            zmq_setsockopt(subscriber->sockets[first].socket, ZMQ_SUBSCRIBE, prefixes[i],
                           strlen(prefixes[i]));
    return result;
}

int kinectd_subscribe_also(struct kinectd_subscriber *subscriber, const struct kinectd_address *address)
{
    struct error *error = daemon_last_error();
    if (subscriber->daemon_count == KINECTD_MAX_DAEMONS)
        return FAIL(error, EINVAL, "one subscriber merges at most %d daemons", KINECTD_MAX_DAEMONS);
    struct daemon_route route;
    int result = daemon_find(address, DAEMON_PUBLISH, &route, error);
    bool named =
        address && (address->instance || address->runtime_dir || address->control || address->key_file);
    if (!named && (result == -ECONNREFUSED || result == -EACCES)) {
        route = (struct daemon_route){.endpoint = DEFAULT_PUBLISH_ENDPOINT};
        result = 0;
    }
    int first = subscriber->socket_count;
    if (result == 0)
        result = add_topics(subscriber, &route, error);
    while (result < 0 && subscriber->socket_count > first)
        zmq_close(subscriber->sockets[--subscriber->socket_count].socket);
    subscriber->daemon_count += result == 0;
    signal_backlog(subscriber);
    return result;
}

static int prepare(struct kinectd_subscriber *subscriber, const struct kinectd_filter *filter,
                   int detector_count, struct error *error)
{
    unsigned known =
        (1U << (detector_count < KINECTD_DETECTOR_COUNT ? detector_count : KINECTD_DETECTOR_COUNT)) - 1;
    subscriber->filter = *filter;
    subscriber->chosen = filter->detectors ? filter->detectors : SIGHTING_DETECTORS & known;
    subscriber->labels = filter->labels ? labels_copy(filter->labels) : NULL;
    subscriber->context = zmq_ctx_new();
    subscriber->readable = epoll_create1(EPOLL_CLOEXEC);
    subscriber->backlog = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (filter->stale_after_s == 0)
        subscriber->filter.stale_after_s = DEFAULT_STALE_AFTER_S;
    if (filter->detectors & ~known)
        return FAIL(error, EINVAL, "the filter names a detector that does not exist");
    if ((filter->labels && !subscriber->labels) || watch(subscriber, subscriber->backlog) < 0)
        return FAIL(error, ENOMEM, "out of memory or descriptors");
    return 0;
}

int kinectd_subscribe_knowing(int detector_count, const struct kinectd_address *address,
                              const struct kinectd_filter *filter, struct kinectd_subscriber **subscriber)
{
    *subscriber = calloc(1, sizeof **subscriber);
    if (!*subscriber)
        return FAIL(daemon_last_error(), ENOMEM, "out of memory");
    int result = prepare(*subscriber, filter ? filter : &(struct kinectd_filter){0}, detector_count,
                         daemon_last_error());
    if (result == 0)
        result = kinectd_subscribe_also(*subscriber, address);
    if (result < 0) {
        kinectd_unsubscribe(*subscriber);
        *subscriber = NULL;
    }
    return result;
}

static bool is_wanted(const struct kinectd_subscriber *subscriber, const struct kinectd_detection *detection)
{
    return detection->score >= subscriber->filter.min_score &&
           (!subscriber->labels || labels_include(subscriber->labels, detection->label));
}

static void apply_filter(const struct kinectd_subscriber *subscriber, struct kinectd_message *message)
{
    int kept = 0;
    for (int i = 0; i < message->count; i++)
        if (is_wanted(subscriber, &message->detections[i]))
            message->detections[kept++] = message->detections[i];
    message->count = kept;
}

static void judge_age(const struct kinectd_subscriber *subscriber, struct kinectd_update *update)
{
    const struct kinectd_message *message = &update->message;
    double born_s = message->capture.source == KINECTD_LIVE
                        ? 1e-9 * message->capture.stamp_ns
                        : 1e-9 * message->sent_ns - 1e-3 * message->latency_ms;
    update->age_s = seconds_on(CLOCK_REALTIME) - born_s;
    update->stale = fabs(update->age_s) > subscriber->filter.stale_after_s;
}

static bool is_of_run(const struct kinectd_update *update, const char *run)
{
    return run[0] && strcmp(update->message.capture.run, run) == 0;
}

static void follow_history(struct history *history, struct kinectd_update *update)
{
    const struct kinectd_message *message = &update->message;
    struct kinectd_update *last = &history->last[message->detector];
    update->restarted = history->run[0] && !is_of_run(update, history->run);
    memcpy(history->run, message->capture.run, sizeof history->run);
    if (is_of_run(last, history->run) && message->seq > last->message.seq)
        update->missed = message->seq - last->message.seq - 1;
    memcpy(last, update, UPDATE_HEAD_BYTES + (size_t)message->count * sizeof message->detections[0]);
    last->json = NULL;
}

/* A paused daemon sends its last message again whenever someone subscribes. */
static bool is_repeat(const struct history *history, const struct kinectd_message *message)
{
    const struct kinectd_update *last = &history->last[message->detector];
    return is_of_run(last, message->capture.run) && last->message.seq == message->seq;
}

static int digest_status(struct kinectd_subscriber *subscriber, struct history *history, struct error *error)
{
    int result = subscriber->labels ? label_search_update(&history->search, subscriber->labels,
                                                          subscriber->chosen, subscriber->json, error)
                                    : 0;
    return result == 0 && !subscriber->filter.with_status ? -EAGAIN : result;
}

static int digest_detections(struct kinectd_subscriber *subscriber, struct history *history, size_t length,
                             struct error *error)
{
    struct kinectd_update *update = &subscriber->update;
    int result = message_decode(subscriber->json, length, &update->message, error);
    if (result < 0)
        return result;
    if (!(subscriber->chosen >> update->message.detector & 1) || is_repeat(history, &update->message))
        return -EAGAIN;
    apply_filter(subscriber, &update->message);
    if (subscriber->labels && !label_search_covers(&history->search, subscriber->chosen, &update->message))
        return -EAGAIN;
    judge_age(subscriber, update);
    follow_history(history, update);
    return 0;
}

/* -EAGAIN for what is not to be handed out, such as a repeat, or a topic that a later release added. */
static int digest(struct kinectd_subscriber *subscriber, int daemon, const char *bytes, size_t length,
                  struct error *error)
{
    const char *status = message_unwrap(STATUS_TOPIC, bytes, length), *json = status;
    for (int detector = 0; !json && detector < KINECTD_DETECTOR_COUNT; detector++)
        json = message_unwrap(message_topics[detector], bytes, length);
    if (!json)
        return -EAGAIN;
    length -= (size_t)(json - bytes);
    free(subscriber->json);
    subscriber->json = malloc(length + 1);
    if (!subscriber->json)
        return FAIL(error, ENOMEM, "out of memory");
    *(char *)mempcpy(subscriber->json, json, length) = '\0';
    struct kinectd_update *update = &subscriber->update;
    memset(update, 0, UPDATE_HEAD_BYTES);
    update->daemon = daemon;
    update->json = subscriber->json;
    update->is_status = status;
    struct history *history = &subscriber->histories[daemon];
    return status ? digest_status(subscriber, history, error)
                  : digest_detections(subscriber, history, length, error);
}

static int take_one(struct kinectd_subscriber *subscriber, struct error *error)
{
    zmq_msg_t received;
    zmq_msg_init(&received);
    int result = -EAGAIN;
    for (int tried = 0; tried < subscriber->socket_count && result == -EAGAIN; tried++) {
        int socket = subscriber->turn;
        subscriber->turn = (socket + 1) % subscriber->socket_count;
        if (zmq_msg_recv(&received, subscriber->sockets[socket].socket, ZMQ_DONTWAIT) >= 0)
            result = digest(subscriber, subscriber->daemon_of_socket[socket], zmq_msg_data(&received),
                            zmq_msg_size(&received), error);
    }
    zmq_msg_close(&received);
    return result;
}

int kinectd_receive(struct kinectd_subscriber *subscriber, int timeout_ms,
                    const struct kinectd_update **update)
{
    struct error *error = daemon_last_error();
    double began_s = seconds_on(CLOCK_MONOTONIC);
    int result;
    while ((result = take_one(subscriber, error)) == -EAGAIN) {
        double left_ms = timeout_ms - 1e3 * (seconds_on(CLOCK_MONOTONIC) - began_s);
        long wait_ms = timeout_ms < 0 ? -1 : lround(fmax(left_ms, 0));
        int ready = zmq_poll(subscriber->sockets, subscriber->socket_count, wait_ms);
        /* Messages that are not handed out must not put off the deadline. */
        if (ready <= 0 || (timeout_ms >= 0 && left_ms < -DRAIN_MS)) {
            result = ready < 0 ? FAIL(error, EINTR, "interrupted")
                               : FAIL(error, ETIMEDOUT, "no message came within %d ms", timeout_ms);
            break;
        }
    }
    signal_backlog(subscriber);
    *update = result == 0 ? &subscriber->update : NULL;
    return result;
}

static int compare_sensors(const void *first, const void *second)
{
    const struct kinectd_update *a = *(const struct kinectd_update *const *)first;
    const struct kinectd_update *b = *(const struct kinectd_update *const *)second;
    int order = strcmp(a->message.capture.sensor, b->message.capture.sensor);
    return order ? order : (a > b) - (a < b);
}

int kinectd_present(struct kinectd_subscriber *subscriber,
                    const struct kinectd_update *updates[KINECTD_MAX_PRESENT])
{
    int count = 0;
    for (int daemon = 0; daemon < subscriber->daemon_count; daemon++)
        for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
            struct history *history = &subscriber->histories[daemon];
            struct kinectd_update *last = &history->last[detector];
            judge_age(subscriber, last);
            if (is_of_run(last, history->run) && !last->stale)
                updates[count++] = last;
        }
    qsort(updates, (size_t)count, sizeof(void *), compare_sensors);
    return count;
}

int kinectd_descriptor(const struct kinectd_subscriber *subscriber)
{
    return subscriber->readable;
}

void kinectd_unsubscribe(struct kinectd_subscriber *subscriber)
{
    if (!subscriber)
        return;
    for (int i = 0; i < subscriber->socket_count; i++)
        zmq_close(subscriber->sockets[i].socket);
    link_end_context(subscriber->context);
    close(subscriber->readable);
    close(subscriber->backlog);
    labels_free(subscriber->labels);
    free(subscriber->json);
    free(subscriber);
}
