/* A Kinect's depth and colour streams through libfreenect, as stamped frames. libfreenect has no locks, so
 * one thread makes every call; and any call may wait for ever on a camera that stops answering. */
#pragma once

#include "sources/kinect/assembly.h"
#include "sources/kinect/bus.h"

struct kinect_receiver {
    struct frame_pool *pool;
    struct camera camera;
    /* Takes the frame, whose pixels alone are set. Packets are lost if it lingers. */
    void (*receive)(void *context, struct frame *frame, struct kinect_moment moment, bool damaged);
    void *context;
};

/* What is known of the streams since they were started. */
struct kinect_stream_facts {
    struct kinect_stream_counts counts[KINECT_STREAM_COUNT];
    int start_lines, end_lines, cropping_lines; /* the unit's padding block */
};

struct kinect_streams;

/* NULL, with the diagnosis, on failure. Only an arriving frame proves success. */
struct kinect_streams *kinect_streams_start(const struct kinect_unit *unit,
                                            const struct kinect_receiver *receiver,
                                            struct kinect_diagnosis *diagnosis);

/* Waits a few hundredths of a second at most for packets, and hands on the frames that they complete.
 * False once the camera is gone. */
bool kinect_streams_pump(struct kinect_streams *kinect);

struct kinect_stream_facts kinect_streams_facts(const struct kinect_streams *kinect);

void kinect_streams_stop(struct kinect_streams *kinect);
