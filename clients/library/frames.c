#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/library/daemon.h"
#include "clients/library/frame_buffer.h"

enum { QUEUED_FRAMES = 8, PREFIX_BYTES = 32 };

struct kinectd_frames {
    void *context, *socket;
    struct frame_buffer buffer;
};

int frame_buffer_decode(struct frame_buffer *buffer, zmq_msg_t *received, struct error *error)
{
    struct frame_message message;
    int result = frame_decode_header(zmq_msg_data(received), zmq_msg_size(received), &message, error);
    if (result < 0)
        return result;
    size_t pixels = (size_t)message.capture.camera.width * (size_t)message.capture.camera.height;
    if (pixels > buffer->capacity_px) {
        free(buffer->images);
        buffer->images = malloc(pixels * (2 * sizeof(uint16_t) + 3));
        buffer->capacity_px = buffer->images ? pixels : 0;
    }
    if (!buffer->images)
        return FAIL(error, ENOMEM, "out of memory");
    uint16_t *depth_mm = buffer->images, *filled_mm = depth_mm + pixels;
    uint8_t *rgb = (uint8_t *)(filled_mm + pixels);
    buffer->frame = (struct kinectd_frame){.capture = message.capture,
                                           .seq = message.seq,
                                           .depth_mm = depth_mm,
                                           .filled_mm = message.filled.bytes ? filled_mm : NULL,
                                           .rgb = message.colour.bytes ? rgb : NULL,
                                           .has_pose = message.has_pose,
                                           .camera_to_world = message.camera_to_world,
                                           .is_grey = message.is_grey};
    memcpy(buffer->frame.world_frame_id, message.world_frame_id, sizeof message.world_frame_id);
    return frame_decode_images(&message, depth_mm, filled_mm, rgb, error);
}

int kinectd_frames_open(const struct kinectd_address *address, unsigned flags, struct kinectd_frames **frames)
{
    struct error *error = daemon_last_error();
    *frames = NULL;
    if (flags & KINECTD_FRAMES_FILLED && flags & KINECTD_FRAMES_COMPACT)
        return FAIL(error, EINVAL, "compact frames have no inpainted depth");
    struct daemon_route route;
    int result = daemon_find(address, DAEMON_FRAMES, &route, error);
    if (result < 0)
        return result;
    struct kinectd_frames *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL(error, ENOMEM, "out of memory");
    enum frame_form form = flags & KINECTD_FRAMES_COMPACT ? FRAME_COMPACT : FRAME_RAW;
    char prefix[PREFIX_BYTES];
    snprintf(prefix, sizeof prefix, "%s ", frame_topics[flags & KINECTD_FRAMES_FILLED ? FRAME_FILLED : form]);
    struct link link = {.type = ZMQ_SUB,
                        .prefix = prefix,
                        .queue_length = QUEUED_FRAMES,
                        .newest_only = !(flags & KINECTD_FRAMES_EVERY)};
    opened->context = zmq_ctx_new();
    result = daemon_connect(opened->context, &route, link, &opened->socket, error);
    if (result < 0)
        kinectd_frames_close(opened);
    else
        *frames = opened;
    return result;
}

int kinectd_frames_receive(struct kinectd_frames *frames, int timeout_ms, const struct kinectd_frame **frame)
{
    zmq_msg_t received;
    zmq_msg_init(&received);
    int result = link_receive(frames->socket, timeout_ms, &received, daemon_last_error());
    if (result == 0)
        result = frame_buffer_decode(&frames->buffer, &received, daemon_last_error());
    zmq_msg_close(&received);
    *frame = result == 0 ? &frames->buffer.frame : NULL;
    return result;
}

void kinectd_frames_close(struct kinectd_frames *frames)
{
    if (!frames)
        return;
    zmq_close(frames->socket);
    link_end_context(frames->context);
    free(frames->buffer.images);
    free(frames);
}
