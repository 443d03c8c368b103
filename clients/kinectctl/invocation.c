#include "clients/kinectctl/invocation.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The leading '-' keeps words in order. Digits are listed so that a negative number is a word,
 * not an error. */
#define SHORT_OPTIONS "-:h0::1::2::3::4::5::6::7::8::9::.::"

enum { FIRST_OPTION_CODE = 256, HELP_COLUMN = 24 };

static const struct {
    const char *name, *value_name, *help;
    double least, most;
    bool whole;
} options[OPTION_TOTAL] = {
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
    [OPTION_TIMEOUT] = {"timeout", "S", .help = "how long to wait for the daemon (default 5)", 0.001, 86400},
    [OPTION_HELP] = {"help", NULL, .help = "show this help, or a command's"},
    [OPTION_VERSION] = {"version", NULL, .help = "print the version"},
    [OPTION_JSON] = {"json", NULL, .help = "print JSON, for programs"},
    [OPTION_COUNT] = {"count", "N", .help = "stop after this many messages", 1, 1e15, true},
    [OPTION_LABELS] = {"labels", "LIST", .help = "show these labels alone"},
    [OPTION_DETECTORS] = {"detectors", "LIST", .help = "show any of objects, parts and furniture alone"},
    [OPTION_MIN_SCORE] = {"min-score", "S", .help = "hide detections below this score", 0, 1},
    [OPTION_NEWEST] = {"newest", NULL, .help = "skip to the newest message when the reader is slow"},
    [OPTION_PORT] = {"port", "N", .help = "serve on this port (default: any free one)", 0, UINT16_MAX, true},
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
    [OPTION_POSE_FORMAT] = {"pose-format", "WORDS",
                            .help = "m or mm, and xyzw, wxyz, rpy, rpy-rad, ypr or rotvec (default m,xyzw)"},
    [OPTION_SAVE] = {"save", "FILE", .help = "keep each sample in this file, which --poses reads"},
    [OPTION_NUMBER] = {"number", "N", .help = "this version, and not the one before the present", 1, 1e9,
                       true},
};

int invocation_read_numbers(const char *text, int count, double *numbers, struct error *error)
{
    const char *next = text;
    for (int i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(next, &end);
        bool read = end != next && isfinite(numbers[i]);
        end += strspn(end, " ");
        if (!read || *end != (i + 1 < count ? ',' : '\0'))
            return count == 1 ? FAIL(error, MISUSE, "'%.80s' is not a number", text)
                              : FAIL(error, MISUSE, "'%.80s' is not %d numbers with commas between them",
                                     text, count);
        next = end + 1;
    }
    return 0;
}

int invocation_get_number(const struct invocation *invocation, enum option_id option, double *value,
                          struct error *error)
{
    const char *text = invocation->options[option];
    double least = options[option].least, most = options[option].most;
    if (text && (invocation_read_numbers(text, 1, value, error) < 0 || *value < least || *value > most ||
                 (options[option].whole && *value != floor(*value))))
        return FAIL(error, MISUSE, "--%s takes a %snumber from %g to %g, not '%.80s'", options[option].name,
                    options[option].whole ? "whole " : "", least, most, text);
    return 0;
}

static int take_option(struct invocation *invocation, enum option_id option, int *key_count,
                       struct error *error)
{
    invocation->options[option] = options[option].value_name ? optarg : "";
    if (option != OPTION_PUBLISH && option != OPTION_SERVER_KEY)
        return 0;
    if ((option == OPTION_PUBLISH ? invocation->daemon_count : *key_count) == KINECTD_MAX_DAEMONS)
        return FAIL(error, MISUSE, "--%s may be given %d times at most", options[option].name,
                    KINECTD_MAX_DAEMONS);
    if (option == OPTION_PUBLISH)
        invocation->daemons[invocation->daemon_count++].publish = optarg;
    else
        invocation->daemons[(*key_count)++].server_key = optarg;
    return 0;
}

static int take_word(struct invocation *invocation, const char *word, struct error *error)
{
    if (invocation->word_count == INVOCATION_MAX_WORDS)
        return FAIL(error, MISUSE, "too many arguments; see --help");
    invocation->words[invocation->word_count++] = word;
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
    struct option table[OPTION_TOTAL + 1] = {0};
    for (int i = 0; i < OPTION_TOTAL; i++)
        table[i] = (struct option){options[i].name, options[i].value_name ? required_argument : no_argument,
                                   NULL, FIRST_OPTION_CODE + i};
    int result = 0, key_count = 0;
    for (int code; result == 0 && (code = getopt_long(argc, argv, SHORT_OPTIONS, table, NULL)) != -1;)
        if (code >= FIRST_OPTION_CODE || code == 'h')
            result = take_option(invocation, code == 'h' ? OPTION_HELP : code - FIRST_OPTION_CODE, &key_count,
                                 error);
        else if (code == ':')
            result = FAIL(error, MISUSE, "%s needs a value", argv[optind - 1]);
        else if (code == '?' && optopt > 0 && optopt < FIRST_OPTION_CODE)
            result = FAIL(error, MISUSE, "unknown option -%c; see --help", optopt);
        else if (code == '?')
            result = FAIL(error, MISUSE, "unknown option %.80s; see --help", argv[optind - 1]);
        else
            result = take_word(invocation, argv[optind - 1], error);
    while (result == 0 && optind < argc)
        result = take_word(invocation, argv[optind++], error);
    return result < 0 ? result : complete_addresses(invocation, error);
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
        if (taken >> i & 1) {
            int width =
                printf("  --%s %s", options[i].name, options[i].value_name ? options[i].value_name : "");
            printf("%*s%s\n", HELP_COLUMN - width, "", options[i].help);
        }
}
