/* A recording's own detections, held from when they are read until their frame is played. One thread. */
#pragma once

#include "pipeline/lane.h"

struct stored_messages;

/* Fails on a source that stores no detections. */
int stored_messages_open(const struct provenance *provenance, struct stored_messages **stored,
                         struct error *error);

/* Accepts NULL. */
void stored_messages_close(struct stored_messages *stored);

void stored_messages_drop(struct stored_messages *stored);

/* Gives those that came with this frame, as messages of this run and of a replay. */
void stored_messages_play(struct stored_messages *stored, const struct frame *frame, lane_callback *callback,
                          void *context);
