/* A Kinect v1 as a source. It opens at once, waits for the device, and recovers from its faults.
 *
 * A thread of its own makes every USB call. `next` keeps returning only while that thread makes progress:
 * libfreenect waits for ever on a camera that stops answering, and then `next` fails with -ETIMEDOUT, for
 * only ending the process frees the device. `close` takes a second at most, even then. */
#pragma once

#include "sources/source.h"

/* `serial` is NULL for whichever Kinect can be opened. */
int kinect_open(const char *serial, const struct source_options *options, struct source **source,
                struct error *error);

struct kinect_examination {
    struct source_status status;
    int whole_frames;
    struct error motor_problem; /* empty if the motor, LED and accelerometer work */
};

/* Streams for a few seconds, logging nothing, and tells how it went. */
void kinect_examine(const char *serial, struct kinect_examination *examination);
