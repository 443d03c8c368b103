/* RGB-D frames to and from the frames socket: the topic, a space, JSON, a NUL, then the images. */
#pragma once

#include <stddef.h>

#include "protocol/error.h"
#include "protocol/message.h"

/* The subscriber chooses the form by topic; a daemon encodes each only while it has a subscriber. */
enum frame_form {
    FRAME_RAW,     /* measured depth and colour, as they are */
    FRAME_FILLED,  /* the same, and inpainted depth */
    FRAME_COMPACT, /* measured depth as PNG and colour as JPEG, for slow links */
    FRAME_FORM_COUNT,
};

extern const char *const frame_topics[FRAME_FORM_COUNT];

/* On the feed socket, in place of a frame: this topic, a space, and JSON with a `reason`. */
#define FEED_FAULT_TOPIC "fault"

/* Above the largest frame that a daemon sends. */
enum { FRAME_MAX_BYTES = 128 << 20 };

/* Refuses what frame_encode cannot carry, naming the member. For frames that a user filled in. */
int frame_check(const struct kinectd_frame *frame, struct error *error);

/* The whole message, topic included. Release *bytes with free(). capture.up must be the source's own gravity,
 * not an estimate, so that another daemon sees what this one's source gave. */
int frame_encode(const struct kinectd_frame *frame, enum frame_form form, void **bytes, size_t *length,
                 struct error *error);

struct frame_section {
    const uint8_t *bytes; /* NULL if the message lacks this image */
    size_t length;
};

/* A message whose header has been read. It points into the bytes that it was read from. */
struct frame_message {
    struct kinectd_capture capture;
    uint64_t seq;
    bool has_pose, is_grey;
    struct kinectd_pose camera_to_world;
    char world_frame_id[KINECTD_NAME_BYTES];
    enum frame_form form;
    struct frame_section depth, filled, colour;
};

int frame_decode_header(const void *bytes, size_t length, struct frame_message *message, struct error *error);

/* Fills buffers of the camera's size. Skips each that is NULL, or whose image the message lacks. */
int frame_decode_images(const struct frame_message *message, uint16_t *depth_mm, uint16_t *filled_mm,
                        uint8_t *rgb, struct error *error);
