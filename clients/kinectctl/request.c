/* Commands that are one request, and perhaps a job to wait for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/kinectctl/jobs.h"
#include "protocol/control.h"

enum { REQUEST_NAME_BYTES = 32 };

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

static int add_options(const struct invocation *invocation, cJSON *request, struct error *error)
{
    const char *const *options = invocation->options;
    static const char *const box_fields[] = {"x", "y", "width", "height"};
    if (options[OPTION_ADD] && options[OPTION_REPLACE])
        return FAIL(error, MISUSE, "give --add or --replace, not both");
    if (options[OPTION_ADD] || options[OPTION_REPLACE])
        cJSON_AddStringToObject(request, "mode", options[OPTION_ADD] ? "add" : "replace");
    if (options[OPTION_PURGE])
        cJSON_AddTrueToObject(request, "purge");
    double number = 0;
    if (invocation_get_number(invocation, OPTION_NUMBER, &number, error) < 0)
        return -MISUSE;
    if (number > 0)
        cJSON_AddNumberToObject(request, "number", number);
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
    snprintf(name, sizeof name, "%s", call->command->request ? call->command->request : call->command->name);
    if (strchr(name, ' '))
        *strchr(name, ' ') = '_';
    cJSON *request = control_begin_request(name);
    int result = add_operands(call, request, error);
    if (result == 0)
        result = add_options(call->invocation, request, error);
    char *text = json_finish(request);
    if (result == 0)
        result = text
                     ? daemon_ask(call->invocation->daemons, text, call->invocation->timeout_ms, reply, error)
                     : FAIL(error, ENOMEM, "out of memory");
    free(text);
    return result;
}

int run_request(const struct call *call, struct error *error)
{
    const char *const *options = call->invocation->options;
    cJSON *reply = NULL;
    if (strcmp(call->command->name, "learn") == 0 && !options[OPTION_NO_WAIT])
        job_defer_interrupts();
    int result = send_request(call, &reply, error);
    if (result == 0 && json_member(reply, "job") && !options[OPTION_NO_WAIT])
        result = job_follow(call, reply, error);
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
