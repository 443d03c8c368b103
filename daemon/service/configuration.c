#include "service/configuration.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "pipeline/setting_table.h"
#include "protocol/json.h"

struct configuration {
    struct pipeline *pipeline;
    struct frame_server *frames;
    struct recorder *recorder;
    pthread_mutex_t loading; /* held through a load, so that the last to end has seen every change */

    pthread_mutex_t lock; /* guards the rest */
    struct settings settings;
    struct model_set *models;
    struct source_status source; /* as the recorder last heard */
};

struct configuration *configuration_create(const struct settings *settings, struct pipeline *pipeline,
                                           struct frame_server *frames, struct recorder *recorder)
{
    struct configuration *configuration = NEW(struct configuration, 1);
    configuration->pipeline = pipeline;
    configuration->frames = frames;
    configuration->recorder = recorder;
    configuration->settings = *settings;
    model_set_load(&(struct model_request){0}, NULL, NULL, &configuration->models, &(struct error){""});
    pthread_mutex_init(&configuration->loading, NULL);
    pthread_mutex_init(&configuration->lock, NULL);
    return configuration;
}

void configuration_destroy(struct configuration *configuration)
{
    if (!configuration)
        return;
    model_set_release(configuration->models);
    pthread_mutex_destroy(&configuration->loading);
    pthread_mutex_destroy(&configuration->lock);
    free(configuration);
}

struct settings *configuration_settings(struct configuration *configuration)
{
    pthread_mutex_lock(&configuration->lock);
    struct settings *copy = memory_copy(&configuration->settings, 1, sizeof *copy);
    pthread_mutex_unlock(&configuration->lock);
    return copy;
}

struct model_set *configuration_models(struct configuration *configuration)
{
    pthread_mutex_lock(&configuration->lock);
    struct model_set *models = model_set_hold(configuration->models);
    pthread_mutex_unlock(&configuration->lock);
    return models;
}

/* Recordings are passed around, so they leave out the user's paths, addresses and keys. */
static char *settings_as_json(const struct settings *settings)
{
    cJSON *root = cJSON_CreateObject();
    for (const struct setting *row = SETTING_TABLE; row->name; row++) {
        char *value = setting_format(row, settings);
        if (!setting_names_place(row))
            json_add_text(root, row->name, value);
        free(value);
    }
    return json_finish(root);
}

static char *hashes_as_json(const struct model_set *models)
{
    cJSON *root = cJSON_CreateObject();
    for (int i = 0; i < models->entry_count; i++) {
        const struct model_entry *entry = &models->entries[i];
        char *hash = memory_format("%016" PRIx64, entry->hash);
        if (entry->active)
            json_add_text(root, entry->label, hash);
        free(hash);
    }
    return json_finish(root);
}

static void set_mount(struct recorder *recorder, const struct tuning *tuning)
{
    struct recording_mount mount = {0};
    if (tuning->mount.count > 0) {
        snprintf(mount.base_frame, sizeof mount.base_frame, "%s", tuning->base_frame);
        mount.camera_to_base = pose_to_message(settings_mount(tuning));
    }
    recorder_set_mount(recorder, &mount);
}

/* With the lock held. */
static void spread(struct configuration *configuration)
{
    struct source *source = configuration->pipeline->source;
    pipeline_configure(configuration->pipeline, &configuration->settings, configuration->models);
    frame_server_set_reach(configuration->frames, configuration->settings.tuning.inpaint_reach_px);
    set_mount(configuration->recorder, &configuration->settings.tuning);
    source->functions->describe(source, &configuration->source);
    char *settings = settings_as_json(&configuration->settings),
         *hashes = hashes_as_json(configuration->models);
    recorder_set_origin(configuration->recorder, configuration->source.sensor, settings, hashes);
    free(settings);
    free(hashes);
}

void configuration_apply(struct configuration *configuration, const struct settings *settings)
{
    pthread_mutex_lock(&configuration->lock);
    configuration->settings = *settings;
    spread(configuration);
    pthread_mutex_unlock(&configuration->lock);
}

void configuration_note_sensor(struct configuration *configuration)
{
    struct source *source = configuration->pipeline->source;
    struct source_status now = {0};
    source->functions->describe(source, &now);
    pthread_mutex_lock(&configuration->lock);
    if (strcmp(now.sensor, configuration->source.sensor) != 0)
        spread(configuration);
    pthread_mutex_unlock(&configuration->lock);
}

static bool lists(const struct model_damage *list, int count, const struct model_damage *damage)
{
    for (int i = 0; i < count; i++)
        if (strcmp(list[i].reason.text, damage->reason.text) == 0)
            return true;
    return false;
}

static void log_troubles(const struct model_set *models, const struct model_set *earlier,
                         const struct settings *settings)
{
    for (int i = 0; i < models->damage_count; i++)
        if (!lists(earlier->damaged, earlier->damage_count, &models->damaged[i]))
            log_line(LOG_WARNING, "skipping the model %s: %s", models->damaged[i].name,
                     models->damaged[i].reason.text);
    for (int i = 0; i < models->duplicate_count; i++)
        if (!lists(earlier->duplicates, earlier->duplicate_count, &models->duplicates[i]))
            log_line(LOG_WARNING, "%s", models->duplicates[i].reason.text);
    struct error error;
    if (settings_run_detectors(settings) && models_check(models, settings, &error) < 0)
        log_line(LOG_WARNING, "%s", error.text);
}

int configuration_load_models(struct configuration *configuration, model_progress *on_progress,
                              void *listener, struct error *error)
{
    pthread_mutex_lock(&configuration->loading);
    struct settings *settings = configuration_settings(configuration);
    struct model_set *earlier = configuration_models(configuration), *models;
    struct workers *workers = workers_create(thread_core_count());
    int status = models_load_with_progress(settings, earlier, workers, on_progress, listener, &models, error);
    workers_destroy(workers);
    if (status == 0) {
        log_troubles(models, earlier, settings);
        pthread_mutex_lock(&configuration->lock);
        model_set_release(configuration->models);
        configuration->models = models;
        spread(configuration);
        pthread_mutex_unlock(&configuration->lock);
    }
    model_set_release(earlier);
    free(settings);
    pthread_mutex_unlock(&configuration->loading);
    return status;
}
