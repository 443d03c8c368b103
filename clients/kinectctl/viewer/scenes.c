#include "clients/kinectctl/viewer/scenes.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/message_codec.h"

/* A detector that has been silent for this long before a frame is not waited for. */
#define ACTIVE_S 2.0
/* A frame that stays the newest for this long is a paused one, and is shown with whatever has come. */
#define STILL_S 0.25

/* A tag is the frame's serial number, then this many bits that count the messages since the frame came. */
enum { REVISION_BITS = 20, LAST_REVISION = (1 << REVISION_BITS) - 1 };

/* Age 0 is the newest. */
static struct scene_part *part_at(struct scene_ring *ring, int age)
{
    return &ring->parts[(ring->added - 1 - (uint64_t)age) % SCENES_KEPT];
}

static void trim(struct scene_ring *ring, int count)
{
    while (ring->count > count)
        zmq_msg_close(&part_at(ring, --ring->count)->bytes);
}

static void keep(struct scenes *scenes, struct scene_ring *ring, zmq_msg_t *received,
                 const struct kinectd_capture *capture, double now_s)
{
    trim(ring, SCENES_KEPT - 1);
    ring->added++;
    ring->count++;
    struct scene_part *part = part_at(ring, 0);
    zmq_msg_init(&part->bytes);
    zmq_msg_copy(&part->bytes, received);
    part->capture = *capture;
    part->arrival_s = now_s;
    part->earlier_messages = scenes->message_count;
    scenes->message_count += ring != &scenes->frames;
}

/* Release with free(). NULL if the bytes are not of this topic. */
static char *copy_json(zmq_msg_t *bytes, const char *topic)
{
    const char *start = zmq_msg_data(bytes);
    const char *json = message_unwrap(topic, start, zmq_msg_size(bytes));
    return json ? strndup(json, zmq_msg_size(bytes) - (size_t)(json - start)) : NULL;
}

/* Release with cJSON_Delete. NULL if the bytes are not JSON of this topic. */
static cJSON *parse(zmq_msg_t *bytes, const char *topic)
{
    char *json = copy_json(bytes, topic);
    cJSON *root = NULL;
    if (json)
        json_parse(json, strlen(json), &root, &(struct error){""});
    free(json);
    return root;
}

/* ZeroMQ reconnects in silence, and a daemon without a camera sends no frame to take the old one's place. */
static void notice_restart(struct scenes *scenes, zmq_msg_t *received)
{
    cJSON *status = parse(received, STATUS_TOPIC);
    const char *run = cJSON_GetStringValue(json_member(status, "run"));
    if (run && scenes->frames.count > 0 && strcmp(run, part_at(&scenes->frames, 0)->capture.run) != 0)
        scenes_drop_frames(scenes);
    cJSON_Delete(status);
}

void scenes_add(struct scenes *scenes, zmq_msg_t *received, double now_s)
{
    struct error ignored;
    struct frame_message frame;
    if (frame_decode_header(zmq_msg_data(received), zmq_msg_size(received), &frame, &ignored) == 0)
        keep(scenes, &scenes->frames, received, &frame.capture, now_s);
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        cJSON *root = parse(received, message_topics[detector]);
        struct kinectd_capture capture;
        if (root && message_get_capture(root, &capture, &ignored) == 0)
            keep(scenes, &scenes->messages[detector], received, &capture, now_s);
        cJSON_Delete(root);
    }
    notice_restart(scenes, received);
}

void scenes_drop_frames(struct scenes *scenes)
{
    trim(&scenes->frames, 0);
}

void scenes_clear(struct scenes *scenes)
{
    scenes_drop_frames(scenes);
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        trim(&scenes->messages[detector], 0);
}

static struct scene_part *message_for(struct scene_ring *messages, const struct scene_part *frame)
{
    for (int age = 0; age < messages->count; age++) {
        struct scene_part *message = part_at(messages, age);
        const struct kinectd_capture *a = &message->capture, *b = &frame->capture;
        if (a->stretch == b->stretch && a->frame <= b->frame && strcmp(a->run, b->run) == 0)
            return a->frame == b->frame || frame->arrival_s - message->arrival_s < ACTIVE_S ? message : NULL;
    }
    return NULL;
}

/* A bit for each detector that has reported on this very frame. */
static unsigned reporters_of(struct scenes *scenes, const struct scene_part *frame)
{
    unsigned reporters = 0;
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        const struct scene_part *message = message_for(&scenes->messages[detector], frame);
        reporters |= (unsigned)(message && message->capture.frame == frame->capture.frame) << detector;
    }
    return reporters;
}

/* Furniture keeps its own pace, so it is awaited only if asked for, or if it is alone. */
static unsigned awaited_detectors(struct scenes *scenes, bool exact)
{
    unsigned active = 0;
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        struct scene_ring *messages = &scenes->messages[detector];
        if (messages->count > 0 &&
            part_at(&scenes->frames, 0)->arrival_s - part_at(messages, 0)->arrival_s < ACTIVE_S)
            active |= 1U << detector & SIGHTING_DETECTORS;
    }
    unsigned quick = active & ~(1U << KINECTD_FURNITURE);
    return exact || !quick ? active : quick;
}

bool scenes_choose(struct scenes *scenes, const struct scene_wish *wish, double now_s, struct scene *scene)
{
    struct scene_ring *frames = &scenes->frames;
    if (frames->count == 0)
        return false;
    bool still = now_s - part_at(frames, 0)->arrival_s > STILL_S;
    unsigned awaited = still ? 0 : awaited_detectors(scenes, wish->exact);
    int age = 0;
    /* If the detector lags by more than we keep, the oldest frame is the best that there is. */
    while (age < frames->count && age < SCENES_KEPT - 1 &&
           awaited & ~reporters_of(scenes, part_at(frames, age)))
        age++;
    if (age == frames->count)
        return false;

    struct scene_part *frame = part_at(frames, age);
    uint64_t serial = frames->added - (uint64_t)age;
    uint64_t revision = scenes->message_count - frame->earlier_messages;
    scene->tag = serial << REVISION_BITS | (revision < LAST_REVISION ? revision : LAST_REVISION);
    if (still ? scene->tag <= wish->after_tag : serial <= wish->after_tag >> REVISION_BITS)
        return false;
    zmq_msg_init(&scene->frame);
    zmq_msg_copy(&scene->frame, &frame->bytes);
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        struct scene_part *message = message_for(&scenes->messages[detector], frame);
        scene->messages[detector] = message ? copy_json(&message->bytes, message_topics[detector]) : NULL;
    }
    return true;
}

bool scenes_recall(struct scenes *scenes, uint64_t tag, zmq_msg_t *frame)
{
    struct scene_ring *frames = &scenes->frames;
    if (frames->count == 0)
        return false;
    uint64_t age = frames->added - (tag >> REVISION_BITS);
    zmq_msg_init(frame);
    zmq_msg_copy(frame,
                 &part_at(frames, age < (uint64_t)frames->count ? (int)age : frames->count - 1)->bytes);
    return true;
}

void scene_release(struct scene *scene)
{
    zmq_msg_close(&scene->frame);
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        free(scene->messages[detector]);
}
