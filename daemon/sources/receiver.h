/* What the sources share whose frames come as messages of the protocol: unpacking, and the status. */
#pragma once

#include <pthread.h>

#include "base/clock.h"
#include "protocol/frame_codec.h"
#include "sources/source.h"

#define RECEIVER_SILENT_AFTER_NS (2 * NS_PER_S)

struct receiver {
    struct source source;
    struct camera intrinsics;
    double depth_scale_mm;
    struct frame_pool *pool;

    bool has_last;
    struct kinectd_capture last;
    uint64_t last_seq;
    uint32_t stretch;

    pthread_mutex_t lock;
    struct source_status status;
    bool streaming;
};

void receiver_init(struct receiver *receiver, const struct source_functions *functions,
                   const struct source_options *options);
void receiver_release(struct receiver *receiver);

/* Refuses a camera, an `up` or a pose that cannot be. After a success the source is streaming. */
int receiver_unpack(struct receiver *receiver, const struct frame_message *message, struct frame **frame,
                    struct error *error);

/* Sets the status's reason, and whether frames come. */
void receiver_report(struct receiver *receiver, bool streaming, const char *reason);

/* For source_functions. */
void receiver_describe(struct source *source, struct source_status *status);
