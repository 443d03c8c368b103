/* Turns frames and published detections into the chunks of a recording. */
#pragma once

#include "base/frame.h"
#include "formats/bytes.h"
#include "protocol/message.h"

struct recording_chunk {
    struct span bytes;
    int64_t log_ns;   /* of the newest frame so far */
    bool has_frame;   /* if not, it holds detections alone */
    uint64_t dropped; /* frames, just before this one */
};

struct recording_encoder;

/* A quality of 0 keeps colour lossless. */
struct recording_encoder *recording_encoder_create(int jpeg_quality);
void recording_encoder_destroy(struct recording_encoder *encoder);

/* A detection message, which waits for the next chunk. It is ignored if no frame has come yet. */
void recording_encode_json(struct recording_encoder *encoder, const char *json);

/* The frame and the waiting messages. The chunk's bytes are valid until the next chunk. */
struct recording_chunk recording_encode_frame(struct recording_encoder *encoder, const struct frame *frame,
                                              uint64_t dropped);

/* The waiting messages alone. The chunk is empty if there are none. */
struct recording_chunk recording_encode_waiting(struct recording_encoder *encoder);

struct recording_mount {
    char base_frame[KINECTD_NAME_BYTES]; /* empty if there is no mount */
    struct kinectd_pose camera_to_base;  /* from the optical frame */
};

/* For the TF of the frames that follow. */
void recording_encoder_set_mount(struct recording_encoder *encoder, const struct recording_mount *mount);
