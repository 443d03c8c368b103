/* Commands that are one request, and perhaps a job to wait for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clients/kinectctl/commands.h"
#include "clients/kinectctl/terminal.h"
#include "protocol/control.h"

enum { JOB_POLL_US = 50000, REQUEST_NAME_BYTES = 32, BAR_COLUMNS = 24 };

static int add_operands(const struct call *call, cJSON *request, struct error *error)
{
    for (int i = 0; i < COMMAND_MAX_OPERANDS && call->operands[i]; i++) {
        double number;
        if (!call->command->numeric)
            cJSON_AddStringToObject(request, call->command->operands[i], call->operands[i]);
        else if (invocation_read_numbers(call->operands[i], 1, &number, error) < 0)
            return -MISUSE;
        else
            cJSON_AddNumberToObject(request, call->command->operands[i], number);
    }
    return 0;
}

static int add_options(const char *const *options, cJSON *request, struct error *error)
{
    static const char *const box_fields[] = {"x", "y", "width", "height"};
    if (options[OPTION_ADD] && options[OPTION_REPLACE])
        return FAIL(error, MISUSE, "give --add or --replace, not both");
    if (options[OPTION_ADD] || options[OPTION_REPLACE])
        cJSON_AddStringToObject(request, "mode", options[OPTION_ADD] ? "add" : "replace");
    if (options[OPTION_PURGE])
        cJSON_AddTrueToObject(request, "purge");
    if (!options[OPTION_BOX])
        return 0;
    double numbers[4];
    if (invocation_read_numbers(options[OPTION_BOX], 4, numbers, error) < 0)
        return -MISUSE;
    cJSON *box = cJSON_AddObjectToObject(request, "box");
    for (int i = 0; i < 4; i++)
        cJSON_AddNumberToObject(box, box_fields[i], numbers[i]);
    return 0;
}

static int send_request(const struct call *call, cJSON **reply, struct error *error)
{
    char name[REQUEST_NAME_BYTES];
    snprintf(name, sizeof name, "%s", call->command->name);
    if (strchr(name, ' '))
        *strchr(name, ' ') = '_';
    cJSON *request = control_begin_request(name);
    int result = add_operands(call, request, error);
    if (result == 0)
        result = add_options(call->invocation->options, request, error);
    char *text = json_finish(request);
    if (result == 0)
        result = text
                     ? daemon_ask(call->invocation->daemons, text, call->invocation->timeout_ms, reply, error)
                     : FAIL(error, ENOMEM, "out of memory");
    free(text);
    return result;
}

static const cJSON *find_job(const cJSON *status, const cJSON *id)
{
    const cJSON *job;
    cJSON_ArrayForEach(
        job, json_member(status, "jobs")) if (cJSON_Compare(json_member(job, "id"), id, true)) return job;
    return NULL;
}

static void draw_progress(const cJSON *job)
{
    double progress = shown_number(job, "progress");
    fputs("\r[", stderr);
    for (int i = 0; i < BAR_COLUMNS; i++)
        fputc(i < progress * BAR_COLUMNS ? '#' : '-', stderr);
    fprintf(stderr, "] %3.0f%%  " TERMINAL_NO_WRAP "%s" TERMINAL_WRAP TERMINAL_CLEAR_LINE, 100 * progress,
            shown_text(job, "message"));
}

/* -EINPROGRESS while it runs. */
static int check_job(const struct call *call, const cJSON *job, struct error *error)
{
    const char *state = shown_text(job, "state"), *message = shown_text(job, "message");
    bool running = strcmp(state, "running") == 0;
    if (isatty(STDERR_FILENO) && running)
        draw_progress(job);
    else if (isatty(STDERR_FILENO))
        fputs("\r" TERMINAL_CLEAR_LINE, stderr);
    if (running)
        return -EINPROGRESS;
    if (!job)
        return FAIL(error, EIO, "the daemon no longer knows the job; it may have restarted");
    if (strcmp(state, "done") != 0)
        return FAIL(error, EIO, "%s", message);
    if (message[0] && !call->invocation->options[OPTION_JSON] && !call->command->print)
        puts(message);
    return 0;
}

static int wait_for_job(const struct call *call, const cJSON *id, struct error *error)
{
    int result = -EINPROGRESS;
    while (result == -EINPROGRESS) {
        usleep(JOB_POLL_US);
        cJSON *status;
        result = daemon_ask(call->invocation->daemons, DAEMON_STATUS_REQUEST, call->invocation->timeout_ms,
                            &status, error);
        if (result == 0)
            result = check_job(call, find_job(status, id), error);
        cJSON_Delete(status);
    }
    return result;
}

int run_request(const struct call *call, struct error *error)
{
    const char *const *options = call->invocation->options;
    cJSON *reply = NULL;
    int result = send_request(call, &reply, error);
    if (result == 0 && json_member(reply, "job") && !options[OPTION_NO_WAIT])
        result = wait_for_job(call, json_member(reply, "job"), error);
    if (options[OPTION_JSON] && reply) {
        bool job_failed = result < 0 && json_member(reply, "job");
        char *text = json_finish(job_failed ? control_refusal(result, error) : cJSON_Duplicate(reply, true));
        puts(text ? text : "");
        free(text);
    } else if (result == 0 && call->command->print) {
        call->command->print(reply);
    }
    cJSON_Delete(reply);
    return result;
}
