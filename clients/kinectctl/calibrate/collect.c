#include "clients/kinectctl/calibrate/collect.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/kinectctl/calibrate/sighting.h"
#include "clients/kinectctl/terminal.h"
#include "clients/library/seconds.h"

enum { LINE_BYTES = 1024, WAKE_MS = 10 };

/* An arm at rest reports poses within these of each other. */
#define REST_M (0.5 * MILLIMETRE_M)
#define REST_RAD (0.05 * DEGREE_RAD)

struct input {
    FILE *file;
    const char *name;
    int line;
    bool is_typed, has_pose, has_ended, follows_cr;
};

struct collector {
    const struct invocation *invocation;
    const char *labels[2];
    struct pose_format format;
    struct samples *samples;
    FILE *saved;
    struct kinectd_subscriber *subscriber;
    bool has_heard;

    bool is_measuring;
    bool is_streamed; /* poses come without waiting for answers, so repeats get none */
    struct sample sample;
    struct sighting sighting;
    double deadline_s;
};

/* `trouble` is NULL for a sample that was taken. */
static void answer(const struct collector *collector, const char *trouble)
{
    int number = collector->samples->count + (trouble != NULL);
    if (collector->invocation->options[OPTION_JSON]) {
        /* Each trouble is a text of ours that needs no escaping. */
        printf("{\"pose\":%d,\"taken\":%s,\"reason\":\"%s\"}\n", number, trouble ? "false" : "true",
               trouble ? trouble : "");
    } else {
        printf("pose %d: %s%s\n", number, trouble ? "not taken, as " : "taken", trouble ? trouble : "");
    }
    fflush(stdout);
}

static int keep(struct collector *collector, const struct sample *sample, struct error *error)
{
    struct samples *samples = collector->samples;
    if (samples->count == HAND_EYE_MOST_SAMPLES)
        return FAIL(error, E2BIG, "a calibration takes %d poses at most", HAND_EYE_MOST_SAMPLES);
    samples->items[samples->count++] = *sample;
    if (!collector->saved)
        return 0;
    pose_text_write_sample(collector->saved, sample);
    return fflush(collector->saved) == 0
               ? 0
               : FAIL(error, EIO, "cannot write %s: %m", collector->invocation->options[OPTION_SAVE]);
}

static int begin_measuring(struct collector *collector, struct rigid arm, struct error *error)
{
    const struct invocation *invocation = collector->invocation;
    collector->is_streamed |= collector->is_measuring;
    if (collector->is_measuring && rigids_are_near(arm, collector->sample.arm, REST_M, REST_RAD))
        return 0;
    collector->samples->overtaken += collector->is_measuring;
    collector->is_measuring = false;
    for (int i = 0; i < collector->samples->count; i++) {
        if (!rigids_are_near(arm, collector->samples->items[i].arm, REST_M, REST_RAD))
            continue;
        if (!collector->is_streamed)
            answer(collector, "the arm has been there already");
        return 0;
    }
    collector->is_measuring = true;
    collector->sample.arm = arm;
    collector->sighting = (struct sighting){.trouble = "no frames came"};
    collector->deadline_s = seconds_on(CLOCK_MONOTONIC) + 1e-3 * invocation->timeout_ms;
    if (collector->subscriber)
        return 0;
    /* The library would wait for a daemon to start. */
    if (!invocation->daemons->publish &&
        daemon_find(invocation->daemons, DAEMON_CONTROL, &(struct daemon_route){0}, error) == -ECONNREFUSED)
        return -ECONNREFUSED;
    struct kinectd_filter filter = {
        .detectors = 1U << KINECTD_OBJECTS, .labels = collector->labels, .newest_only = true};
    return kinectd_subscribe(invocation->daemons, &filter, &collector->subscriber);
}

/* Waits a moment for one message. */
static int measure(struct collector *collector, struct error *error)
{
    const struct kinectd_update *update;
    int result = kinectd_receive(collector->subscriber, WAKE_MS, &update);
    if (result == 0) {
        collector->has_heard = true;
        result = sighting_add(&collector->sighting, &update->message, &collector->sample, error);
    }
    bool is_taken = result > 0;
    if (is_taken)
        result = keep(collector, &collector->sample, error);
    if (result < 0 && result != -ETIMEDOUT && result != -EINTR)
        return result;
    if (!is_taken && seconds_on(CLOCK_MONOTONIC) < collector->deadline_s)
        return 0;
    if (!collector->has_heard)
        return FAIL(error, ETIMEDOUT,
                    "no detections of objects came within %g s; `kinectctl status` says why",
                    1e-3 * collector->invocation->timeout_ms);
    answer(collector, is_taken ? NULL : collector->sighting.trouble);
    collector->is_measuring = false;
    return 0;
}

/* Up to an LF or a CR. False if it is no line of text that fits. */
static bool read_text(struct input *input, char line[LINE_BYTES])
{
    int length = 0, character;
    while ((character = getc(input->file)) != EOF && character != '\n' && character != '\r') {
        if (length == LINE_BYTES - 1 || character == '\0')
            return false;
        line[length++] = (char)character;
    }
    line[length] = '\0';
    input->has_ended = character == EOF;
    input->line += !(input->follows_cr && length == 0 && character == '\n');
    input->follows_cr = character == '\r';
    return true;
}

/* Returns the next line's kind. A mistake in typing is told, and costs only that line. */
static int read_line(struct input *input, const struct pose_format *format, struct sample *sample,
                     struct error *error)
{
    char line[LINE_BYTES];
    if (!read_text(input, line))
        return FAIL(error, EINVAL, "%s, line %d: it is too long for a pose, or is not UTF-8 text",
                    input->name, input->line + 1);
    if (ferror(input->file))
        return was_interrupted() ? LINE_EMPTY : FAIL(error, EIO, "cannot read %s: %m", input->name);
    int kind = pose_text_parse(line, format, sample, error);
    if (kind == LINE_HEADING && (input->has_pose || input->is_typed))
        kind = FAIL(error, EINVAL, "it holds no numbers");
    input->has_pose |= kind >= LINE_ARM;
    if (kind >= 0)
        return kind;
    error_prefix(error, "%s, line %d", input->name, input->line);
    if (!input->is_typed)
        return kind;
    fprintf(stderr, "kinectctl: %s\n", error->text);
    return LINE_EMPTY;
}

static bool has_line(void)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0;
}

/* Each pose is where the arm is now. */
static int follow_arm(struct collector *collector, struct error *error)
{
    struct input input = {.file = stdin, .name = "standard input", .is_typed = isatty(STDIN_FILENO)};
    setvbuf(stdin, NULL, _IONBF, 0); /* or poll would not see the lines that wait */
    if (input.is_typed)
        fputs("Move the arm, and enter its pose once it is at rest. Ctrl-D ends, after 15 or so.\n", stderr);
    int result = 0;
    while (result >= 0 && !was_interrupted() && (!input.has_ended || collector->is_measuring)) {
        if (collector->is_measuring && (input.has_ended || !has_line())) {
            result = measure(collector, error);
            continue;
        }
        struct sample sample;
        result = read_line(&input, &collector->format, &sample, error);
        if (result == LINE_SAMPLE)
            result = keep(collector, &sample, error);
        else if (result == LINE_ARM)
            result = begin_measuring(collector, sample.arm, error);
    }
    return result < 0 ? result : 0;
}

/* False if the user wants no more. */
static bool await_arm(int line)
{
    fprintf(stderr, "Move the arm to the pose on line %d, and press Enter.\n", line);
    int character;
    while ((character = getchar()) != EOF && character != '\n')
        continue;
    return character != EOF;
}

/* The whole file is read first, so that a mistake in it shows before the arm has moved. */
static int visit_listed(struct collector *collector, struct input *input, struct error *error)
{
    struct {
        struct sample sample;
        int kind, line;
    } listed[HAND_EYE_MOST_SAMPLES + 1];
    int count = 0, result = 0;
    while (result >= 0 && !input->has_ended && count <= HAND_EYE_MOST_SAMPLES) {
        result = listed[count].kind = read_line(input, &collector->format, &listed[count].sample, error);
        listed[count].line = input->line;
        count += result >= LINE_ARM;
    }
    if (count > HAND_EYE_MOST_SAMPLES)
        return FAIL(error, E2BIG, "%s has over %d poses", input->name, HAND_EYE_MOST_SAMPLES);
    for (int i = 0; result >= 0 && i < count && !was_interrupted(); i++) {
        if (listed[i].kind == LINE_SAMPLE)
            result = keep(collector, &listed[i].sample, error);
        else if (!feof(stdin) && await_arm(listed[i].line))
            result = begin_measuring(collector, listed[i].sample.arm, error);
        while (result >= 0 && collector->is_measuring && !was_interrupted())
            result = measure(collector, error);
    }
    return result < 0 ? result : 0;
}

static int open_saved(struct collector *collector, FILE *input, struct error *error)
{
    const char *const *options = collector->invocation->options, *path = options[OPTION_SAVE];
    struct stat read, written;
    if (!path)
        return 0;
    if (fstat(fileno(input), &read) == 0 && stat(path, &written) == 0 && read.st_dev == written.st_dev &&
        read.st_ino == written.st_ino)
        return FAIL(error, MISUSE, "%s is where the poses come from; --save needs another file", path);
    collector->saved = fopen(path, options[OPTION_OVERWRITE] ? "we" : "wxe");
    if (!collector->saved)
        return errno == EEXIST ? FAIL(error, EEXIST, "%s exists; --overwrite replaces it", path)
                               : FAIL(error, EIO, "cannot create %s: %m", path);
    fputs("# The arm's x,y,z,qx,qy,qz,qw in metres | the same of the object's box in the camera, and its "
          "symmetry\n",
          collector->saved);
    return 0;
}

int collect_samples(const struct invocation *invocation, const char *label, struct samples *samples,
                    struct error *error)
{
    struct collector collector = {.invocation = invocation, .labels = {label}, .samples = samples};
    if (pose_format_parse(invocation->options[OPTION_POSE_FORMAT], &collector.format, error) < 0)
        return -MISUSE;
    const char *path = invocation->options[OPTION_POSES];
    FILE *file = path ? fopen(path, "re") : stdin;
    if (!file)
        return FAIL(error, EIO, "cannot open %s: %m", path);
    catch_interrupts();
    int result = open_saved(&collector, file, error);
    if (result == 0)
        result = path ? visit_listed(&collector, &(struct input){.file = file, .name = path}, error)
                      : follow_arm(&collector, error);
    kinectd_unsubscribe(collector.subscriber);
    if (collector.saved)
        fclose(collector.saved);
    if (path)
        fclose(file);
    return result;
}
