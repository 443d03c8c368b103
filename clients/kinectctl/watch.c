#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clients/kinectctl/commands.h"
#include "clients/kinectctl/table.h"
#include "clients/kinectctl/terminal.h"
#include "clients/library/seconds.h"
#include "protocol/message_codec.h"

#define REDRAW_S 0.1
#define STALE_NOTICE "messages arrive stale; check that both machines' clocks agree"

enum { WAKE_MS = 100, LIST_MAX_ITEMS = 256, LIST_BYTES = LIST_MAX_ITEMS * KINECTD_LABEL_BYTES };

struct list {
    char text[LIST_BYTES];
    const char *items[LIST_MAX_ITEMS + 1]; /* ends with NULL */
};

struct watch {
    const struct invocation *invocation;
    struct kinectd_subscriber *subscriber;
    bool as_json, as_table, filtered, heard, stale;
    double messages_left, heard_s, drawn_s;
    struct table table;
    struct error notice; /* why there is nothing to show */
};

static int split_list(const char *text, struct list *list, struct error *error)
{
    int count = 0;
    bool fits = snprintf(list->text, sizeof list->text, "%s", text) < LIST_BYTES;
    for (char *rest = list->text, *item; fits && (item = strsep(&rest, ","));) {
        item += strspn(item, " ");
        for (size_t length = strlen(item); length > 0 && item[length - 1] == ' ';)
            item[--length] = '\0';
        fits = count < LIST_MAX_ITEMS;
        if (fits && item[0])
            list->items[count++] = item;
    }
    list->items[count] = NULL;
    return fits && count > 0
               ? 0
               : FAIL(error, MISUSE, "a list has 1 to %d names, with commas between them", LIST_MAX_ITEMS);
}

static int read_detectors(const char *text, unsigned *detectors, struct error *error)
{
    struct list list;
    if (split_list(text, &list, error) < 0)
        return -MISUSE;
    for (const char **item = list.items; *item; item++) {
        int detector = 0;
        while (detector < KINECTD_DETECTOR_COUNT && strcasecmp(*item, message_detectors[detector]) != 0)
            detector++;
        if (detector == KINECTD_DETECTOR_COUNT)
            return FAIL(error, MISUSE, "'%.80s' is not objects, furniture, unknown or world", *item);
        *detectors |= 1U << detector;
    }
    return 0;
}

static int subscribe(struct watch *watch, struct error *error)
{
    const struct invocation *invocation = watch->invocation;
    const char *const *options = invocation->options;
    struct list labels;
    struct kinectd_filter filter = {.labels = options[OPTION_LABELS] ? labels.items : NULL,
                                    .newest_only = options[OPTION_NEWEST],
                                    .with_status = true,
                                    .stale_after_s = 1e-3 * invocation->timeout_ms};
    if (invocation_get_number(invocation, OPTION_MIN_SCORE, &filter.min_score, error) < 0 ||
        (filter.labels && split_list(options[OPTION_LABELS], &labels, error) < 0) ||
        (options[OPTION_DETECTORS] &&
         read_detectors(options[OPTION_DETECTORS], &filter.detectors, error) < 0))
        return -MISUSE;
    watch->filtered = filter.labels || filter.min_score > 0;

    /* The library would wait for a daemon to start; a person wants to know at once that none runs. */
    struct daemon_route route;
    if (!invocation->daemons[0].publish &&
        daemon_find(invocation->daemons, DAEMON_CONTROL, &route, error) == -ECONNREFUSED)
        return -ECONNREFUSED;
    int result = kinectd_subscribe(invocation->daemons, &filter, &watch->subscriber);
    for (int i = 1; result == 0 && i < invocation->daemon_count; i++)
        result = kinectd_subscribe_also(watch->subscriber, &invocation->daemons[i]);
    return result;
}

static void set_notice(struct watch *watch, const struct error *notice)
{
    if (!watch->as_table && notice->text[0] && strcmp(notice->text, watch->notice.text) != 0)
        fprintf(stderr, "kinectctl: %s\n", notice->text);
    watch->notice = *notice;
}

static void take_status(struct watch *watch, const char *json)
{
    cJSON *status;
    struct error notice;
    if (json_parse(json, strlen(json), &status, &notice) < 0)
        return;
    const char *state = shown_text(status, "state"), *reason = shown_text(status, "reason");
    if (reason[0] || strcmp(state, "streaming") != 0)
        error_write(&notice, "%s%s%s", state, reason[0] ? ": " : "", reason);
    else
        notice.text[0] = '\0';
    set_notice(watch, &notice);
    cJSON_Delete(status);
}

static void take_detections(struct watch *watch, const struct kinectd_update *update)
{
    watch->messages_left--;
    watch->stale = update->stale;
    if (watch->as_table)
        return;
    if (update->restarted)
        fputs("kinectctl: the daemon has restarted\n", stderr);
    if (update->missed > 0 && !watch->invocation->options[OPTION_NEWEST])
        fprintf(stderr, "kinectctl: missed %" PRIu64 " messages\n", update->missed);
    if (!watch->as_json) {
        table_print_lines(&update->message);
        return;
    }
    char *filtered = watch->filtered ? message_encode(&update->message) : NULL;
    puts(filtered ? filtered : update->json);
    free(filtered);
}

/* A daemon that was there may come back, unless someone waits for a count. */
static int bear_silence(struct watch *watch, struct error *error)
{
    const struct invocation *invocation = watch->invocation;
    if (seconds_on(CLOCK_MONOTONIC) - watch->heard_s < 1e-3 * invocation->timeout_ms)
        return 0;
    error_write(
        error, "nothing from %s for %g s%s",
        invocation->daemon_count == 1 && invocation->daemons[0].publish ? invocation->daemons[0].publish
                                                                        : "the daemon",
        1e-3 * invocation->timeout_ms, watch->heard ? "" : "; check that it runs, and whether it needs keys");
    if (!watch->heard || invocation->options[OPTION_COUNT])
        return -ETIMEDOUT;
    set_notice(watch, error);
    return 0;
}

static int take_turn(struct watch *watch, struct error *error)
{
    const struct kinectd_update *update;
    int result = kinectd_receive(watch->subscriber, WAKE_MS, &update);
    double now_s = seconds_on(CLOCK_MONOTONIC);
    if (result == 0) {
        watch->heard = true;
        watch->heard_s = now_s;
        if (update->is_status)
            take_status(watch, update->json);
        else
            take_detections(watch, update);
    } else if (result == -ETIMEDOUT || result == -EINTR) {
        result = bear_silence(watch, error);
    }
    if (watch->as_table && watch->heard &&
        (now_s - watch->drawn_s >= REDRAW_S || watch->messages_left == 0)) {
        table_draw(&watch->table, watch->subscriber,
                   watch->stale && !watch->notice.text[0] ? STALE_NOTICE : watch->notice.text);
        watch->drawn_s = now_s;
    }
    return fflush(stdout) == 0 || was_interrupted() ? result
                                                    : FAIL(error, EIO, "cannot write the output: %m");
}

int run_watch(const struct call *call, struct error *error)
{
    struct watch watch = {.invocation = call->invocation,
                          .as_json = call->invocation->options[OPTION_JSON],
                          .messages_left = INFINITY};
    watch.as_table = !watch.as_json && isatty(STDOUT_FILENO);
    int result = invocation_get_number(call->invocation, OPTION_COUNT, &watch.messages_left, error);
    if (result == 0)
        result = subscribe(&watch, error);
    catch_interrupts();
    watch.heard_s = seconds_on(CLOCK_MONOTONIC);
    while (result == 0 && watch.messages_left > 0 && !was_interrupted())
        result = take_turn(&watch, error);
    kinectd_unsubscribe(watch.subscriber);
    return result;
}
