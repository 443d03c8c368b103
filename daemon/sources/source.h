/* Where frames come from: one small table of functions over a Kinect, a replay, the simulator, a program or
 * another daemon. One thread calls next and close; describe and command are safe from any thread. */
#pragma once

#include "base/frame.h"

enum { SOURCE_NAME_BYTES = 64, SOURCE_WAIT_MS = 100 };

enum source_kind { SOURCE_LIVE, SOURCE_REPLAY, SOURCE_SIMULATOR };

struct source_options {
    double start_s, end_s;    /* the part of a replay to give, from its first frame; end_s 0 is its end */
    struct camera intrinsics; /* overrides the source's own where fx is not 0; the size is ignored */
    double depth_scale_mm;    /* of one step of depth; 0 for the source's own */
    const char *depth_topic, *colour_topic;   /* for a bag with several; NULL to find them */
    const char *server_key, *client_key_file; /* CURVE, for another daemon; NULL for none */
    const char *runtime_dir;                  /* where `feed` opens its socket; NULL outside the daemon */
};

struct source_status {
    enum source_kind kind;
    char sensor[SOURCE_NAME_BYTES];
    const char *state;             /* static: "streaming", or a word for why not */
    char reason[ERROR_TEXT_BYTES]; /* the cause and its remedy, when not streaming */
    int64_t frame_count;           /* 0 if it has no end */
    double position_s, duration_s; /* replays */
    double depth_hz, colour_hz;    /* a Kinect's two streams */
    uint64_t lost_frames, reconnects;
    uint64_t damaged_frames; /* given, but with depth rows blanked or with an earlier colour image or none */
};

enum source_verb { SOURCE_SEEK, SOURCE_TILT, SOURCE_LED };

struct source_command {
    enum source_verb verb;
    double amount;      /* seconds or degrees */
    const char *colour; /* of the LED */
};

struct source {
    const struct source_functions *functions;
    /* True if frames come at the device's pace. If not, next gives them at once, and the caller paces. */
    bool paces_itself;
};

struct source_functions {
    /* Gives a frame for the caller to release. -EAGAIN: none within about SOURCE_WAIT_MS, call again.
     * -ENODATA: the end, from which a seek can return. Any other error is final. */
    int (*next)(struct source *source, struct frame **frame, struct error *error);
    void (*describe)(struct source *source, struct source_status *status);
    /* Never waits for the device. -ENOTSUP, with the reason, for what this source cannot do. */
    int (*command)(struct source *source, const struct source_command *command, struct error *error);
    void (*close)(struct source *source);
};

/* `name` is kinect, kinect:SERIAL, simulator, feed, a ZeroMQ endpoint, or the path of a recording or folder.
 */
int source_open(const char *name, const struct source_options *options, struct source **source,
                struct error *error);

/* Accepts NULL. */
void source_close(struct source *source);
