/* The envelope of requests and replies. docs/protocol.md lists the commands. */
#pragma once

#include <stddef.h>

#include "protocol/json.h"

enum {
    CONTROL_MAX_REQUEST_BYTES = 64 << 10,
    /* For ZMQ_MAXMSGSIZE, past which ZeroMQ drops the connection and no reason can be given. */
    CONTROL_MAX_MESSAGE_BYTES = 4 << 20,
};

/* Checks size, syntax and version. *command lives as long as *request, which is NULL after a failure. */
int control_parse_request(const void *bytes, size_t length, cJSON **request, const char **command,
                          struct error *error);

/* A new request or successful reply, to which the command's own fields are added. */
cJSON *control_begin_request(const char *command);
cJSON *control_begin_reply(void);

/* The reply for a command that failed with the negative errno `result`. */
cJSON *control_refusal(int result, const struct error *error);

/* 0 for a successful reply; for a refusal, its negative errno and its reason. */
int control_check_reply(const cJSON *reply, struct error *error);
