/* The commands that list, teach, forget and restore models. They change the state folder alone. */
#include "service/commands/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "protocol/text.h"
#include "service/commands/teacher.h"
#include "service/status.h"

enum { QUICK_JOB_MS = 500 };

static int load_models(struct job *job, void *configuration, struct error *error)
{
    job_report(job, 0, "loading the models");
    int status = configuration_load_models(configuration, error);
    if (status == 0)
        job_report(job, 1, "the models are loaded");
    return status;
}

void call_load_models(struct call *call, const char *name)
{
    struct service *service = call->service;
    int64_t id = jobs_start(service->jobs, call->command, name, load_models, service->configuration);
    jobs_wait(service->jobs, id, QUICK_JOB_MS);
    json_add_integer(call->reply, "job", id);
}

int command_models(struct call *call)
{
    status_describe_models(call->models, call->reply);
    struct folder_listing forgotten;
    model_store_list_forgotten(call->store, &forgotten);
    cJSON *list = cJSON_AddArrayToObject(call->reply, "forgotten");
    for (int i = 0; i < forgotten.count; i++)
        json_add_text(list, NULL, forgotten.names[i]);
    folder_listing_clear(&forgotten);
    return 0;
}

/* A label whose model may be changed now. One in a --models folder would hide whatever was taught. */
static int take_label(struct call *call, const char **label)
{
    int status = json_get_string(call->request, "name", label, call->error);
    if (status < 0 || (status = text_check_name("model", *label, call->error)) < 0)
        return status;
    const struct model_entry *entry = model_set_find(call->models, *label);
    if (entry && entry->origin == MODEL_GIVEN)
        return FAIL(call->error, EEXIST, "'%s' comes from %.500s, which the daemon leaves alone", *label,
                    entry->path);
    return jobs_check_room(call->service->jobs, call->error);
}

static int take_box(struct call *call, struct lesson_order *order)
{
    order->has_box = json_member(call->request, "box");
    if (!order->has_box)
        return 0;
    struct camera camera = player_describe(call->service->pipeline->player).camera;
    struct kinectd_box2d *box = &order->box;
    const cJSON *fields;
    if (json_get_object(call->request, "box", &fields, call->error) < 0)
        return -EINVAL;
    if (json_get_int(fields, "x", 0, camera.width - 1, &box->x, call->error) < 0 ||
        json_get_int(fields, "y", 0, camera.height - 1, &box->y, call->error) < 0 ||
        json_get_int(fields, "width", 1, camera.width - box->x, &box->width, call->error) < 0 ||
        json_get_int(fields, "height", 1, camera.height - box->y, &box->height, call->error) < 0) {
        error_prefix(call->error, "the box must lie within the %dx%d image", camera.width, camera.height);
        return -EINVAL;
    }
    return 0;
}

static int take_mode(struct call *call, struct lesson_order *order)
{
    static const char *const words[] = {
        [LESSON_NEW] = "new", [LESSON_ADD] = "add", [LESSON_REPLACE] = "replace"};
    int mode = LESSON_NEW;
    if (json_member(call->request, "mode") &&
        json_get_word(call->request, "mode", words, COUNT_OF(words), &mode, call->error) < 0)
        return -EINVAL;
    order->mode = mode;
    return model_store_check(call->store, order->label, MODEL_OBJECT, order->mode, call->error);
}

static int check_ready_to_learn(struct call *call)
{
    const struct pipeline *pipeline = call->service->pipeline;
    struct source_status source = {0};
    pipeline->source->functions->describe(pipeline->source, &source);
    if (strcmp(source.state, "streaming") != 0)
        return FAIL(call->error, EAGAIN, "no frames are arriving: %.700s", source.reason);
    if (player_describe(pipeline->player).frames.count == 0)
        return FAIL(call->error, EAGAIN, "no frame has arrived yet");
    if (jobs_is_running(call->service->jobs, call->command))
        return FAIL(call->error, EBUSY, "another lesson is going on");
    return 0;
}

int command_learn(struct call *call)
{
    struct service *service = call->service;
    struct lesson_order order = {.frames = service->lesson_frames, .configuration = service->configuration};
    const char *label;
    int status = take_label(call, &label);
    if (status < 0)
        return status;
    snprintf(order.label, sizeof order.label, "%s", label);
    if ((status = take_mode(call, &order)) < 0 || (status = check_ready_to_learn(call)) < 0 ||
        (status = take_box(call, &order)) < 0)
        return status;
    int64_t id = jobs_start(service->jobs, call->command, label, teacher_give_lesson,
                            memory_copy(&order, 1, sizeof order));
    json_add_integer(call->reply, "job", id);
    return 0;
}

int command_forget(struct call *call)
{
    const char *label;
    bool purge = false;
    int status = take_label(call, &label);
    if (status == 0 && json_member(call->request, "purge"))
        status = json_get_bool(call->request, "purge", &purge, call->error);
    if (status < 0)
        return status;
    status = model_store_forget(call->store, label, purge, call->error);
    const struct model_entry *entry = model_set_find(call->models, label);
    if (status == -ENOENT && entry && entry->origin == MODEL_SHIPPED)
        return FAIL(call->error, EINVAL, "'%s' ships with kinectd; the setting 'labels' can leave it out",
                    label);
    if (status == 0)
        call_load_models(call, label);
    return status;
}

int command_restore(struct call *call)
{
    const char *label;
    int status = take_label(call, &label);
    if (status < 0)
        return status;
    if ((status = model_store_restore(call->store, label, 0, call->error)) < 0)
        return status;
    call_load_models(call, label);
    return 0;
}
