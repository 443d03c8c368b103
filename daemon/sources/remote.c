#include "sources/remote.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "protocol/link.h"
#include "sources/receiver.h"

#define COMPACT_SUFFIX "?compact"

/* ZeroMQ reconnects by itself after a cut, but never after a refused handshake. */
#define REOPEN_AFTER_NS (5 * NS_PER_S)

enum { QUEUED_FRAMES = 4 };

struct remote {
    struct receiver receiver;
    char *endpoint, *prefix;
    struct link_keys keys;
    void *context, *socket;
    zmq_msg_t received;
    int64_t heard_ns, opened_ns;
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
    struct error reason;
    error_write(&reason, "no frames from %.200s: %.500s", remote->endpoint, cause);
    receiver_report(&remote->receiver, false, reason.text);
}

static void note_silence(struct remote *remote)
{
    note_waiting(remote, link_is_keyed(remote->endpoint, &remote->keys)
                             ? "check the link, that the daemon there is streaming, that --server-key is its "
                               "key and that it lists ours"
                             : "check that the daemon there is streaming, and that this user may reach it");
}

/* A paused daemon sends its frame again to each new subscriber. */
static bool is_repeat(const struct remote *remote, const struct kinectd_capture *capture)
{
    const struct kinectd_capture *last = &remote->receiver.last;
    return remote->receiver.has_last && capture->frame == last->frame &&
           capture->stamp_ns == last->stamp_ns && capture->stretch == last->stretch &&
           strcmp(capture->run, last->run) == 0;
}

static int bear_silence(struct remote *remote, struct error *error)
{
    int64_t now_ns = clock_steady_ns();
    if (now_ns - remote->heard_ns > RECEIVER_SILENT_AFTER_NS)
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
    else if (result < 0 || (result = receiver_unpack(&remote->receiver, &message, frame, error)) < 0)
        note_waiting(remote, error->text);
    if (result != -EAGAIN)
        remote->heard_ns = clock_steady_ns();
    remote->receiver.last_seq = message.seq;
    return result < 0 ? -EAGAIN : 0;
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
    receiver_release(&remote->receiver);
    free(remote->endpoint);
    free(remote->prefix);
    free(remote);
}

static const struct source_functions functions = {
    .next = remote_next, .describe = receiver_describe, .command = remote_command, .close = remote_close};

int remote_open(const char *endpoint, const struct source_options *options, struct source **source,
                struct error *error)
{
    const char *suffix = strchrnul(endpoint, '?');
    if (suffix[0] && strcmp(suffix, COMPACT_SUFFIX) != 0)
        return FAIL(error, EINVAL, "%s: only " COMPACT_SUFFIX " may follow an endpoint", endpoint);
    struct remote *remote = NEW(struct remote, 1);
    receiver_init(&remote->receiver, &functions, options);
    remote->endpoint = memory_format("%.*s", (int)(suffix - endpoint), endpoint);
    remote->prefix = memory_format("%s ", frame_topics[suffix[0] ? FRAME_COMPACT : FRAME_RAW]);
    remote->context = zmq_ctx_new();
    zmq_msg_init(&remote->received);

    /* A daemon may have a pair for its own sockets alone. */
    bool keyed = options->server_key && options->server_key[0];
    int result =
        link_load_keys(options->server_key, keyed ? options->client_key_file : NULL, &remote->keys, error);
    if (result == 0)
        result = link_require_keys(remote->endpoint, &remote->keys, error);
    if (result == 0)
        result = connect_socket(remote, error);
    if (result < 0) {
        remote_close(&remote->receiver.source);
        return result;
    }
    note_silence(remote);
    *source = &remote->receiver.source;
    return 0;
}
