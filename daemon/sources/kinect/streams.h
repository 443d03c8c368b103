/* A Kinect's depth and colour streams through libfreenect, paired into whole frames. libfreenect has no
 * locks, so one thread makes every call; and any call may wait for ever on a camera that stops answering. */
#pragma once

#include "sources/kinect/bus.h"
#include "sources/kinect/timing.h"

enum kinect_stream { KINECT_DEPTH, KINECT_COLOUR, KINECT_STREAM_COUNT };

struct kinect_stream_counts {
    uint64_t packets, whole_images;
};

struct kinect_receiver {
    struct frame_pool *pool;
    struct camera camera;
    /* Takes the frame, whose pixels alone are set. Packets are lost if it lingers. */
    void (*receive)(void *context, struct frame *frame, uint32_t ticks, struct host_time arrival);
    void *context;
};

struct kinect_streams;

/* NULL, with the diagnosis, on failure. Only an arriving frame proves success. */
struct kinect_streams *kinect_streams_start(const struct kinect_unit *unit,
                                            const struct kinect_receiver *receiver,
                                            struct kinect_diagnosis *diagnosis);

/* Waits a few hundredths of a second at most for packets, and hands on the frames that they complete.
 * False once the camera is gone. */
bool kinect_streams_pump(struct kinect_streams *kinect);

struct kinect_stream_counts kinect_streams_count(const struct kinect_streams *kinect,
                                                 enum kinect_stream stream);

void kinect_streams_stop(struct kinect_streams *kinect);
