#include "pipeline/stored_messages.h"

#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "protocol/message_codec.h"
#include "sources/replay.h"

/* Messages gather between two frames only where the recorder dropped frames. */
enum { MOST_HELD = 4096 };

struct stored_messages {
    const struct provenance *provenance;
    int count;
    char *texts[MOST_HELD];
    bool warned;
    uint64_t next_seq[KINECTD_DETECTOR_COUNT];
    struct kinectd_message message;
};

static void warn_once(struct stored_messages *stored, const char *reason)
{
    if (!stored->warned)
        log_line(LOG_WARNING, "skipping stored detections: %s", reason);
    stored->warned = true;
}

static void hold(void *context, const char *json)
{
    struct stored_messages *stored = context;
    if (stored->count < MOST_HELD)
        stored->texts[stored->count++] = memory_format("%s", json);
    else
        warn_once(stored, "too many lie between two frames");
}

int stored_messages_open(const struct provenance *provenance, struct stored_messages **stored,
                         struct error *error)
{
    struct stored_messages *made = NEW(struct stored_messages, 1);
    made->provenance = provenance;
    int status = replay_deliver_messages(provenance->source, hold, made, error);
    if (status < 0)
        free(made);
    else
        *stored = made;
    return status;
}

void stored_messages_close(struct stored_messages *stored)
{
    if (stored)
        stored_messages_drop(stored);
    free(stored);
}

void stored_messages_drop(struct stored_messages *stored)
{
    while (stored->count > 0)
        free(stored->texts[--stored->count]);
}

void stored_messages_play(struct stored_messages *stored, const struct frame *frame, lane_callback *callback,
                          void *context)
{
    struct kinectd_message *message = &stored->message;
    for (int i = 0; i < stored->count; i++) {
        struct error error;
        if (message_decode(stored->texts[i], strlen(stored->texts[i]), message, &error) < 0) {
            warn_once(stored, error.text);
            continue;
        }
        memcpy(message->capture.run, stored->provenance->run, sizeof message->capture.run);
        message->capture.source = KINECTD_REPLAY;
        message->capture.stretch = frame->stretch;
        message->seq = stored->next_seq[message->detector]++;
        callback(context, &(struct lane_result){.message = message});
    }
}
