/* The client library of kinectd. Link with `pkg-config --cflags --libs kinectd`.
 *
 *     struct kinectd_subscriber *subscriber;
 *     const struct kinectd_update *update;
 *     if (kinectd_subscribe(NULL, NULL, &subscriber) == 0)
 *         while (kinectd_receive(subscriber, 2000, &update) == 0)
 *             for (int i = 0; i < update->message.count; i++)
 *                 puts(update->message.detections[i].label);
 *     puts(kinectd_error());
 *     kinectd_unsubscribe(subscriber);
 *
 * A function that can fail returns 0 or a negative errno. One thread at a time may use each handle. A
 * negative timeout has no end; a wait ends with -ETIMEDOUT, or with -EINTR after a signal. */
#pragma once

#include "protocol/message.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KINECTD_API __attribute__((visibility("default")))

/* One line on the cause of this thread's last failure. */
KINECTD_API const char *kinectd_error(void);

/* Which daemon. Any member may be NULL, and so may the whole: then it is the user's own daemon, or else the
 * service. Endpoints that are not given are asked of the daemon. */
struct kinectd_address {
    const char *instance, *runtime_dir;
    const char *publish, *frames, *control;
    const char *server_key; /* over TCP: the daemon's public key, or a file that holds it */
    const char *key_file;   /* over TCP: your own NAME.key_secret */
};

/* Detections */

/* All zeros, or NULL, gives every message of every detector. */
struct kinectd_filter {
    unsigned detectors;        /* 1 << KINECTD_OBJECTS and so on; 0 for all */
    const char *const *labels; /* ends with NULL. Other labels are left out; the message still comes */
    double min_score;
    bool newest_only;     /* of each detector and daemon, however long since the last read */
    bool with_status;     /* also give the daemon's status, each second */
    double stale_after_s; /* 0 for one second */
};

struct kinectd_update {
    int daemon;       /* which one it came from, counting from 0 in the order of subscribing */
    const char *json; /* as it was published, before any filter */
    bool is_status;   /* then nothing below is set */

    uint64_t missed; /* messages of this detector since the last that was read */
    bool restarted;  /* the daemon is a new one, and so are its track ids */
    double age_s;    /* since capture or, if not live, since the daemon took the frame; by both wall clocks */
    bool stale;      /* too old to act on, or the clocks disagree */
    struct kinectd_message message;
};

struct kinectd_subscriber;

/* With a NULL address, or one that has `publish`, the daemon may start later. */
KINECTD_API int kinectd_subscribe(const struct kinectd_address *address, const struct kinectd_filter *filter,
                                  struct kinectd_subscriber **subscriber);

/* Merges one more daemon's messages into the same subscriber, up to KINECTD_MAX_DAEMONS in all. */
KINECTD_API int kinectd_subscribe_also(struct kinectd_subscriber *subscriber,
                                       const struct kinectd_address *address);

enum { KINECTD_MAX_DAEMONS = 16, KINECTD_MAX_PRESENT = KINECTD_MAX_DAEMONS * KINECTD_DETECTOR_COUNT };

/* *update lasts until the next call. */
KINECTD_API int kinectd_receive(struct kinectd_subscriber *subscriber, int timeout_ms,
                                const struct kinectd_update **update);

/* What each sensor sees now: of the updates received so far, the last of each daemon and detector unless it
 * has gone stale, sorted by sensor. Returns their number. They have no `json`,
 * and last until the next call. */
KINECTD_API int kinectd_present(struct kinectd_subscriber *subscriber,
                                const struct kinectd_update *updates[KINECTD_MAX_PRESENT]);

/* For poll() and its kin: readable while kinectd_receive may have something. Do not read or close it. */
KINECTD_API int kinectd_descriptor(const struct kinectd_subscriber *subscriber);

/* Accepts NULL. */
KINECTD_API void kinectd_unsubscribe(struct kinectd_subscriber *subscriber);

/* Frames */

enum kinectd_frames_flags {
    KINECTD_FRAMES_EVERY = 1,   /* queue a few, in place of keeping the newest alone */
    KINECTD_FRAMES_FILLED = 2,  /* with inpainted depth */
    KINECTD_FRAMES_COMPACT = 4, /* compressed on the way, with lossy colour; not with FILLED */
};

struct kinectd_frames;

KINECTD_API int kinectd_frames_open(const struct kinectd_address *address, unsigned flags,
                                    struct kinectd_frames **frames);

/* *frame and its images last until the next call. */
KINECTD_API int kinectd_frames_receive(struct kinectd_frames *frames, int timeout_ms,
                                       const struct kinectd_frame **frame);

/* Accepts NULL. */
KINECTD_API void kinectd_frames_close(struct kinectd_frames *frames);

/* Control */

/* Sends a JSON request, such as {"command": "tilt", "degrees": 10}, from any thread. If the daemon answers,
 * even with a refusal, *reply is its JSON, for the caller to free(); otherwise NULL. `reply` may be NULL.
 * -ECONNREFUSED: no daemon runs there. -EACCES: this user may not reach it. */
KINECTD_API int kinectd_request(const struct kinectd_address *address, const char *request, int timeout_ms,
                                char **reply);

#ifdef __cplusplus
}
#endif
