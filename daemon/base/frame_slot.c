#include "base/frame_slot.h"

#include <errno.h>

#include "base/memory.h"
#include "base/thread.h"

struct frame_slot {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct frame_delivery newest;
    bool fresh, closed;
};

struct frame_slot *frame_slot_create(void)
{
    struct frame_slot *slot = NEW(struct frame_slot, 1);
    pthread_mutex_init(&slot->lock, NULL);
    pthread_cond_init(&slot->changed, NULL);
    return slot;
}

void frame_slot_destroy(struct frame_slot *slot)
{
    frame_release(&slot->newest.frame);
    pthread_cond_destroy(&slot->changed);
    pthread_mutex_destroy(&slot->lock);
    free(slot);
}

static void unlock_and_wake(struct frame_slot *slot)
{
    pthread_mutex_unlock(&slot->lock);
    pthread_cond_broadcast(&slot->changed);
}

void frame_slot_put(struct frame_slot *slot, struct frame *frame, bool patient)
{
    pthread_mutex_lock(&slot->lock);
    while (patient && slot->fresh && !slot->closed)
        pthread_cond_wait(&slot->changed, &slot->lock);
    struct frame *earlier = slot->newest.frame;
    slot->newest =
        (struct frame_delivery){frame_hold(frame), patient, slot->fresh ? slot->newest.skipped + 1 : 0};
    slot->fresh = true;
    unlock_and_wake(slot);
    frame_release(&earlier);
}

void frame_slot_repeat(struct frame_slot *slot)
{
    pthread_mutex_lock(&slot->lock);
    slot->fresh = slot->newest.frame;
    unlock_and_wake(slot);
}

int frame_slot_take(struct frame_slot *slot, int64_t deadline_ns, struct frame_delivery *delivery)
{
    pthread_mutex_lock(&slot->lock);
    while (!slot->fresh && !slot->closed && thread_wait_until(&slot->changed, &slot->lock, deadline_ns))
        continue;
    int status = slot->fresh ? 0 : slot->closed ? -ENODATA : -ETIMEDOUT;
    if (status == 0) {
        *delivery = slot->newest;
        frame_hold(delivery->frame);
        slot->newest.skipped = 0;
        slot->fresh = false;
    }
    unlock_and_wake(slot);
    return status;
}

void frame_slot_close(struct frame_slot *slot)
{
    pthread_mutex_lock(&slot->lock);
    slot->closed = true;
    unlock_and_wake(slot);
}
