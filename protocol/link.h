/* The connecting end of a daemon's sockets, for clients and for a daemon that takes another's frames. */
#pragma once

#include <zmq.h>

#include "protocol/keys.h"

struct link_keys {
    bool given;
    uint8_t server[KEY_BYTES];
    struct key_pair client;
};

struct link {
    int type; /* ZMQ_SUB or ZMQ_REQ */
    const char *endpoint;
    const struct link_keys *keys; /* used over TCP; may be NULL */
    const char *prefix;           /* what a ZMQ_SUB subscribes to */
    int queue_length;             /* of unread messages; 0 for ZeroMQ's own */
    bool newest_only;
};

/* Takes both or neither; NULL and empty text mean none. */
int link_load_keys(const char *server_key, const char *key_file, struct link_keys *keys, struct error *error);

bool link_is_keyed(const char *endpoint, const struct link_keys *keys);

/* For the frames and control sockets, which answer nobody over TCP without keys. */
int link_require_keys(const char *endpoint, const struct link_keys *keys, struct error *error);

/* The socket connects, and reconnects, in the background. Close it with zmq_close. */
int link_open(void *context, const struct link *link, void **socket, struct error *error);

/* Replaces an initialised message. -ETIMEDOUT, or -EINTR after a signal. A negative timeout has no end. */
int link_receive(void *socket, int timeout_ms, zmq_msg_t *message, struct error *error);

/* Accepts NULL. Its sockets must be closed. */
void link_end_context(void *context);
