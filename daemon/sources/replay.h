/* Stored frames as a source: a recording, a ROS 2 bag, a scene folder, a TUM folder or a fakenect dump.
 *
 * Frames come at once, between the options' start and end. SOURCE_SEEK takes seconds from the first stored
 * frame and is clamped to that part, so a seek to 0 loops; the next frame then has a new stretch. Stamps are
 * as stored: they may repeat, run backwards or leap. position_s never runs backwards between seeks. */
#pragma once

#include "sources/source.h"

int replay_open(const char *path, const struct source_options *options, struct source **source,
                struct error *error);

/* `json` is a detection message as it was published, without its topic. It lasts for the call. */
typedef void replay_message_handler(void *context, const char *json);

/* From now on the source's next() first hands over the messages that were published from that frame's arrival
 * until the following one's. Fails, with the reason, on a source of any kind that stores no detections. Call
 * it before the first next(). */
int replay_deliver_messages(struct source *source, replay_message_handler *handler, void *context,
                            struct error *error);
