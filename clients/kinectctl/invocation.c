#include "clients/kinectctl/invocation.h"

#include <math.h>

static const struct command_option options[OPTION_TOTAL] = {
    [OPTION_INSTANCE] = {"instance", "NAME", .help = "the daemon that was started with this --instance"},
    [OPTION_RUNTIME_DIR] = {"runtime-dir", "DIR",
                            .help = "the daemon that was started with this --runtime-dir"},
    [OPTION_PUBLISH] = {"publish", "ENDPOINT",
                        .help = "where detections come from; repeat it to merge daemons"},
    [OPTION_FRAMES] = {"frames", "ENDPOINT", .help = "where images come from"},
    [OPTION_CONTROL] = {"control", "ENDPOINT", .help = "where requests go; that daemon names the other two"},
    [OPTION_SERVER_KEY] = {"server-key", "KEY",
                           .help = "over TCP: the daemon's public key or its file, for each daemon"},
    [OPTION_KEY] = {"key", "FILE", .help = "over TCP: your own .key_secret"},
    [OPTION_TIMEOUT] = {"timeout", "S", .help = "how long to wait for the daemon (default 5)", .least = 0.001,
                        .most = 86400},
    [OPTION_VERSION] = {"version", NULL, .help = "print the version"},
    [OPTION_JSON] = {"json", NULL, .help = "print JSON, for programs"},
    [OPTION_COUNT] = {"count", "N", .help = "stop after this many messages", .least = 1, .most = 1e15},
    [OPTION_LABELS] = {"labels", "LIST", .help = "show these labels alone"},
    [OPTION_DETECTORS] = {"detectors", "LIST",
                          .help = "show any of objects, furniture, unknown and world alone"},
    [OPTION_MIN_SCORE] = {"min-score", "S", .help = "hide detections below this score", .least = 0,
                          .most = 1},
    [OPTION_NEWEST] = {"newest", NULL, .help = "skip to the newest message when the reader is slow"},
    [OPTION_PORT] = {"port", "N", .help = "serve on this port (default: any free one)", .least = 0,
                     .most = UINT16_MAX},
    [OPTION_LISTEN] = {"listen", "ADDRESS",
                       .help = "serve on this IPv4 address, unencrypted (default 127.0.0.1)"},
    [OPTION_COMPACT] = {"compact", NULL, .help = "have the daemon compress frames, for a slow link"},
    [OPTION_DEPTH] = {"depth", NULL, .help = "save measured depth, as a 16-bit PNG in millimetres"},
    [OPTION_FILLED] = {"filled", NULL, .help = "save inpainted depth, in the same form"},
    [OPTION_OVERWRITE] = {"overwrite", NULL, .help = "replace the file if it exists"},
    [OPTION_BOX] = {"box", "X,Y,W,H", .help = "take the object in this box of pixels, not the one ahead"},
    [OPTION_ADD] = {"add", NULL, .help = "add the views to the label's model"},
    [OPTION_REPLACE] = {"replace", NULL, .help = "set the label's earlier model aside"},
    [OPTION_PURGE] = {"purge", NULL, .help = "delete it for good"},
    [OPTION_NO_WAIT] = {"no-wait", NULL, .help = "return once the daemon has begun"},
    [OPTION_POSES] = {"poses", "FILE",
                      .help = "read the arm's poses from this file, not from standard input"},
    [OPTION_POSE_FORMAT] =
        {"pose-format", "WORDS",
         .help = "m or mm, and xyzw, wxyz, rpy-deg, rpy-rad, ypr-deg or rotvec (default m,xyzw)"},
    [OPTION_SAVE] = {"save", "FILE", .help = "keep each sample in this file, which --poses reads"},
    [OPTION_NUMBER] = {"number", "N", .help = "this version, and not the one before the present", .least = 1,
                       .most = 1e9},
};

/* The TAKES bits of those whose numbers are whole. */
static const unsigned WHOLE = TAKES(COUNT) | TAKES(PORT) | TAKES(NUMBER);

struct scanning {
    struct invocation *invocation;
    const struct command_option *table;
    int key_count;
};

int invocation_read_numbers(const char *text, int count, double *numbers, struct error *error)
{
    return option_numbers(text, count, numbers, error) < 0 ? -MISUSE : 0;
}

int invocation_get_number(const struct invocation *invocation, enum option_id option, double *value,
                          struct error *error)
{
    const char *text = invocation->options[option];
    double least = options[option].least, most = options[option].most;
    bool whole = WHOLE >> option & 1;
    if (text && (option_number(text, least, most, value, error) < 0 || (whole && *value != floor(*value))))
        return FAIL(error, MISUSE, "--%s takes a %snumber from %g to %g, not '%.80s'", options[option].name,
                    whole ? "whole " : "", least, most, text);
    return 0;
}

static int take_option(const struct command_option *row, const char *value, struct error *error)
{
    struct scanning *scanning = row->context;
    struct invocation *invocation = scanning->invocation;
    enum option_id option = row - scanning->table;
    invocation->options[option] = value ? value : "";
    if (option != OPTION_PUBLISH && option != OPTION_SERVER_KEY)
        return 0;
    if ((option == OPTION_PUBLISH ? invocation->daemon_count : scanning->key_count) == KINECTD_MAX_DAEMONS)
        return FAIL(error, MISUSE, "it may be given %d times at most", KINECTD_MAX_DAEMONS);
    if (option == OPTION_PUBLISH)
        invocation->daemons[invocation->daemon_count++].publish = value;
    else
        invocation->daemons[scanning->key_count++].server_key = value;
    return 0;
}

static int complete_addresses(struct invocation *invocation, struct error *error)
{
    const char **given = invocation->options;
    invocation->daemon_count += invocation->daemon_count == 0;
    for (int i = 0; i < invocation->daemon_count; i++) {
        struct kinectd_address *address = &invocation->daemons[i];
        address->instance = given[OPTION_INSTANCE];
        address->runtime_dir = given[OPTION_RUNTIME_DIR];
        address->frames = given[OPTION_FRAMES];
        address->control = given[OPTION_CONTROL];
        address->key_file = given[OPTION_KEY];
        address->server_key = address->server_key ? address->server_key : given[OPTION_SERVER_KEY];
    }
    double timeout_s = 1e-3 * DAEMON_TIMEOUT_MS;
    int result = invocation_get_number(invocation, OPTION_TIMEOUT, &timeout_s, error);
    invocation->timeout_ms = result == 0 ? (int)lround(1e3 * timeout_s) : 0;
    return result;
}

int invocation_parse(int argc, char **argv, struct invocation *invocation, struct error *error)
{
    *invocation = (struct invocation){0};
    struct command_option table[OPTION_TOTAL + 1] = {0};
    struct scanning scanning = {.invocation = invocation, .table = table};
    for (int i = 0; i < OPTION_TOTAL; i++) {
        table[i] = options[i];
        table[i].take = take_option;
        table[i].context = &scanning;
    }
    if (options_scan(table, argc, argv, &invocation->words, error) < 0)
        return -MISUSE;
    return complete_addresses(invocation, error);
}

int invocation_check_options(const struct invocation *invocation, unsigned taken, const char *command,
                             struct error *error)
{
    for (int i = 0; i < OPTION_TOTAL; i++)
        if (invocation->options[i] && !(taken >> i & 1))
            return FAIL(error, MISUSE, "%s takes no --%s", command, options[i].name);
    return 0;
}

void invocation_print_options(unsigned taken)
{
    for (int i = 0; i < OPTION_TOTAL; i++)
        if (taken >> i & 1)
            option_print(&options[i]);
}
