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

/* Whether the frame lets a detector see at all. Only those that use colour can be in the dark. */
enum kinectd_quality report_quality(const struct frame *frame, bool uses_colour);

/* From the optical frame to the robot's. The mount must be set. */
struct pose report_mount(const struct tuning *tuning);

/* Repeats every position in the robot's frame, if the mount is set. */
void report_in_base_frame(const struct tuning *tuning, struct kinectd_message *message);
