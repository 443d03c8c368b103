/* Runs every frame of a source through every detector, on the calling thread and its workers. */
#pragma once

#include "pipeline/settings.h"

struct kinectd_message;

struct batch_result {
    const struct kinectd_message *message; /* one for each frame and active detector */
    const struct frame *frame;             /* with filled_mm written */
    int64_t frames_done, frame_count;      /* the count is 0 if the source has no end */
};

/* The result lasts for the call. A negative return ends the run with that error. */
typedef int batch_callback(void *context, const struct batch_result *result, struct error *error);

/* Loads the models, opens settings->source and plays it to its end. Having no model is an error. */
int batch_run(const struct settings *settings, batch_callback *callback, void *context, struct error *error);
