#include "protocol/link.h"

#include <errno.h>
#include <string.h>

#include "protocol/frame_codec.h"
#include "protocol/places.h"

/* TCP's own retries back off to minutes. Instead a cut link is dropped after about three seconds, and tried
 * anew each second. ZeroMQ's heartbeats are no alternative: they abort a process whose queue is full. */
static const struct {
    int name, value;
} common_options[] = {
    {ZMQ_LINGER, 0},
    {ZMQ_TCP_KEEPALIVE, 1},
    {ZMQ_TCP_KEEPALIVE_IDLE, 1},
    {ZMQ_TCP_KEEPALIVE_INTVL, 1},
    {ZMQ_TCP_KEEPALIVE_CNT, 2},
    {ZMQ_CONNECT_TIMEOUT, 1000},
};

int link_load_keys(const char *server_key, const char *key_file, struct link_keys *keys, struct error *error)
{
    bool has_server = server_key && server_key[0], has_own = key_file && key_file[0];
    *keys = (struct link_keys){.given = has_server};
    if (has_server != has_own)
        return FAIL(error, EINVAL,
                    "give both the daemon's public key (--server-key) and your own pair (--key)");
    if (has_server && (keys_load_public(server_key, keys->server, error) < 0 ||
                       keys_load_pair(key_file, &keys->client, error) < 0))
        return -EINVAL;
    return 0;
}

bool link_is_keyed(const char *endpoint, const struct link_keys *keys)
{
    return keys && keys->given && !places_socket_path(endpoint);
}

int link_require_keys(const char *endpoint, const struct link_keys *keys, struct error *error)
{
    if (!places_is_endpoint(endpoint) || places_socket_path(endpoint) || link_is_keyed(endpoint, keys))
        return 0;
    return FAIL(error, EACCES,
                "%s needs the daemon's public key (--server-key) and a pair that it lists (--key); "
                "`kinectctl keygen` makes one",
                endpoint);
}

static void set_option(void *socket, int name, int value)
{
    zmq_setsockopt(socket, name, &value, sizeof value);
}

static bool set_keys(void *socket, const struct link_keys *keys)
{
    return zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, keys->server, KEY_BYTES) == 0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, keys->client.public_key, KEY_BYTES) == 0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, keys->client.secret_key, KEY_BYTES) == 0;
}

static bool configure(void *socket, const struct link *link)
{
    for (size_t i = 0; i < sizeof common_options / sizeof common_options[0]; i++)
        set_option(socket, common_options[i].name, common_options[i].value);
    set_option(socket, ZMQ_IPV6, strchr(link->endpoint, '[') != NULL);
    set_option(socket, ZMQ_CONFLATE, link->newest_only);
    if (link->queue_length > 0)
        set_option(socket, ZMQ_RCVHWM, link->queue_length);
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &(int64_t){FRAME_MAX_BYTES}, sizeof(int64_t));
    if (link->prefix)
        zmq_setsockopt(socket, ZMQ_SUBSCRIBE, link->prefix, strlen(link->prefix));
    return !link_is_keyed(link->endpoint, link->keys) || set_keys(socket, link->keys);
}

int link_open(void *context, const struct link *link, void **socket, struct error *error)
{
    *socket = NULL;
    if (!places_is_endpoint(link->endpoint))
        return FAIL(error, EINVAL, "\"%s\" is not an endpoint: write tcp://HOST:PORT or ipc://PATH",
                    link->endpoint);
    *socket = zmq_socket(context, link->type);
    if (*socket && configure(*socket, link) && zmq_connect(*socket, link->endpoint) == 0)
        return 0;
    error_write(error, "cannot connect to %s: %s", link->endpoint,
                errno == EINVAL ? "write tcp://HOST:PORT or ipc://PATH" : zmq_strerror(errno));
    zmq_close(*socket);
    *socket = NULL;
    return -EINVAL;
}

int link_receive(void *socket, int timeout_ms, zmq_msg_t *message, struct error *error)
{
    set_option(socket, ZMQ_RCVTIMEO, timeout_ms < 0 ? -1 : timeout_ms);
    if (zmq_msg_recv(message, socket, 0) >= 0)
        return 0;
    if (errno == EAGAIN)
        return FAIL(error, ETIMEDOUT, "nothing came within %d ms", timeout_ms);
    int cause = errno == EINTR ? EINTR : EIO;
    return FAIL(error, cause, "cannot receive: %s", zmq_strerror(errno));
}

void link_end_context(void *context)
{
    while (context && zmq_ctx_term(context) < 0 && errno == EINTR)
        continue;
}
