#include "clients/kinectctl/jobs.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "clients/kinectctl/terminal.h"

enum { POLL_NS = 50000000, BAR_COLUMNS = 24 };

static const cJSON *find_job(const cJSON *status, const cJSON *id)
{
    const cJSON *jobs = json_member(status, "jobs"), *job = jobs ? jobs->child : NULL;
    while (job && !cJSON_Compare(json_member(job, "id"), id, true))
        job = job->next;
    return job;
}

static bool is_gathering(const cJSON *job)
{
    return cJSON_IsTrue(json_member(job, "gathering"));
}

static void draw_progress(const cJSON *job)
{
    double progress = shown_number(job, "progress");
    fputs("\r" TERMINAL_NO_WRAP "[", stderr);
    for (int i = 0; i < BAR_COLUMNS; i++)
        fputc(i < progress * BAR_COLUMNS ? '#' : '-', stderr);
    if (is_gathering(job))
        fprintf(stderr, "] %2.0f s, Enter ends; views: %.0f; ", shown_number(job, "remaining_s"),
                shown_number(job, "views"));
    else
        fprintf(stderr, "] %3.0f%%  ", 100 * progress);
    fprintf(stderr, "%s" TERMINAL_WRAP TERMINAL_CLEAR_LINE, shown_text(job, "message"));
}

void job_defer_interrupts(void)
{
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigprocmask(SIG_BLOCK, &interrupts, NULL);
    catch_interrupts();
}

/* Waits a moment, in which signals come through. True if Enter was pressed at the terminal, which is left
 * alone unless `listens`. */
static bool await_enter(bool listens)
{
    listens = listens && tcgetpgrp(STDIN_FILENO) == getpgrp();
    struct pollfd keyboard = {.fd = listens ? STDIN_FILENO : -1, .events = POLLIN};
    sigset_t none;
    sigemptyset(&none);
    return ppoll(&keyboard, 1, &(struct timespec){.tv_nsec = POLL_NS}, &none) > 0 &&
           tcflush(STDIN_FILENO, TCIFLUSH) == 0;
}

static int ask(const struct call *call, const char *request, cJSON **reply, struct error *error)
{
    return daemon_ask(call->invocation->daemons, request, call->invocation->timeout_ms, reply, error);
}

/* A refusal means that the lesson is ending anyway. */
static void interrupt_lesson(const struct call *call, const char *request)
{
    cJSON *reply = NULL;
    ask(call, request, &reply, &(struct error){""});
    cJSON_Delete(reply);
}

static int conclude(const struct call *call, const cJSON *job, cJSON *status, cJSON *reply,
                    struct error *error)
{
    const char *message = shown_text(job, "message"), *warning = shown_text(job, "warning");
    if (!job)
        return FAIL(error, EIO, "the daemon no longer knows the job; it may have restarted");
    if (strcmp(shown_text(job, "state"), "done") != 0)
        return FAIL(error, EIO, "%s", message);
    if (message[0] && !call->invocation->options[OPTION_JSON] && !call->command->print)
        puts(message);
    if (warning[0]) {
        fprintf(stderr, "kinectctl: warning: %s\n", warning);
        json_add_text(reply, "warning", warning);
    }
    if (json_member(reply, "recording"))
        cJSON_ReplaceItemInObjectCaseSensitive(reply, "recording",
                                               cJSON_DetachItemFromObjectCaseSensitive(status, "recording"));
    return 0;
}

int job_follow(const struct call *call, cJSON *reply, struct error *error)
{
    cJSON *status = NULL;
    const cJSON *job = NULL;
    int result;
    while ((result = ask(call, DAEMON_STATUS_REQUEST, &status, error)) == 0) {
        job = find_job(status, json_member(reply, "job"));
        if (strcmp(shown_text(job, "state"), "running") != 0)
            break;
        if (isatty(STDERR_FILENO))
            draw_progress(job);
        if (await_enter(is_gathering(job)))
            interrupt_lesson(call, "{\"command\": \"learn_done\"}");
        if (was_interrupted() && is_gathering(job))
            interrupt_lesson(call, "{\"command\": \"learn_cancel\"}");
        cJSON_Delete(status);
    }
    if (isatty(STDERR_FILENO))
        fputs("\r" TERMINAL_CLEAR_LINE, stderr);
    if (result == 0)
        result = conclude(call, job, status, reply, error);
    cJSON_Delete(status);
    return result;
}
