/* Hands the newest frame to one thread. A taker that is slow skips frames, and learns how many. */
#pragma once

#include "base/frame.h"

struct frame_slot;

struct frame_delivery {
    struct frame *frame; /* for the taker to release */
    bool patient;        /* as it was put */
    int64_t skipped;     /* since the last delivery */
};

struct frame_slot *frame_slot_create(void);
void frame_slot_destroy(struct frame_slot *slot);

/* Takes its own hold. A patient caller first waits until the frame before has been taken. */
void frame_slot_put(struct frame_slot *slot, struct frame *frame, bool patient);

/* Offers the last frame once more, if there is one. */
void frame_slot_repeat(struct frame_slot *slot);

/* -ETIMEDOUT at the deadline, or -ENODATA once the slot is closed and its last frame taken. */
int frame_slot_take(struct frame_slot *slot, int64_t deadline_ns, struct frame_delivery *delivery);

void frame_slot_close(struct frame_slot *slot);
