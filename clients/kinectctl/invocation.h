/* kinectctl's command line. Options may stand before or after the command. */
#pragma once

#include <errno.h>

#include "clients/library/daemon.h"
#include "protocol/options.h"

enum option_id {
    OPTION_INSTANCE,
    OPTION_RUNTIME_DIR,
    OPTION_PUBLISH,
    OPTION_FRAMES,
    OPTION_CONTROL,
    OPTION_SERVER_KEY,
    OPTION_KEY,
    OPTION_TIMEOUT,
    OPTION_VERSION,
    /* Those above suit every command. */
    OPTION_JSON,
    OPTION_COUNT,
    OPTION_LABELS,
    OPTION_DETECTORS,
    OPTION_MIN_SCORE,
    OPTION_NEWEST,
    OPTION_PORT,
    OPTION_LISTEN,
    OPTION_COMPACT,
    OPTION_DEPTH,
    OPTION_FILLED,
    OPTION_OVERWRITE,
    OPTION_BOX,
    OPTION_ADD,
    OPTION_REPLACE,
    OPTION_PURGE,
    OPTION_NO_WAIT,
    OPTION_POSES,
    OPTION_POSE_FORMAT,
    OPTION_SAVE,
    OPTION_NUMBER,
    OPTION_TOTAL,
};

#define TAKES(option) (1U << OPTION_##option)
#define TAKES_GENERAL (TAKES(JSON) - 1)

/* The errno for a mistake in the command line, which has an exit code of its own. */
enum { MISUSE = EDOM };

struct invocation {
    const char *options[OPTION_TOTAL]; /* NULL if not given; empty for a flag */
    struct scanned_words words;
    struct kinectd_address daemons[KINECTD_MAX_DAEMONS]; /* one for each --publish, and at least one */
    int daemon_count;
    int timeout_ms;
};

int invocation_parse(int argc, char **argv, struct invocation *invocation, struct error *error);

/* Refuses any option that is not among the TAKES bits. */
int invocation_check_options(const struct invocation *invocation, unsigned taken, const char *command,
                             struct error *error);

void invocation_print_options(unsigned taken);

/* Exactly `count` finite numbers, with commas between them. */
int invocation_read_numbers(const char *text, int count, double *numbers, struct error *error);

/* Leaves *value alone if the option was not given. */
int invocation_get_number(const struct invocation *invocation, enum option_id option, double *value,
                          struct error *error);
