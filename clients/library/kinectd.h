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
    const void *reserved[4];
};

/* Detections */

/* All zeros, or NULL, gives every message of every detector but KINECTD_WORLD, which has to be asked for. */
struct kinectd_filter {
    unsigned detectors; /* 1 << KINECTD_OBJECTS and so on; 0 for all */
    /* Ends with NULL. Other labels are left out, and so are the detectors that look for none of these: an
     * empty update means that its detector looked for them, and found none. */
    const char *const *labels;
    double min_score;
    bool newest_only;     /* of each detector and daemon, however long since the last read */
    bool with_status;     /* also give the daemon's status, each second */
    double stale_after_s; /* 0 for one second */
    uint64_t reserved[4];
};

struct kinectd_update {
    int daemon;       /* which one it came from, counting from 0 in the order of subscribing */
    const char *json; /* as it was published, before any filter */
    bool is_status;   /* then nothing below is set */

    uint64_t missed; /* messages of this detector since the last that was read */
    bool restarted;  /* the daemon is a new one, and so are its track ids */
    double age_s;    /* since capture or, if not live, since the daemon took the frame; by both wall clocks */
    bool stale;      /* too old to act on, or the clocks disagree */
    uint64_t reserved[4];
    struct kinectd_message message;
};

struct kinectd_subscriber;

/* Hands out only the first `detector_count` detectors, so that one which a later library adds cannot overrun
 * a compiled program's arrays. kinectd_subscribe supplies the count. */
KINECTD_API int kinectd_subscribe_knowing(int detector_count, const struct kinectd_address *address,
                                          const struct kinectd_filter *filter,
                                          struct kinectd_subscriber **subscriber);

/* With a NULL address, or one that has `publish`, the daemon may start later. */
static inline int kinectd_subscribe(const struct kinectd_address *address,
                                    const struct kinectd_filter *filter,
                                    struct kinectd_subscriber **subscriber)
{
    return kinectd_subscribe_knowing(KINECTD_DETECTOR_COUNT, address, filter, subscriber);
}

/* Merges one more daemon's messages into the same subscriber, up to KINECTD_MAX_DAEMONS in all. */
KINECTD_API int kinectd_subscribe_also(struct kinectd_subscriber *subscriber,
                                       const struct kinectd_address *address);

enum { KINECTD_MAX_DAEMONS = 16, KINECTD_MAX_PRESENT = KINECTD_MAX_DAEMONS * KINECTD_DETECTOR_COUNT };

/* *update lasts until the next call. -ENOENT, once: nothing looks for one of the filter's labels. After any
 * failure the subscriber is still good, so a program may go on and wait for the label to be taught. */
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

/* Frames from a program, for a daemon on this machine that was started with `--source feed` */

struct kinectd_feeder;

/* `sensor` names the camera in the daemon's messages. The feeder outlasts a restart of the daemon. */
KINECTD_API int kinectd_feeder_open(const struct kinectd_address *address, const char *sensor,
                                    struct kinectd_feeder **feeder);

/* Returns once the daemon has the frame, or has refused it. Set capture.camera and depth_mm. The rest may be
 * zero: a stamp of 0 is now. Messages count the calls, from 0, in `frame`. */
KINECTD_API int kinectd_feed(struct kinectd_feeder *feeder, const struct kinectd_frame *frame,
                             int timeout_ms);

/* Says what is wrong with the camera. The daemon's status shows it for the next few seconds. */
KINECTD_API int kinectd_feed_fault(struct kinectd_feeder *feeder, const char *reason, int timeout_ms);

/* Accepts NULL. */
KINECTD_API void kinectd_feeder_close(struct kinectd_feeder *feeder);

/* Control */

/* What the daemon remembers now, as a subscriber to KINECTD_WORLD would get it. From any thread. */
KINECTD_API int kinectd_world(const struct kinectd_address *address, int timeout_ms,
                              struct kinectd_message *world);

/* Tells the daemon where the camera was at a time on the clock of the frames' stamps. The pose takes the
 * optical frame to the world's, which `frame_id` names, or NULL. From any thread. */
KINECTD_API int kinectd_send_pose(const struct kinectd_address *address, int64_t stamp_ns,
                                  const struct kinectd_pose *camera_to_world, const char *frame_id,
                                  int timeout_ms);

/* Sends a JSON request, such as {"command": "tilt", "degrees": 10}, from any thread. If the daemon answers,
 * even with a refusal, *reply is its JSON, for the caller to free(); otherwise NULL. `reply` may be NULL.
 * -ECONNREFUSED: no daemon runs there. -EACCES: this user may not reach it. */
KINECTD_API int kinectd_request(const struct kinectd_address *address, const char *request, int timeout_ms,
                                char **reply);

#ifdef __cplusplus
}
#endif
