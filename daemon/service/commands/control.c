#include "service/commands/control.h"

#include <errno.h>
#include <string.h>
#include <zmq.h>

#include "base/memory.h"
#include "protocol/control.h"
#include "service/commands/commands.h"
#include "service/status.h"

/* The sender's address, a REQ socket's request id and empty part, and the request. */
enum { MOST_FIELDS = 4, MOST_PARTS = 4, MOST_WAITING = 64 };

/* Under the time for which clients wait by default, so that nothing is done after they have given up. */
#define LONGEST_WAIT_NS (4 * NS_PER_S)

enum readiness { AT_ONCE, AFTER_LOADING };

static const struct command {
    const char *name;
    command_handler *run;
    enum readiness readiness;
    const char *fields[MOST_FIELDS];
} COMMANDS[] = {
    {"status", command_status, AT_ONCE, {0}},
    {"world", command_world, AFTER_LOADING, {0}},
    {"get", command_get, AT_ONCE, {"key"}},
    {"set", command_set, AFTER_LOADING, {"key", "value"}},
    {"reload", command_reload, AFTER_LOADING, {0}},
    {"models", command_models, AFTER_LOADING, {0}},
    {"thumbnail", command_thumbnail, AFTER_LOADING, {"name"}},
    {"learn", command_learn, AFTER_LOADING, {"name", "box", "mode"}},
    {"learn_done", command_learn_done, AT_ONCE, {0}},
    {"learn_cancel", command_learn_cancel, AT_ONCE, {0}},
    {"forget", command_forget, AFTER_LOADING, {"name", "purge"}},
    {"versions", command_versions, AFTER_LOADING, {"name"}},
    {"restore", command_restore, AFTER_LOADING, {"name", "number"}},
    {"rename", command_rename, AFTER_LOADING, {"name", "to"}},
    {"record_start", command_record_start, AFTER_LOADING, {"name"}},
    {"record_stop", command_record_stop, AFTER_LOADING, {0}},
    {"record_save", command_record_save, AFTER_LOADING, {"name"}},
    {"record_list", command_record_list, AT_ONCE, {0}},
    {"pause", command_pause, AT_ONCE, {0}},
    {"resume", command_resume, AT_ONCE, {0}},
    {"step", command_step, AT_ONCE, {0}},
    {"seek", command_seek, AT_ONCE, {"seconds"}},
    {"hold", command_hold, AT_ONCE, {"seconds"}},
    {"pose", command_pose, AT_ONCE, {"pose", "stamp", "frame_id", "of"}},
    {"tilt", command_tilt, AT_ONCE, {"degrees"}},
    {"led", command_led, AT_ONCE, {"colour"}},
};

struct request {
    zmq_msg_t parts[MOST_PARTS];
    int part_count;
    int64_t deadline_ns;
    struct request *next; /* among those that wait, oldest first */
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
    if (command->readiness == AFTER_LOADING && call->service->loading.active) {
        status_explain_loading(call->service, call->error);
        return -EINPROGRESS;
    }
    call->command = command->name;
    return command->run(call);
}

/* NULL if the request is to be tried again. */
static cJSON *obey(struct service *service, const void *bytes, size_t size, bool may_wait)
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
    return may_wait && status == -EINPROGRESS ? NULL : control_refusal(status, &error);
}

cJSON *control_obey(struct service *service, const void *bytes, size_t size)
{
    return obey(service, bytes, size, false);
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

static void destroy_request(struct request *request)
{
    for (int i = 0; i < MOST_PARTS; i++)
        zmq_msg_close(&request->parts[i]);
    free(request);
}

/* NULL if there is none. */
static struct request *receive_request(void *socket)
{
    struct request *request = NEW(struct request, 1);
    for (int i = 0; i < MOST_PARTS; i++)
        zmq_msg_init(&request->parts[i]);
    request->part_count = receive_parts(socket, request->parts);
    request->deadline_ns = clock_steady_ns() + LONGEST_WAIT_NS;
    if (request->part_count > 0)
        return request;
    destroy_request(request);
    return NULL;
}

/* False if the request is to wait. One from a key that has been withdrawn gets no reply. */
static bool settle(struct service *service, struct request *request, bool may_wait)
{
    zmq_msg_t *parts = request->parts;
    int envelope = envelope_length(parts, request->part_count);
    if (!gate_check_sender(service->sockets->gate, &parts[min_int(request->part_count, MOST_PARTS) - 1]))
        return true;
    cJSON *reply =
        request->part_count == envelope + 1
            ? obey(service, zmq_msg_data(&parts[envelope]), zmq_msg_size(&parts[envelope]), may_wait)
            : control_refusal(-EINVAL, &(struct error){"a request must be one part"});
    if (!reply)
        return false;
    void *socket = service->sockets->of_role[SOCKET_CONTROL];
    char *text = json_finish(reply);
    for (int i = 0; i < envelope; i++)
        zmq_msg_send(&parts[i], socket, ZMQ_SNDMORE | ZMQ_DONTWAIT);
    zmq_send(socket, text, strlen(text), ZMQ_DONTWAIT);
    free(text);
    return true;
}

void control_answer(struct service *service)
{
    struct request **link = &service->waiting_requests;
    int waiting_count = 0;
    for (struct request *request; (request = *link);)
        if (settle(service, request, clock_steady_ns() < request->deadline_ns)) {
            *link = request->next;
            destroy_request(request);
        } else {
            link = &request->next;
            waiting_count++;
        }
    struct request *request = receive_request(service->sockets->of_role[SOCKET_CONTROL]);
    if (request && settle(service, request, waiting_count < MOST_WAITING))
        destroy_request(request);
    else
        *link = request;
}

void control_close(struct service *service)
{
    for (struct request *request; (request = service->waiting_requests); destroy_request(request))
        service->waiting_requests = request->next;
}
