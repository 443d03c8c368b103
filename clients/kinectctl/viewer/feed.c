#include "clients/kinectctl/viewer/feed.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "clients/library/daemon.h"
#include "clients/library/seconds.h"

#define WAIT_S 1.0
#define WANTED_FOR_S 2.0
/* Status comes each second. After this long without it, the daemon may be back at other endpoints. */
#define SILENCE_S 3.0

enum { TICK_MS = 100, QUEUED_FRAMES = 4, PREFIX_BYTES = 32 };
enum { FRAMES, PUBLISH, SOCKET_COUNT };

struct feed {
    const struct kinectd_address *address;
    bool compact;
    pthread_t thread;
    void *context;

    pthread_mutex_t lock;
    pthread_cond_t asked, arrived;
    bool stopping;
    double wanted_until_s, filled_until_s;
    enum frame_form form; /* of the frames in `scenes` */
    struct scenes scenes;
};

static void wait_a_tick(struct feed *feed, pthread_cond_t *condition)
{
    double end_s = seconds_on(CLOCK_MONOTONIC) + 1e-3 * TICK_MS;
    struct timespec end = {.tv_sec = (time_t)end_s};
    end.tv_nsec = (long)(1e9 * (end_s - (double)end.tv_sec));
    pthread_cond_timedwait(condition, &feed->lock, &end);
}

/* FRAME_FORM_COUNT if nobody is looking. */
static enum frame_form wanted_form(const struct feed *feed)
{
    double now_s = seconds_on(CLOCK_MONOTONIC);
    if (feed->stopping || now_s > feed->wanted_until_s)
        return FRAME_FORM_COUNT;
    return now_s < feed->filled_until_s ? FRAME_FILLED : feed->compact ? FRAME_COMPACT : FRAME_RAW;
}

/* The page learns from its own status requests why a daemon cannot be reached. */
static bool connect_socket(struct feed *feed, enum daemon_socket which, struct link link, void **socket)
{
    struct error ignored;
    struct daemon_route route;
    return daemon_find(feed->address, which, &route, &ignored) == 0 &&
           daemon_connect(feed->context, &route, link, socket, &ignored) == 0;
}

/* Returns when the daemon falls silent, or when another form or none is wanted. */
static void relay(struct feed *feed, enum frame_form form, zmq_pollitem_t sockets[SOCKET_COUNT])
{
    zmq_msg_t received;
    zmq_msg_init(&received);
    double heard_s = seconds_on(CLOCK_MONOTONIC), now_s = heard_s;
    for (bool wanted = true; wanted && now_s - heard_s < SILENCE_S;) {
        zmq_poll(sockets, SOCKET_COUNT, TICK_MS);
        now_s = seconds_on(CLOCK_MONOTONIC);
        heard_s = sockets[PUBLISH].revents ? now_s : heard_s;
        pthread_mutex_lock(&feed->lock);
        for (int i = 0; i < SOCKET_COUNT; i++)
            if (zmq_msg_recv(&received, sockets[i].socket, ZMQ_DONTWAIT) >= 0)
                scenes_add(&feed->scenes, &received, now_s);
        wanted = wanted_form(feed) == form;
        pthread_cond_broadcast(&feed->arrived);
        pthread_mutex_unlock(&feed->lock);
    }
    zmq_msg_close(&received);
}

static bool subscribe_and_relay(struct feed *feed, enum frame_form form)
{
    char prefix[PREFIX_BYTES];
    snprintf(prefix, sizeof prefix, "%s ", frame_topics[form]);
    struct link frames = {.type = ZMQ_SUB, .prefix = prefix, .queue_length = QUEUED_FRAMES};
    struct link publish = {.type = ZMQ_SUB, .prefix = ""};
    zmq_pollitem_t sockets[SOCKET_COUNT] = {{.events = ZMQ_POLLIN}, {.events = ZMQ_POLLIN}};
    bool connected = connect_socket(feed, DAEMON_PUBLISH, publish, &sockets[PUBLISH].socket) &&
                     connect_socket(feed, DAEMON_FRAMES, frames, &sockets[FRAMES].socket);
    if (connected)
        relay(feed, form, sockets);
    for (int i = 0; i < SOCKET_COUNT; i++)
        zmq_close(sockets[i].socket);
    return connected;
}

static void *run(void *argument)
{
    struct feed *feed = argument;
    pthread_mutex_lock(&feed->lock);
    while (!feed->stopping) {
        scenes_drop_frames(&feed->scenes);
        enum frame_form form = feed->form = wanted_form(feed);
        if (form == FRAME_FORM_COUNT) {
            pthread_cond_wait(&feed->asked, &feed->lock);
            continue;
        }
        pthread_mutex_unlock(&feed->lock);
        bool connected = subscribe_and_relay(feed, form);
        pthread_mutex_lock(&feed->lock);
        if (!connected)
            wait_a_tick(feed, &feed->asked);
    }
    scenes_clear(&feed->scenes);
    pthread_mutex_unlock(&feed->lock);
    return NULL;
}

static void destroy(struct feed *feed)
{
    link_end_context(feed->context);
    pthread_cond_destroy(&feed->asked);
    pthread_cond_destroy(&feed->arrived);
    pthread_mutex_destroy(&feed->lock);
    free(feed);
}

int feed_start(const struct kinectd_address *address, bool compact, struct feed **started,
               struct error *error)
{
    struct feed *feed = calloc(1, sizeof *feed);
    if (!feed)
        return FAIL(error, ENOMEM, "out of memory");
    feed->address = address;
    feed->compact = compact;
    feed->context = zmq_ctx_new();
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&feed->asked, &steady);
    pthread_cond_init(&feed->arrived, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&feed->lock, NULL);
    if (pthread_create(&feed->thread, NULL, run, feed) != 0) {
        destroy(feed);
        return FAIL(error, EAGAIN, "cannot start a thread");
    }
    *started = feed;
    return 0;
}

bool feed_next(struct feed *feed, const struct scene_wish *wish, struct scene *scene)
{
    double began_s = seconds_on(CLOCK_MONOTONIC);
    pthread_mutex_lock(&feed->lock);
    feed->wanted_until_s = began_s + WANTED_FOR_S;
    if (wish->filled)
        feed->filled_until_s = feed->wanted_until_s;
    pthread_cond_signal(&feed->asked);
    bool chosen = false;
    for (double now_s = began_s; !chosen && now_s < began_s + WAIT_S; now_s = seconds_on(CLOCK_MONOTONIC)) {
        chosen =
            (!wish->filled || feed->form == FRAME_FILLED) && scenes_choose(&feed->scenes, wish, now_s, scene);
        if (!chosen)
            wait_a_tick(feed, &feed->arrived);
    }
    pthread_mutex_unlock(&feed->lock);
    return chosen;
}

bool feed_recall(struct feed *feed, uint64_t tag, zmq_msg_t *frame)
{
    pthread_mutex_lock(&feed->lock);
    bool recalled = scenes_recall(&feed->scenes, tag, frame);
    pthread_mutex_unlock(&feed->lock);
    return recalled;
}

void feed_stop(struct feed *feed)
{
    if (!feed)
        return;
    pthread_mutex_lock(&feed->lock);
    feed->stopping = true;
    pthread_cond_signal(&feed->asked);
    pthread_mutex_unlock(&feed->lock);
    pthread_join(feed->thread, NULL);
    destroy(feed);
}
