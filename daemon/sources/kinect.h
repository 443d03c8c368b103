/* A Kinect v1 as a source. It opens at once, waits for the device, and recovers from its faults.
 *
 * A thread of its own makes every USB call. `next` keeps returning only while that thread makes progress:
 * libfreenect waits for ever on a camera that stops answering, and then `next` fails with -ETIMEDOUT, for
 * only ending the process frees the device. `close` takes a second at most, even then. */
#pragma once

#include "sources/kinect/capture.h"

/* `serial` is NULL for whichever Kinect can be opened. */
int kinect_open(const char *serial, const struct source_options *options, struct source **source,
                struct error *error);

struct kinect_examination {
    struct source_status status;
    struct kinect_stream_facts facts;
    struct kinect_motor_state motor;
    int frames;
    double open_s; /* until the first of them */
};

/* Streams for so many frames, or until a fault, logging nothing, and tells how it went. It goes on while the
 * motor is awaited. `look` is lent each frame. */
void kinect_examine(const char *serial, int frame_count, void (*look)(void *context, struct frame *frame),
                    void *context, struct kinect_examination *examination);
