/* Recent frames and detections, which arrive on different sockets, and which of them belong together. */
#pragma once

#include <zmq.h>

#include "protocol/frame_codec.h"

enum { SCENES_KEPT = 32 };

/* A frame, and the JSON of each detector's message for it or else for the nearest frame before it. */
struct scene {
    uint64_t tag; /* rises with the frame, and with each message that comes after it */
    zmq_msg_t frame;
    char *messages[KINECTD_DETECTOR_COUNT]; /* NULL where there is none */
};

struct scene_wish {
    uint64_t after_tag;
    bool filled; /* with inpainted depth */
    bool exact;  /* only frames that every detector saw; otherwise those that the quickest did */
};

/* Begin with zeros. */
struct scenes {
    struct scene_ring {
        uint64_t added;
        int count;
        struct scene_part {
            zmq_msg_t bytes;
            struct kinectd_capture capture;
            double arrival_s;
            uint64_t earlier_messages; /* how many had come before it */
        } parts[SCENES_KEPT];
    } frames, messages[KINECTD_DETECTOR_COUNT];
    uint64_t message_count;
};

/* Keeps a reference to a frame or detection message. A status drops the frames of any other run. */
void scenes_add(struct scenes *scenes, zmq_msg_t *received, double now_s);

void scenes_drop_frames(struct scenes *scenes);
void scenes_clear(struct scenes *scenes);

/* False if there is nothing new for this wish. Otherwise the scene is for the caller to release. */
bool scenes_choose(struct scenes *scenes, const struct scene_wish *wish, double now_s, struct scene *scene);

/* The frame of the scene with this tag or, if that is no longer kept, the oldest. False if there is none.
 * Otherwise the frame is for the caller to close. */
bool scenes_recall(struct scenes *scenes, uint64_t tag, zmq_msg_t *frame);

void scene_release(struct scene *scene);
