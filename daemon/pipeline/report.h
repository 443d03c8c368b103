/* The parts of a message that do not come from a detector. */
#pragma once

#include "pipeline/settings.h"

/* Who is speaking: the same for every message of a run. */
struct provenance {
    struct source *source;
    char run[KINECTD_NAME_BYTES], frame_id[KINECTD_NAME_BYTES];
};

/* With a new run id. */
struct provenance provenance_create(struct source *source, const struct settings *settings);

enum kinectd_source report_source(enum source_kind kind);
struct kinectd_camera report_camera(const struct camera *camera);

/* `up` is the source's own reading. */
struct kinectd_capture report_capture(const struct provenance *provenance, const struct frame *frame);

/* Adds to a detector's message who is speaking, and every position in the robot's frame. */
void report_complete(const struct provenance *provenance, const struct tuning *tuning,
                     const struct frame *frame, struct kinectd_message *message);
