/* The commands that list, teach, forget and restore models. They change the state folder alone. */
#include "service/commands/commands.h"

#include <errno.h>
#include <resolv.h>
#include <string.h>

#include "base/memory.h"
#include "protocol/label.h"
#include "service/lessons/teacher.h"
#include "service/status.h"

enum { QUICK_JOB_MS = 500 };

static void report_progress(void *job, int done, int total)
{
    job_report(job, (double)done / total, "preparing the models: %d of %d", done, total);
}

static int load_models(struct job *job, void *configuration, struct error *error)
{
    job_report(job, 0, "loading the models");
    int status = configuration_load_models(configuration, report_progress, job, error);
    if (status < 0)
        return status;
    job_report(job, 1, "the models are loaded");
    struct settings *settings = configuration_settings(configuration);
    struct model_set *models = configuration_models(configuration);
    struct error lack;
    if (models_check_labels(models, settings->labels, &lack) < 0)
        job_warn(job, "the setting 'labels' is out of date: %s", lack.text);
    for (int i = 0; i < models->duplicate_count; i++)
        job_warn(job, "%s", models->duplicates[i].reason.text);
    for (int i = 0; i < models->damage_count; i++)
        job_warn(job, "%s", models->damaged[i].reason.text);
    model_set_release(models);
    free(settings);
    return 0;
}

void call_load_models(struct call *call, const char *name)
{
    struct service *service = call->service;
    int64_t id = jobs_start(service->jobs, &(struct job_order){call->command, name, load_models,
                                                               .context = service->configuration});
    jobs_wait(service->jobs, id, QUICK_JOB_MS, &(struct error){""}); /* its failure stands in the status */
    json_add_integer(call->reply, "job", id);
}

static int take_label(struct call *call, const char *key, char label[KINECTD_LABEL_BYTES])
{
    const char *text;
    int status = json_get_string(call->request, key, &text, call->error);
    return status < 0 ? status : label_from_text(text, label, call->error);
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

int command_thumbnail(struct call *call)
{
    char label[KINECTD_LABEL_BYTES];
    int status = take_label(call, "name", label);
    if (status < 0)
        return status;
    const struct model_entry *entry = model_set_find(call->models, label);
    if (!entry || entry->kind != MODEL_OBJECT)
        return FAIL(call->error, ENOENT, "'%s' is not a taught object", label);
    struct image_file png = {0};
    if ((status = thumbnailer_get(call->service->thumbnailer, entry, &png, call->error)) < 0)
        return status;
    size_t text_size = 4 * (png.size / 3 + 1) + 1;
    char *text = NEW(char, text_size);
    b64_ntop(png.bytes, png.size, text, text_size);
    cJSON_AddStringToObject(call->reply, "png", text);
    free(text);
    free(png.bytes);
    return 0;
}

/* A label whose model may be changed now. One in a --models folder would hide whatever was taught. */
static int take_own_label(struct call *call, char label[KINECTD_LABEL_BYTES])
{
    int status = take_label(call, "name", label);
    if (status < 0)
        return status;
    const struct model_entry *entry = model_set_find(call->models, label);
    if (entry && entry->origin == MODEL_GIVEN)
        return FAIL(call->error, EEXIST, "'%s' comes from %.500s, which the daemon leaves alone", label,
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
    int mode = LESSON_NEW;
    if (json_member(call->request, "mode") &&
        json_get_word(call->request, "mode", LESSON_MODE_WORDS, COUNT_OF(LESSON_MODE_WORDS), &mode,
                      call->error) < 0)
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
    struct lesson_order order = {.frames = service->lesson_frames,
                                 .player = service->pipeline->player,
                                 .configuration = service->configuration};
    int status = take_own_label(call, order.label);
    if (status < 0 || (status = take_mode(call, &order)) < 0 || (status = check_ready_to_learn(call)) < 0 ||
        (status = take_box(call, &order)) < 0)
        return status;
    cJSON *details = cJSON_CreateObject();
    json_add_text(details, "mode", LESSON_MODE_WORDS[order.mode]);
    cJSON_AddTrueToObject(details, "gathering");
    json_add_integer(details, "views", 0);
    json_add_number(details, "remaining_s", call->settings->learn_s, 1);
    cJSON_AddArrayToObject(details, "outline");
    struct job_order job = {
        call->command, order.label,          teacher_give_lesson, memory_copy(&order, 1, sizeof order),
        details,       .interruptible = true};
    json_add_integer(call->reply, "job", jobs_start(service->jobs, &job));
    return 0;
}

static int interrupt_lesson(struct call *call, enum job_interrupt interrupt)
{
    int64_t id = jobs_interrupt(call->service->jobs, "learn", interrupt);
    if (id == 0 && jobs_is_running(call->service->jobs, "learn"))
        return FAIL(call->error, EBUSY, "the lesson is already ending");
    if (id == 0)
        return FAIL(call->error, ENOENT, "no lesson is going on");
    if (interrupt == JOB_FINISH)
        json_add_integer(call->reply, "job", id);
    else
        jobs_wait(call->service->jobs, id, QUICK_JOB_MS, call->error); /* so that the next can begin */
    return 0;
}

int command_learn_done(struct call *call)
{
    return interrupt_lesson(call, JOB_FINISH);
}

int command_learn_cancel(struct call *call)
{
    return interrupt_lesson(call, JOB_CANCEL);
}

int command_forget(struct call *call)
{
    char label[KINECTD_LABEL_BYTES];
    bool purge = false;
    int status = take_own_label(call, label);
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

int command_versions(struct call *call)
{
    char label[KINECTD_LABEL_BYTES];
    struct stored_version *versions = NULL;
    if (take_label(call, "name", label) < 0)
        return -EINVAL;
    int count = model_store_list_versions(call->store, label, &versions, call->error);
    cJSON *list = cJSON_AddArrayToObject(call->reply, "versions");
    for (int i = 0; i < count; i++) {
        cJSON *entry = cJSON_CreateObject();
        json_add_integer(entry, "number", versions[i].number);
        json_add_integer(entry, "modified", versions[i].modified);
        cJSON_AddBoolToObject(entry, "in_use", versions[i].in_use);
        cJSON_AddItemToArray(list, entry);
    }
    free(versions);
    return min_int(count, 0);
}

int command_restore(struct call *call)
{
    char label[KINECTD_LABEL_BYTES];
    int number = 0, status = take_own_label(call, label);
    if (status == 0 && json_member(call->request, "number"))
        status = json_get_int(call->request, "number", 1, INT_MAX, &number, call->error);
    if (status < 0 || (status = model_store_restore(call->store, label, number, call->error)) < 0)
        return status;
    json_add_integer(call->reply, "number", status);
    call_load_models(call, label);
    return 0;
}

int command_rename(struct call *call)
{
    char label[KINECTD_LABEL_BYTES], new_label[KINECTD_LABEL_BYTES];
    int status = take_own_label(call, label);
    if (status < 0 || (status = take_label(call, "to", new_label)) < 0 ||
        (status = model_store_rename(call->store, label, new_label, call->error)) < 0)
        return status;
    call_load_models(call, new_label);
    return 0;
}
