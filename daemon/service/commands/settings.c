/* The commands that read the daemon's state and change its settings. */
#include "service/commands/commands.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "pipeline/setting_table.h"
#include "service/status.h"

int command_status(struct call *call)
{
    status_describe(call->service, call->reply);
    return 0;
}

int command_world(struct call *call)
{
    if (call->settings->tuning.stills)
        return FAIL(call->error, ENOTSUP, "nothing is remembered while 'stills' is on");
    cJSON *world = publisher_last_world(call->service->publisher);
    if (!world)
        return FAIL(call->error, EAGAIN, "no frame has been searched yet; the status says why");
    cJSON_Delete(call->reply);
    call->reply = world;
    cJSON_AddTrueToObject(world, "ok");
    return 0;
}

static int find_key(struct call *call, const struct setting **setting)
{
    const char *key;
    int status = json_get_string(call->request, "key", &key, call->error);
    return status < 0 ? status : setting_find(key, setting, call->error);
}

int command_get(struct call *call)
{
    const struct setting *only = NULL;
    int status = json_member(call->request, "key") ? find_key(call, &only) : 0;
    cJSON *list = cJSON_AddArrayToObject(call->reply, "settings");
    for (const struct setting *row = SETTING_TABLE; status == 0 && row->name; row++) {
        if (only && row != only)
            continue;
        char *value = setting_format(row, call->settings);
        for (char *end = value; (end = strchr(end, '\n'));)
            *end = ':';
        cJSON *entry = cJSON_CreateObject();
        json_add_text(entry, "key", row->name);
        json_add_text(entry, "value", value);
        cJSON_AddBoolToObject(entry, "live", row->live);
        json_add_text(entry, "help", row->help);
        cJSON_AddItemToArray(list, entry);
        free(value);
    }
    return status;
}

static int parse_value(struct call *call, const struct setting *setting)
{
    const cJSON *value = json_member(call->request, "value");
    if (!cJSON_IsString(value) && !cJSON_IsNumber(value) && !cJSON_IsBool(value))
        return FAIL(call->error, EINVAL, "\"value\" must be text, a number or a boolean");
    char *text =
        cJSON_IsString(value) ? memory_format("%s", value->valuestring) : cJSON_PrintUnformatted(value);
    int status = setting_parse(setting, text, call->settings, call->error);
    if (status < 0)
        error_prefix(call->error, "%s", setting->name);
    free(text);
    return status;
}

int command_set(struct call *call)
{
    const struct setting *setting;
    int status = find_key(call, &setting);
    if (status < 0)
        return status;
    if (!setting->live)
        return FAIL(call->error, EINVAL, "%s can only be set when the daemon starts", setting->name);
    status = parse_value(call, setting);
    bool chooses_labels = setting->offset == offsetof(struct settings, labels);
    bool chooses_models = chooses_labels || setting->offset == offsetof(struct settings, tuning.detectors);
    if (status == 0 && chooses_labels)
        status = models_check_labels(call->models, call->settings->labels, call->error);
    if (status == 0 && chooses_models)
        status = jobs_check_room(call->service->jobs, call->error);
    if (status < 0)
        return status;
    configuration_apply(call->service->configuration, call->settings);
    if (chooses_models)
        call_load_models(call, setting->name);
    return 0;
}

/* A label that is in force already may be waiting for its lesson. */
static int check_new_labels(struct call *call, const struct settings *fresh)
{
    struct model_set *present = NULL;
    int status = *fresh->labels ? models_survey(fresh, call->models, &present, call->error) : 0;
    char label[KINECTD_LABEL_BYTES];
    for (const char *list = fresh->labels; status == 0 && settings_next_label(&list, label);)
        if (!*call->settings->labels || !settings_want_label(call->settings, label))
            status = models_check_labels(present, label, call->error);
    model_set_release(present);
    return status;
}

static int check_reloaded(struct call *call, const struct settings *fresh)
{
    const struct setting *fixed = setting_needing_restart(call->settings, fresh);
    if (fixed)
        return FAIL(call->error, EINVAL, "%s has changed, which takes a restart", fixed->name);
    for (int i = 0; i < fresh->models.count; i++)
        if (!folder_exists(fresh->models.paths[i]))
            return FAIL(call->error, ENOENT, "the models folder %.600s is gone", fresh->models.paths[i]);
    int status = check_new_labels(call, fresh);
    return status < 0 ? status : jobs_check_room(call->service->jobs, call->error);
}

int command_reload(struct call *call)
{
    struct service *service = call->service;
    struct settings *fresh = NULL;
    int status = service->reader.read(service->reader.context, &fresh, call->error);
    if (status == 0 && (status = check_reloaded(call, fresh)) == 0 &&
        (status = gate_reload(service->sockets->gate, call->error)) == 0) {
        configuration_apply(service->configuration, fresh);
        call_load_models(call, "");
        log_line(LOG_INFO, "reloaded the settings");
    }
    free(fresh);
    return status;
}
