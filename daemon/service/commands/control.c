#include "service/commands/control.h"

#include <errno.h>
#include <string.h>
#include <zmq.h>

#include "base/memory.h"
#include "protocol/control.h"
#include "service/commands/commands.h"

/* The sender's address, a REQ socket's request id and empty part, and the request. */
enum { MOST_FIELDS = 3, MOST_PARTS = 4 };

static const struct command {
    const char *name;
    command_handler *run;
    const char *fields[MOST_FIELDS];
} COMMANDS[] = {
    {"status", command_status, {0}},
    {"get", command_get, {"key"}},
    {"set", command_set, {"key", "value"}},
    {"reload", command_reload, {0}},
    {"models", command_models, {0}},
    {"learn", command_learn, {"name", "box", "mode"}},
    {"forget", command_forget, {"name", "purge"}},
    {"restore", command_restore, {"name"}},
    {"record_start", command_record_start, {"name"}},
    {"record_stop", command_record_stop, {0}},
    {"record_save", command_record_save, {"name"}},
    {"record_list", command_record_list, {0}},
    {"pause", command_pause, {0}},
    {"resume", command_resume, {0}},
    {"step", command_step, {0}},
    {"seek", command_seek, {"seconds"}},
    {"tilt", command_tilt, {"degrees"}},
    {"led", command_led, {"colour"}},
};

static bool takes_field(const struct command *command, const char *field)
{
    for (int i = 0; i < MOST_FIELDS && command->fields[i]; i++)
        if (strcmp(command->fields[i], field) == 0)
            return true;
    return strcmp(field, "command") == 0 || strcmp(field, "version") == 0;
}

static int dispatch(const char *name, struct call *call)
{
    const struct command *command = COMMANDS, *end = COMMANDS + COUNT_OF(COMMANDS);
    while (command < end && strcmp(command->name, name) != 0)
        command++;
    if (command == end)
        return FAIL(call->error, ENOSYS, "unknown command '%.80s'", name);
    for (const cJSON *field = call->request->child; field; field = field->next)
        if (!takes_field(command, field->string))
            return FAIL(call->error, EINVAL, "%s has no field '%.80s'", name, field->string);
    call->command = command->name;
    return command->run(call);
}

cJSON *control_obey(struct service *service, const void *bytes, size_t size)
{
    struct error error;
    cJSON *request;
    const char *name;
    int status = control_parse_request(bytes, size, &request, &name, &error);
    if (status < 0)
        return control_refusal(status, &error);
    struct call call = {.service = service,
                        .request = request,
                        .reply = control_begin_reply(),
                        .settings = configuration_settings(service->configuration),
                        .models = configuration_models(service->configuration),
                        .error = &error};
    call.store = models_create_taught_store(call.settings, call.models);
    status = dispatch(name, &call);
    model_store_destroy(call.store);
    model_set_release(call.models);
    free(call.settings);
    cJSON_Delete(request);
    if (status >= 0)
        return call.reply;
    cJSON_Delete(call.reply);
    return control_refusal(status, &error);
}

/* Returns how many parts the message has. Of those past MOST_PARTS,
 * each takes the place of the one before. */
static int receive_parts(void *socket, zmq_msg_t parts[MOST_PARTS])
{
    int count = 0;
    for (bool more = true; more; count++) {
        zmq_msg_t *part = &parts[min_int(count, MOST_PARTS - 1)];
        if (zmq_msg_recv(part, socket, ZMQ_DONTWAIT) < 0)
            return 0;
        more = zmq_msg_more(part);
    }
    return count;
}

/* The parts that lead a reply back: up to the first empty one or, without one, the address alone. */
static int envelope_length(zmq_msg_t parts[MOST_PARTS], int count)
{
    for (int i = 1; i < min_int(count, MOST_PARTS) - 1; i++)
        if (zmq_msg_size(&parts[i]) == 0)
            return i + 1;
    return 1;
}

void control_answer(struct service *service, void *socket)
{
    zmq_msg_t parts[MOST_PARTS];
    for (int i = 0; i < MOST_PARTS; i++)
        zmq_msg_init(&parts[i]);
    int count = receive_parts(socket, parts), envelope = envelope_length(parts, count);
    if (count > 0) {
        cJSON *reply =
            count == envelope + 1
                ? control_obey(service, zmq_msg_data(&parts[envelope]), zmq_msg_size(&parts[envelope]))
                : control_refusal(-EINVAL, &(struct error){"a request must be one part"});
        char *text = json_finish(reply);
        for (int i = 0; i < envelope; i++)
            zmq_msg_send(&parts[i], socket, ZMQ_SNDMORE | ZMQ_DONTWAIT);
        zmq_send(socket, text, strlen(text), ZMQ_DONTWAIT);
        free(text);
    }
    for (int i = 0; i < MOST_PARTS; i++)
        zmq_msg_close(&parts[i]);
}
