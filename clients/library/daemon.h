/* Finding a daemon and asking it things: what the library's parts and kinectctl share. */
#pragma once

#include "clients/library/kinectd.h"
#include "protocol/json.h"
#include "protocol/link.h"

enum { DAEMON_ENDPOINT_BYTES = 512, DAEMON_TIMEOUT_MS = 5000 };

#define DAEMON_STATUS_REQUEST "{\"command\":\"status\"}"

enum daemon_socket { DAEMON_PUBLISH, DAEMON_FRAMES, DAEMON_CONTROL };

struct daemon_route {
    char endpoint[DAEMON_ENDPOINT_BYTES];
    struct link_keys keys;
};

/* Where this thread's public calls leave the cause of a failure. */
struct error *daemon_last_error(void);

/* -ECONNREFUSED if no daemon runs there, and -EACCES if this user may not reach it. */
int daemon_find(const struct kinectd_address *address, enum daemon_socket socket, struct daemon_route *route,
                struct error *error);

/* -ENOTSUP if the daemon has another source. */
int daemon_find_feed(const struct kinectd_address *address, struct daemon_route *route, struct error *error);

/* link_open, with the endpoint and keys of the route. */
int daemon_connect(void *context, const struct daemon_route *route, struct link link, void **socket,
                   struct error *error);

/* *reply is for the caller to delete. It is set for a refusal too, and NULL if there was no answer. */
int daemon_ask(const struct kinectd_address *address, const char *request, int timeout_ms, cJSON **reply,
               struct error *error);
