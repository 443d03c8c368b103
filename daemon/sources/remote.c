#include "sources/remote.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "protocol/frame_codec.h"
#include "protocol/link.h"
#include "protocol/text.h"

#define COMPACT_SUFFIX "?compact"

/* ZeroMQ reconnects by itself after a cut, but never after a refused handshake. */
#define REOPEN_AFTER_NS (5 * NS_PER_S)
#define SILENT_AFTER_NS (2 * NS_PER_S)

enum { QUEUED_FRAMES = 4 };

struct remote {
    struct source source;
    char *endpoint, *prefix;
    struct link_keys keys;
    struct camera intrinsics; /* overrides those that are sent, unless fx is 0 */
    void *context, *socket;
    zmq_msg_t received;
    struct frame_pool *pool;
    int64_t heard_ns, opened_ns;

    bool has_last;
    struct kinectd_capture last;
    uint64_t last_seq;
    uint32_t stretch;

    pthread_mutex_t lock;
    struct source_status status;
    bool streaming;
};

static int connect_socket(struct remote *remote, struct error *error)
{
    zmq_close(remote->socket);
    remote->opened_ns = clock_steady_ns();
    struct link link = {.type = ZMQ_SUB,
                        .endpoint = remote->endpoint,
                        .keys = &remote->keys,
                        .prefix = remote->prefix,
                        .queue_length = QUEUED_FRAMES};
    return link_open(remote->context, &link, &remote->socket, error);
}

static void note_waiting(struct remote *remote, const char *cause)
{
    pthread_mutex_lock(&remote->lock);
    remote->streaming = false;
    snprintf(remote->status.reason, sizeof remote->status.reason, "no frames from %.200s: %.500s",
             remote->endpoint, cause);
    pthread_mutex_unlock(&remote->lock);
}

static void note_silence(struct remote *remote)
{
    note_waiting(remote, link_is_keyed(remote->endpoint, &remote->keys)
                             ? "check the link, that the daemon there is streaming, that --server-key is its "
                               "key and that it lists ours"
                             : "check that the daemon there is streaming, and that this user may reach it");
}

static void note_frame(struct remote *remote, const struct frame_message *message)
{
    static const enum source_kind kinds[KINECTD_SOURCE_COUNT] = {[KINECTD_LIVE] = SOURCE_LIVE,
                                                                 [KINECTD_REPLAY] = SOURCE_REPLAY,
                                                                 [KINECTD_SIMULATOR] = SOURCE_SIMULATOR};
    const struct kinectd_capture *capture = &message->capture;
    bool same_run = remote->has_last && strcmp(capture->run, remote->last.run) == 0;
    remote->stretch += remote->has_last && (!same_run || capture->stretch != remote->last.stretch);

    pthread_mutex_lock(&remote->lock);
    remote->status.reconnects += remote->has_last && (!remote->streaming || !same_run);
    if (same_run && message->seq > remote->last_seq)
        remote->status.lost_frames += message->seq - remote->last_seq - 1;
    remote->status.kind = kinds[capture->source];
    snprintf(remote->status.sensor, sizeof remote->status.sensor, "%.*s", SOURCE_NAME_BYTES - 1,
             capture->sensor);
    text_make_printable(remote->status.sensor);
    remote->status.reason[0] = '\0';
    remote->streaming = true;
    pthread_mutex_unlock(&remote->lock);

    remote->has_last = true;
    remote->last = *capture;
}

/* A paused daemon sends its frame again to each new subscriber. */
static bool is_repeat(const struct remote *remote, const struct kinectd_capture *capture)
{
    const struct kinectd_capture *last = &remote->last;
    return remote->has_last && capture->frame == last->frame && capture->stamp_ns == last->stamp_ns &&
           capture->stretch == last->stretch && strcmp(capture->run, last->run) == 0;
}

static int unpack(struct remote *remote, const struct frame_message *message, struct frame **unpacked,
                  struct error *error)
{
    const struct kinectd_capture *capture = &message->capture;
    const struct kinectd_camera *sent = &capture->camera;
    struct camera camera = {sent->width, sent->height, sent->fx, sent->fy, sent->cx, sent->cy};
    if (remote->intrinsics.fx != 0) {
        camera = remote->intrinsics;
        camera.width = sent->width;
        camera.height = sent->height;
    }
    struct vec3 up = vec3_from_array(capture->up);
    if (capture->has_up && !(fabsf(vec3_length(up) - 1) < 0.01F))
        return FAIL(error, EINVAL, "\"up\" is not a unit vector");
    if (camera_check(&camera, error) < 0)
        return -EINVAL;
    struct frame *frame = frame_pool_take(remote->pool, &camera);
    if (frame_decode_images(message, frame->depth_mm, NULL, frame->rgb, error) < 0) {
        frame_release(&frame);
        return -EINVAL;
    }
    note_frame(remote, message);
    frame->has_colour = message->colour.bytes != NULL;
    frame->has_up = capture->has_up;
    frame->up = up;
    frame->number = capture->frame;
    frame->stamp_ns = capture->stamp_ns;
    frame->stretch = remote->stretch;
    frame->arrival_ns = clock_steady_ns();
    *unpacked = frame;
    return 0;
}

static int bear_silence(struct remote *remote, struct error *error)
{
    int64_t now_ns = clock_steady_ns();
    if (now_ns - remote->heard_ns > SILENT_AFTER_NS)
        note_silence(remote);
    bool reopen = now_ns - remote->heard_ns > REOPEN_AFTER_NS && now_ns - remote->opened_ns > REOPEN_AFTER_NS;
    int result = reopen ? connect_socket(remote, error) : 0;
    return result < 0 ? result : -EAGAIN;
}

static int remote_next(struct source *source, struct frame **frame, struct error *error)
{
    struct remote *remote = (struct remote *)source;
    if (link_receive(remote->socket, SOURCE_WAIT_MS, &remote->received, error) < 0)
        return bear_silence(remote, error);
    struct frame_message message;
    int result = frame_decode_header(zmq_msg_data(&remote->received), zmq_msg_size(&remote->received),
                                     &message, error);
    if (result == 0 && is_repeat(remote, &message.capture))
        result = -EAGAIN;
    else if (result < 0 || (result = unpack(remote, &message, frame, error)) < 0)
        note_waiting(remote, error->text);
    if (result != -EAGAIN)
        remote->heard_ns = clock_steady_ns();
    remote->last_seq = message.seq;
    return result < 0 ? -EAGAIN : 0;
}

static void remote_describe(struct source *source, struct source_status *status)
{
    struct remote *remote = (struct remote *)source;
    pthread_mutex_lock(&remote->lock);
    *status = remote->status;
    status->state = remote->streaming ? "streaming" : "waiting";
    pthread_mutex_unlock(&remote->lock);
}

static int remote_command(struct source *source, const struct source_command *command, struct error *error)
{
    (void)command;
    return FAIL(error, ENOTSUP, "frames come from %s: ask the daemon there",
                ((struct remote *)source)->endpoint);
}

static void remote_close(struct source *source)
{
    struct remote *remote = (struct remote *)source;
    zmq_msg_close(&remote->received);
    zmq_close(remote->socket);
    link_end_context(remote->context);
    frame_pool_destroy(remote->pool);
    pthread_mutex_destroy(&remote->lock);
    free(remote->endpoint);
    free(remote->prefix);
    free(remote);
}

static const struct source_functions functions = {remote_next, remote_describe, remote_command, remote_close};

int remote_open(const char *endpoint, const struct source_options *options, struct source **source,
                struct error *error)
{
    const char *suffix = strchrnul(endpoint, '?');
    if (suffix[0] && strcmp(suffix, COMPACT_SUFFIX) != 0)
        return FAIL(error, EINVAL, "%s: only " COMPACT_SUFFIX " may follow an endpoint", endpoint);
    struct remote *remote = NEW(struct remote, 1);
    remote->source = (struct source){.functions = &functions, .paces_itself = true};
    remote->endpoint = memory_format("%.*s", (int)(suffix - endpoint), endpoint);
    remote->prefix = memory_format("%s ", frame_topics[suffix[0] ? FRAME_COMPACT : FRAME_RAW]);
    remote->intrinsics = options->intrinsics;
    remote->context = zmq_ctx_new();
    remote->pool = frame_pool_create();
    zmq_msg_init(&remote->received);
    pthread_mutex_init(&remote->lock, NULL);

    /* A daemon may have a pair for its own sockets alone. */
    bool keyed = options->server_key && options->server_key[0];
    int result =
        link_load_keys(options->server_key, keyed ? options->client_key_file : NULL, &remote->keys, error);
    if (result == 0)
        result = link_require_keys(remote->endpoint, &remote->keys, error);
    if (result == 0)
        result = connect_socket(remote, error);
    if (result < 0) {
        remote_close(&remote->source);
        return result;
    }
    note_silence(remote);
    *source = &remote->source;
    return 0;
}
