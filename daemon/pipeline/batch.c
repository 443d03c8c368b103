#include "pipeline/batch.h"

#include <errno.h>

#include "pipeline/lane.h"

struct batch {
    batch_callback *callback;
    void *context;
    struct batch_result result;
    unsigned detectors;
    int status;
    struct error *error;
};

static void on_result(void *context, const struct lane_result *result)
{
    struct batch *batch = context;
    batch->result.message = result->message;
    batch->result.search = result->search;
    batch->result.last_of_frame = batch->detectors >> result->message->detector == 1;
    if (batch->status >= 0)
        batch->status = batch->callback(batch->context, &batch->result, batch->error);
}

static int check_models(const struct model_set *models, const struct settings *settings, struct error *error)
{
    if (models->damage_count > 0)
        return FAIL(error, EBADMSG, "%s", models->damaged[0].reason.text);
    return model_set_check(models, settings, error);
}

static int play(struct batch *batch, struct source *source, struct workers *workers,
                const struct settings *settings)
{
    struct provenance provenance = provenance_create(source, settings);
    struct source_status described = {0};
    source->functions->describe(source, &described);
    batch->result.frame_count = described.frame_count;
    batch->detectors = batch->result.models->detectors;
    struct lane *lanes[LANE_COUNT];
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++)
        lanes[kind] = lane_create(kind, settings->kernels, workers, &provenance, on_result, batch);
    while (batch->status >= 0) {
        struct frame *frame = NULL;
        int status = source->functions->next(source, &frame, batch->error);
        if (status == -EAGAIN)
            continue;
        if (status < 0) {
            batch->status = status == -ENODATA ? 0 : status;
            break;
        }
        batch->result.frame = frame;
        batch->result.frames_done++;
        for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++)
            lane_process(lanes[kind], frame, batch->result.models, &settings->tuning, batch->detectors);
        frame_release(&frame);
    }
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++)
        lane_destroy(lanes[kind]);
    return batch->status;
}

int batch_run(const struct settings *settings, batch_callback *callback, void *context, struct error *error)
{
    struct source_options options = settings_source_options(settings);
    struct source *source = NULL;
    struct model_set *models = NULL;
    struct workers *workers = workers_create(settings->threads);
    int status = source_open(settings->source, &options, &source, error);
    if (status == 0 && (status = model_set_load(settings, NULL, workers, &models, error)) == 0 &&
        (status = check_models(models, settings, error)) == 0) {
        struct batch batch = {
            .callback = callback, .context = context, .result.models = models, .error = error};
        status = play(&batch, source, workers, settings);
    }
    model_set_release(models);
    workers_destroy(workers);
    source_close(source);
    return status;
}
