#include "pipeline/pipeline.h"

#include "base/memory.h"
#include "pipeline/stored_messages.h"

static void on_frame(void *context, struct frame *frame, bool patient)
{
    struct pipeline *pipeline = context;
    const struct pipeline_outputs *outputs = &pipeline->outputs;
    pose_feed_apply(pipeline->poses, frame);
    outputs->on_frame(outputs->context, frame, patient);
    if (pipeline->stored)
        stored_messages_play(pipeline->stored, frame, outputs->on_result, outputs->context);
    else
        lanes_offer(pipeline->lanes, frame, patient);
}

static void on_end(void *context, const struct error *failure)
{
    struct pipeline *pipeline = context;
    pipeline->outputs.on_end(pipeline->outputs.context, failure);
}

static void on_reading(void *context)
{
    struct pipeline *pipeline = context;
    if (pipeline->stored)
        stored_messages_drop(pipeline->stored);
}

int pipeline_open(const struct settings *settings, const struct pipeline_outputs *outputs,
                  struct pipeline **pipeline, struct error *error)
{
    struct pipeline *made = NEW(struct pipeline, 1);
    struct source_options options = settings_source_options(settings);
    options.runtime_dir = settings->runtime_dir;
    int status = source_open(settings->source, &options, &made->source, error);
    made->provenance = provenance_create(made->source, settings);
    if (status == 0 && settings->as_recorded)
        status = stored_messages_open(&made->provenance, &made->stored, error);
    if (status < 0) {
        source_close(made->source);
        free(made);
        return status;
    }
    made->outputs = *outputs;
    made->poses = pose_feed_create();
    made->lanes = lanes_create(settings, &made->provenance, outputs->on_result, outputs->context);
    made->player = player_create(made->source, &(struct player_outputs){on_frame, on_end, on_reading, made},
                                 settings->wait_for_subscriber, settings->end_s);
    *pipeline = made;
    return 0;
}

void pipeline_stop(struct pipeline *pipeline)
{
    player_stop(pipeline->player);
    lanes_finish(pipeline->lanes);
}

void pipeline_close(struct pipeline *pipeline)
{
    player_destroy(pipeline->player);
    lanes_destroy(pipeline->lanes);
    pose_feed_destroy(pipeline->poses);
    source_close(pipeline->source);
    stored_messages_close(pipeline->stored);
    free(pipeline);
}

void pipeline_configure(struct pipeline *pipeline, const struct settings *settings, struct model_set *models)
{
    player_set_pace(pipeline->player, settings->rate, settings->loop);
    if (pipeline->stored)
        return;
    lanes_configure(pipeline->lanes, &settings->tuning, models);
    if (player_describe(pipeline->player).paused)
        lanes_redo(pipeline->lanes);
}

struct detector_status pipeline_describe_detector(const struct pipeline *pipeline,
                                                  enum kinectd_detector detector)
{
    return lanes_describe(pipeline->lanes, detector);
}
