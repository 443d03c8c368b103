/* What kinectctl can do. main.c has the table. */
#pragma once

#include "clients/kinectctl/invocation.h"

struct command;

struct call {
    const struct command *command;
    const struct invocation *invocation;
    const char *const *operands; /* NULL past the last */
};

/* `error` is the one in which the library leaves its own failures. */
typedef int command_function(const struct call *call, struct error *error);

struct command {
    const char *name; /* one or two words; joined by '_', they name the request */
    const char *summary;
    command_function *run;
    const char *operands[COMMAND_MAX_OPERANDS]; /* which are also the request's fields */
    unsigned options;                           /* TAKES bits */
    bool optional, numeric;                     /* of the operands */
    void (*print)(const cJSON *reply);
    const char *request; /* where it is not named as the command is */
};

command_function run_request, run_watch, run_view, run_snapshot, run_keygen, run_calibrate;
