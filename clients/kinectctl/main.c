/* kinectctl: watches and controls a running daemon, through the protocol alone. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/kinectctl/commands.h"
#include "clients/kinectctl/replies.h"

enum { EXIT_MISUSE = 2, EXIT_NO_DAEMON = 3, EXIT_NO_ACCESS = 4 };
enum { SUMMARY_COLUMN = 28, USAGE_BYTES = 64 };

#define WAITS (TAKES(JSON) | TAKES(NO_WAIT))

// clang-format off
static const struct command commands[] = {
    {"watch", "show detections as they come", run_watch,
     .options = TAKES(JSON) | TAKES(COUNT) | TAKES(LABELS) | TAKES(DETECTORS) | TAKES(MIN_SCORE) |
                TAKES(NEWEST)},
    {"status", "show the device's state, rates, latency and models", run_request,
     .options = TAKES(JSON), .print = print_status},
    {"world", "list everything that the daemon remembers, and where", run_request,
     .options = TAKES(JSON), .print = print_world},
    {"view", "serve the live viewer to a browser", run_view,
     .options = TAKES(PORT) | TAKES(LISTEN) | TAKES(COMPACT)},
    {"snapshot", "save the next frame as a .png or .jpg", run_snapshot, {"file"},
     .options = TAKES(DEPTH) | TAKES(FILLED) | TAKES(OVERWRITE)},

    {"get", "show one setting, or all", run_request, {"key"},
     .options = TAKES(JSON), .optional = true, .print = print_settings},
    {"set", "change a live setting until the daemon stops or reloads", run_request, {"key", "value"},
     .options = WAITS},
    {"reload", "read the settings file and the models again", run_request, .options = WAITS},

    {"models", "list the models", run_request, .options = TAKES(JSON), .print = print_models},
    {"learn", "teach the object in front of the camera", run_request, {"name"},
     .options = WAITS | TAKES(BOX) | TAKES(ADD) | TAKES(REPLACE)},
    {"lesson done", "end a lesson now, and keep its views", run_request,
     .options = WAITS, .request = "learn_done"},
    {"lesson cancel", "end a lesson, and store nothing", run_request,
     .options = TAKES(JSON), .request = "learn_cancel"},
    {"rename", "give a taught model another name", run_request, {"name", "to"}, .options = WAITS},
    {"forget", "set a taught model aside", run_request, {"name"}, .options = WAITS | TAKES(PURGE)},
    {"versions", "list the versions of a taught model", run_request, {"name"},
     .options = TAKES(JSON), .print = print_versions},
    {"restore", "bring back a forgotten or replaced model; again, the one before", run_request, {"name"},
     .options = WAITS | TAKES(NUMBER), .print = print_restored},

    {"record start", "record to the daemon's state folder", run_request, {"name"},
     .options = TAKES(JSON), .print = print_file},
    {"record stop", "end the recording", run_request, .options = WAITS, .print = print_recording},
    {"record save", "keep the last seconds from the ring buffer", run_request, {"name"},
     .options = WAITS, .print = print_file},
    {"record list", "list the recordings", run_request, .options = TAKES(JSON), .print = print_recordings},

    {"pause", "hold a replay", run_request, .options = TAKES(JSON)},
    {"resume", "continue a replay", run_request, .options = TAKES(JSON)},
    {"step", "pause, and give one more frame", run_request, .options = TAKES(JSON)},
    {"seek", "move a replay to this time from its start", run_request, {"seconds"},
     .options = TAKES(JSON), .numeric = true},

    {"tilt", "move the Kinect's motor", run_request, {"degrees"}, .options = TAKES(JSON), .numeric = true},
    {"led", "set the Kinect's light: off, green, red, yellow, blink-green", run_request, {"colour"},
     .options = TAKES(JSON)},
    {"calibrate", "find mount from an arm's poses; CAMERA is fixed or wrist", run_calibrate,
     {"camera", "label"},
     .options = TAKES(JSON) | TAKES(POSES) | TAKES(POSE_FORMAT) | TAKES(SAVE) | TAKES(OVERWRITE)},
    {"keygen", "write NAME.key and NAME.key_secret, for use over TCP", run_keygen, {"name"},
     .optional = true},
    {0},
};
// clang-format on

static int count_operands(const struct command *command)
{
    int count = 0;
    while (count < COMMAND_MAX_OPERANDS && command->operands[count])
        count++;
    return count;
}

static const char *usage_of(const struct command *command, char usage[USAGE_BYTES])
{
    int length = snprintf(usage, USAGE_BYTES, "%s", command->name);
    for (int i = 0; i < count_operands(command); i++)
        length += snprintf(usage + length, (size_t)(USAGE_BYTES - length),
                           command->optional ? " [%s]" : " %s", command->operands[i]);
    for (char *letter = usage + strlen(command->name); *letter; letter++)
        *letter = (char)toupper(*letter);
    return usage;
}

static void print_general_options(void)
{
    invocation_print_options(TAKES_GENERAL);
    option_print(&(struct command_option){"help", .help = "show this help, or a command's"});
}

static void print_help(const struct command *chosen)
{
    char usage[USAGE_BYTES];
    if (chosen) {
        printf("Usage: kinectctl %s [OPTIONS]\n\n%c%s.\n\nOptions:\n", usage_of(chosen, usage),
               toupper(chosen->summary[0]), chosen->summary + 1);
        invocation_print_options(chosen->options);
        print_general_options();
        return;
    }
    puts(
        "Usage: kinectctl [OPTIONS] COMMAND\n\nWatches and controls a running kinectd: your own, or else the "
        "service.\n\nCommands:");
    for (const struct command *command = commands; command->name; command++)
        printf("  %-*s%s\n", SUMMARY_COLUMN - 2, usage_of(command, usage), command->summary);
    puts("\nOptions:");
    print_general_options();
    puts(
        "\nExit codes: 0 done, 1 refused or failed, 2 wrong command line, 3 no daemon answers, 4 no access.");
}

/* How many of the words name this command; 0 if they name another. */
static int match(const struct command *command, const struct invocation *invocation)
{
    size_t length = strcspn(command->name, " ");
    const char *first = invocation->words.list[0], *second = invocation->words.list[1];
    if (!first || strlen(first) != length || strncmp(first, command->name, length) != 0)
        return 0;
    if (!command->name[length])
        return 1;
    return second && strcmp(second, command->name + length + 1) == 0 ? 2 : 0;
}

static int refuse_unknown(const char *word, struct error *error)
{
    if (!word)
        return FAIL(error, MISUSE, "no command; see --help");
    if (strcmp(word, "record") == 0)
        return FAIL(error, MISUSE, "usage: kinectctl record start NAME | stop | save NAME | list");
    if (strcmp(word, "lesson") == 0)
        return FAIL(error, MISUSE, "usage: kinectctl lesson done | cancel");
    return FAIL(error, MISUSE, "unknown command '%.80s'; see --help", word);
}

static int dispatch(const struct invocation *invocation, struct error *error)
{
    const struct command *command = commands;
    while (command->name && !match(command, invocation))
        command++;
    if (invocation->options[OPTION_VERSION]) {
        puts("kinectctl " KINECTD_VERSION);
        return 0;
    }
    if (invocation->words.wants_help) {
        print_help(command->name ? command : NULL);
        return 0;
    }
    if (!command->name)
        return refuse_unknown(invocation->words.list[0], error);

    char usage[USAGE_BYTES];
    int name_words = match(command, invocation), given = invocation->words.count - name_words;
    if (given > count_operands(command) || (given < count_operands(command) && !command->optional))
        return FAIL(error, MISUSE, "usage: kinectctl %s", usage_of(command, usage));
    if (invocation->daemon_count > 1 && command->run != run_watch)
        return FAIL(error, MISUSE, "only watch takes more than one --publish");
    int result = invocation_check_options(invocation, command->options | TAKES_GENERAL, command->name, error);
    return result < 0 ? result
                      : command->run(&(struct call){command, invocation, invocation->words.list + name_words},
                                     error);
}

static int exit_code_of(int result)
{
    switch (-result) {
    case MISUSE:
        return EXIT_MISUSE;
    case ECONNREFUSED:
    case ETIMEDOUT:
        return EXIT_NO_DAEMON;
    case EACCES:
        return EXIT_NO_ACCESS;
    default:
        return EXIT_FAILURE;
    }
}

int main(int argc, char **argv)
{
    struct error *error = daemon_last_error();
    struct invocation invocation;
    int result = invocation_parse(argc, argv, &invocation, error);
    if (result == 0)
        result = dispatch(&invocation, error);
    if (result == 0 && (fflush(stdout) != 0 || ferror(stdout)))
        result = FAIL(error, EIO, "cannot write the output: %m");
    if (result == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "kinectctl: %s\n", kinectd_error());
    return exit_code_of(result);
}
