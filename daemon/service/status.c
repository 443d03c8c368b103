#include "service/status.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "protocol/message_codec.h"
#include "protocol/places.h"
#include "service/sockets/admission.h"
#include "sources/source_type.h"

enum { COARSE_DECIMALS = 1, FINE_DECIMALS = 3, SETTING_DECIMALS = 6 };

static double resident_mb(void)
{
    const double bytes_per_mb = 1e6;
    return (double)memory_measure().resident_bytes / bytes_per_mb;
}

static void describe_daemon(const struct service *service, const struct settings *settings, cJSON *root)
{
    json_add_text(root, "release", KINECTD_VERSION);
    json_add_number(root, "uptime_s", (double)(clock_steady_ns() - service->start_ns) / NS_PER_S,
                    COARSE_DECIMALS);
    json_add_number(root, "memory_mb", resident_mb(), COARSE_DECIMALS);
    json_add_text(root, "kernels", cpu_level_name(settings->kernels));
    json_add_integer(root, "threads", settings->threads);
    json_add_integer(root, "refused_connections", (int64_t)admission_refused_count());
    cJSON *endpoints = cJSON_AddObjectToObject(root, "endpoints");
    json_add_text(endpoints, "publish", service->sockets->endpoints[SOCKET_PUBLISH]);
    json_add_text(endpoints, "frames", service->sockets->endpoints[SOCKET_FRAMES]);
    json_add_text(endpoints, "control", service->sockets->endpoints[SOCKET_CONTROL]);
    if (source_type_of(settings->source) == SOURCE_TYPE_FEED) {
        char *feed = places_socket_endpoint(settings->runtime_dir, FEED_SOCKET_NAME);
        json_add_text(endpoints, "feed", feed);
        free(feed);
    }
    cJSON_AddBoolToObject(endpoints, "secure_publish",
                          settings->secure_publish && gate_guards(settings->publish));
}

static void describe_sensor(const struct provenance *provenance, const struct source_status *source,
                            const struct player_status *player, const struct tuning *tuning, cJSON *root)
{
    json_add_text(root, "run", provenance->run);
    json_add_text(root, "sensor", source->sensor);
    json_add_text(root, "source", message_sources[report_source(source->kind)]);
    json_add_text(root, "frame_id", provenance->frame_id);
    if (player->camera.width > 0) {
        struct kinectd_camera camera = report_camera(&player->camera);
        message_add_camera(root, &camera);
    }
    if (tuning->mount.count > 0) {
        cJSON *base = cJSON_AddObjectToObject(root, "base");
        struct kinectd_pose mount = pose_to_message(settings_mount(tuning));
        json_add_text(base, "frame_id", tuning->base_frame);
        message_add_pose(base, "camera", &mount);
    }
}

void status_explain_loading(const struct service *service, struct error *reason)
{
    int total = service->loading.total;
    error_write(reason, total ? "preparing the models: %d of %d" : "preparing the models",
                (int)service->loading.done, total);
}

static void describe_loading(const struct service *service, cJSON *root)
{
    struct error reason;
    status_explain_loading(service, &reason);
    json_add_text(root, "state", "loading");
    json_add_text(root, "reason", reason.text);
    json_add_number(root, "progress", (double)service->loading.done / max_int(service->loading.total, 1),
                    FINE_DECIMALS);
}

static void describe_state(const struct source_status *source, const struct player_status *player,
                           const struct settings *settings, const struct model_set *models, cJSON *root)
{
    const char *state = player->ended    ? "ended"
                        : player->paused ? "paused"
                        : player->held   ? "waiting"
                                         : source->state;
    const char *reason = player->held ? "the replay begins when someone subscribes" : source->reason;
    struct error lack;
    if (!*reason && settings_run_detectors(settings) && models_check(models, settings, &lack) < 0)
        reason = lack.text;
    json_add_text(root, "state", state);
    json_add_text(root, "reason", reason);
}

static void describe_capture(const struct source_status *source, const struct player_status *player,
                             cJSON *root)
{
    cJSON *capture = cJSON_AddObjectToObject(root, "capture");
    json_add_number(capture, "hz", player->frames.hz, COARSE_DECIMALS);
    if (source->kind == SOURCE_LIVE) {
        json_add_number(capture, "depth_hz", source->depth_hz, COARSE_DECIMALS);
        json_add_number(capture, "colour_hz", source->colour_hz, COARSE_DECIMALS);
    }
    json_add_integer(capture, "frames", (int64_t)player->frames.count);
    json_add_integer(capture, "lost", (int64_t)source->lost_frames);
    json_add_integer(capture, "damaged", (int64_t)source->damaged_frames);
    json_add_integer(capture, "reconnects", (int64_t)source->reconnects);
}

static void describe_replay(const struct source_status *source, const struct player_status *player,
                            const struct settings *settings, cJSON *root)
{
    cJSON *replay = cJSON_AddObjectToObject(root, "replay");
    cJSON_AddBoolToObject(replay, "paused", player->paused);
    cJSON_AddBoolToObject(replay, "ended", player->ended);
    json_add_number(replay, "position_s", player->position_s, FINE_DECIMALS);
    json_add_number(replay, "duration_s", source->duration_s, FINE_DECIMALS);
    json_add_number(replay, "rate", settings->rate, SETTING_DECIMALS);
    cJSON_AddBoolToObject(replay, "loop", settings->loop);
}

static void describe_detectors(const struct pipeline *pipeline, cJSON *root)
{
    cJSON *detectors = cJSON_AddObjectToObject(root, "detectors");
    for (enum kinectd_detector detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        struct detector_status status = pipeline_describe_detector(pipeline, detector);
        if (!status.active)
            continue;
        cJSON *entry = cJSON_AddObjectToObject(detectors, message_detectors[detector]);
        json_add_number(entry, "hz", status.messages.hz, COARSE_DECIMALS);
        json_add_integer(entry, "messages", (int64_t)status.messages.count);
        json_add_integer(entry, "skipped", (int64_t)status.skipped);
        cJSON *latency = cJSON_AddObjectToObject(entry, "latency_ms");
        json_add_number(latency, "p50", status.messages.p50_ms, FINE_DECIMALS);
        json_add_number(latency, "p99", status.messages.p99_ms, FINE_DECIMALS);
    }
}

static void describe_unused(const struct model_damage *files, int count, cJSON *list)
{
    for (int i = 0; i < count; i++) {
        cJSON *entry = cJSON_CreateObject();
        json_add_text(entry, "name", files[i].name);
        json_add_text(entry, "reason", files[i].reason.text);
        cJSON_AddItemToArray(list, entry);
    }
}

void status_describe_models(const struct model_set *models, cJSON *root)
{
    static const char *const origins[] = {
        [MODEL_SHIPPED] = "shipped", [MODEL_TAUGHT] = "taught", [MODEL_GIVEN] = "given"};
    cJSON *loaded = cJSON_AddArrayToObject(root, "models");
    for (int i = 0; i < models->entry_count; i++) {
        const struct model_entry *model = &models->entries[i];
        char revision[2 * sizeof model->hash + 1];
        snprintf(revision, sizeof revision, "%016" PRIx64, model->hash);
        cJSON *entry = cJSON_CreateObject();
        json_add_text(entry, "label", model->label);
        json_add_text(entry, "kind", model->kind == MODEL_OBJECT ? "object" : "furniture");
        json_add_text(entry, "origin", origins[model->origin]);
        cJSON_AddBoolToObject(entry, "active", model->active);
        json_add_text(entry, "revision", revision);
        cJSON_AddItemToArray(loaded, entry);
    }
    describe_unused(models->damaged, models->damage_count, cJSON_AddArrayToObject(root, "damaged"));
    describe_unused(models->duplicates, models->duplicate_count, cJSON_AddArrayToObject(root, "duplicates"));
}

void status_describe(struct service *service, cJSON *root)
{
    const struct pipeline *pipeline = service->pipeline;
    struct settings *settings = configuration_settings(service->configuration);
    struct model_set *models = configuration_models(service->configuration);
    struct player_status player = player_describe(pipeline->player);
    struct source_status source = {0};
    pipeline->source->functions->describe(pipeline->source, &source);

    describe_sensor(&pipeline->provenance, &source, &player, &settings->tuning, root);
    describe_daemon(service, settings, root);
    if (service->loading.active)
        describe_loading(service, root);
    else
        describe_state(&source, &player, settings, models, root);
    describe_capture(&source, &player, root);
    if (!pipeline->source->paces_itself)
        describe_replay(&source, &player, settings, root);
    describe_detectors(pipeline, root);
    json_add_number(root, "min_score", settings->tuning.min_score, SETTING_DECIMALS);
    status_describe_models(models, root);
    cJSON_AddItemToObject(root, "recording", recorder_describe(service->recorder));
    cJSON_AddItemToObject(root, "jobs", jobs_describe(service->jobs));

    model_set_release(models);
    free(settings);
}
