/* Runs every frame of a source through every detector, on the calling thread and its workers. */
#pragma once

#include "pipeline/settings.h"

struct model_set;
struct detector_options;

struct batch_result {
    const struct kinectd_message *message; /* one for each frame and active detector */
    struct frame *frame;
    const struct model_set *models;
    const struct detector_options *options;
    bool last_of_frame;
    int64_t frames_done, frame_count; /* the count is 0 if the source has no end */
};

/* The result lasts for the call. A negative return ends the run with that error. */
typedef int batch_callback(void *context, const struct batch_result *result, struct error *error);

/* Loads the models, opens settings->source and plays it to its end. It is an error to have no model, a
 * damaged one, or a label without one. */
int batch_run(const struct settings *settings, batch_callback *callback, void *context, struct error *error);
