/* The source is played in rounds. In each, one task reads and locates the next round's frames while the
 * others search this round's, one lane of one frame each; then the results are delivered in order. A video
 * has one frame in a round. Stills have one for each thread, each with a detector of its own. */
#include "pipeline/batch.h"

#include <errno.h>

#include "base/memory.h"
#include "pipeline/lane.h"

enum { MOST_STILLS_AT_ONCE = 8 }; /* one thread cannot read faster than so many search */

struct round {
    int count;
    struct frame *frames[MOST_STILLS_AT_ONCE];
    struct viewpoint viewpoints[MOST_STILLS_AT_ONCE];
};

struct batch {
    const struct settings *settings;
    struct source *source;
    struct provenance provenance;
    struct detector_models models;
    struct detector_options options;

    int width; /* frames in a full round */
    struct detector *detectors[MOST_STILLS_AT_ONCE];
    struct kinectd_message (*messages)[KINECTD_DETECTOR_COUNT];
    struct round searched, read;
    int read_status;
    struct error read_error;
    struct batch_result result;
};

static void read_round(struct batch *batch)
{
    struct round *round = &batch->read;
    while (batch->read_status == 0 && round->count < batch->width) {
        struct frame **frame = &round->frames[round->count];
        int status = batch->source->functions->next(batch->source, frame, &batch->read_error);
        if (status == 0)
            round->viewpoints[round->count++] = detector_locate(batch->detectors[0], *frame, &batch->options);
        else if (status != -EAGAIN)
            batch->read_status = status;
    }
}

static void search(struct batch *batch, int index, unsigned detectors)
{
    struct detector_options options = batch->options;
    options.detectors &= detectors;
    detector_search(batch->detectors[index], batch->searched.frames[index],
                    &batch->searched.viewpoints[index], &batch->models, &options, batch->messages[index]);
}

static void run_task(void *context, int task, int worker)
{
    (void)worker;
    struct batch *batch = context;
    if (task == 0)
        read_round(batch);
    else
        search(batch, (task - 1) / LANE_COUNT, lane_detectors((task - 1) % LANE_COUNT));
}

static int deliver(struct batch *batch, int index, batch_callback *callback, void *context,
                   struct error *error)
{
    struct batch_result *result = &batch->result;
    search(batch, index, DETECTORS_OF_WORLD);
    result->frame = batch->searched.frames[index];
    int64_t seq = result->frames_done++;
    int status = 0;
    for (int detector = 0; status >= 0 && detector < KINECTD_DETECTOR_COUNT; detector++) {
        struct kinectd_message *message = &batch->messages[index][detector];
        if (!(batch->options.detectors >> detector & 1))
            continue;
        report_complete(&batch->provenance, &batch->settings->tuning, result->frame, message);
        message->seq = seq;
        message->latency_ms = message->total_ms; /* the wait for a round is no part of a daemon's latency */
        result->message = message;
        result->options = &batch->options;
        result->last_of_frame = batch->options.detectors >> detector == 1;
        status = callback(context, result, error);
    }
    return status;
}

static void release_round(struct round *round)
{
    while (round->count > 0)
        frame_release(&round->frames[--round->count]);
}

static int play_rounds(struct batch *batch, batch_callback *callback, void *context, struct error *error)
{
    struct workers *workers =
        workers_create(min_int(batch->settings->threads, 1 + LANE_COUNT * batch->width));
    int status = 0;
    do {
        model_set_trim(batch->result.models);
        batch->searched = batch->read;
        batch->read.count = 0;
        workers_run(workers, 1 + LANE_COUNT * batch->searched.count, run_task, batch);
        for (int i = 0; status >= 0 && i < batch->searched.count; i++)
            status = deliver(batch, i, callback, context, error);
        release_round(&batch->searched);
    } while (status >= 0 && batch->read.count > 0);
    release_round(&batch->read);
    workers_destroy(workers);
    if (status < 0 || batch->read_status == -ENODATA)
        return min_int(status, 0);
    *error = batch->read_error;
    return batch->read_status;
}

static int play(struct batch *batch, struct workers *workers, batch_callback *callback, void *context,
                struct error *error)
{
    const struct settings *settings = batch->settings;
    struct source_status described = {0};
    batch->source->functions->describe(batch->source, &described);
    batch->result.frame_count = described.frame_count;
    batch->provenance = provenance_create(batch->source, settings);
    batch->models = lane_models(batch->result.models);
    batch->options = lane_options(&settings->tuning, batch->result.models);
    batch->width = settings->tuning.stills ? min_int(settings->threads, MOST_STILLS_AT_ONCE) : 1;
    batch->messages = memory_allocate(batch->width, sizeof *batch->messages);
    for (int i = 0; i < batch->width; i++)
        batch->detectors[i] = detector_create(settings->kernels, batch->width == 1 ? workers : NULL);
    int status = play_rounds(batch, callback, context, error);
    for (int i = 0; i < batch->width; i++)
        detector_destroy(batch->detectors[i]);
    free(batch->messages);
    return status;
}

static int check_models(const struct model_set *models, const struct settings *settings, struct error *error)
{
    if (models->damage_count > 0)
        return FAIL(error, EBADMSG, "%s", models->damaged[0].reason.text);
    return models_check(models, settings, error);
}

int batch_run(const struct settings *settings, batch_callback *callback, void *context, struct error *error)
{
    struct source_options options = settings_source_options(settings);
    struct source *source = NULL;
    struct model_set *models = NULL;
    struct workers *workers = workers_create(settings->threads);
    int status = source_open(settings->source, &options, &source, error);
    if (status == 0 && (status = models_load(settings, NULL, workers, &models, error)) == 0 &&
        (status = check_models(models, settings, error)) == 0) {
        struct batch batch = {.settings = settings, .source = source, .result.models = models};
        status = play(&batch, workers, callback, context, error);
    }
    model_set_release(models);
    workers_destroy(workers);
    source_close(source);
    return status;
}
