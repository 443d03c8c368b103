/* A decoded frame, and the memory that its images reuse. */
#pragma once

#include <zmq.h>

#include "protocol/frame_codec.h"

/* Begin with zeros, and free(images) at the end. */
struct frame_buffer {
    struct kinectd_frame frame;
    void *images;
    size_t capacity_px;
};

int frame_buffer_decode(struct frame_buffer *buffer, zmq_msg_t *received, struct error *error);
