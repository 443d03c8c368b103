/* Records frames and published detections to MCAP, on a thread of its own behind a bounded queue. It logs why
 * a recording ended. Every function is safe from any thread. */
#pragma once

#include <cjson/cJSON.h>

#include "service/recorder/recording_ring.h"

struct recorder_options {
    int jpeg_quality;  /* 0 keeps colour lossless */
    double reserve_mb; /* a recording ends rather than leave less free space */
    double split_mb;   /* NAME.mcap continues in NAME.002.mcap before it passes this size; 0 never splits */
    double ring_s;     /* how far a save can reach back; 0 keeps nothing */
    double ring_mb;    /* the most memory that this may take */
    bool waits;        /* for unpaced replays, which have no time to lose: offers wait and never drop */
};

struct recorder;

struct recorder *recorder_create(const struct recorder_options *options);

/* Writes what is queued and finishes the files. Accepts NULL. */
void recorder_destroy(struct recorder *recorder);

/* What each file says of its origin: settings and model hashes are JSON texts, which are copied. Call it at
 * the start and whenever they may have changed; a change is noted in an open recording. */
void recorder_set_origin(struct recorder *recorder, const char *sensor, const char *settings,
                         const char *models);

/* For the frames that are offered from now on. */
void recorder_set_mount(struct recorder *recorder, const struct recording_mount *mount);

/* The offers never wait and do no I/O, and cost nothing while no one records. Offer each frame before the
 * detectors get it; the recorder takes its own hold. */
void recorder_offer_frame(struct recorder *recorder, struct frame *frame);

/* A detection message as it goes on the wire: the topic, a space, JSON. It is copied. */
void recorder_offer_message(struct recorder *recorder, const char *message, size_t size);

/* These two touch the disk, so keep them off the capture and detection threads. One thread at a time. */
int recorder_start(struct recorder *recorder, const char *path, bool overwrite, struct error *error);
int recorder_begin_save(struct recorder *recorder, const char *path, struct recording_save **save,
                        struct error *error);

/* Returns at once. A recording that has no frame leaves no file. */
int recorder_stop(struct recorder *recorder, struct error *error);

/* Waits until the stopped recording is complete, and fails if it is not. -ETIMEDOUT at the deadline. */
int recorder_await_end(struct recorder *recorder, int64_t deadline_ns, struct recording_totals *totals,
                       struct error *error);

/* The "recording" member of the status, for the caller to delete. No I/O. */
cJSON *recorder_describe(struct recorder *recorder);
