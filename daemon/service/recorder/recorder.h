/* Records frames and published detections to MCAP, on a thread of its own behind a bounded queue. It logs why
 * a recording ended. Every function is safe from any thread. */
#pragma once

#include <cjson/cJSON.h>

#include "base/frame.h"

struct recorder_options {
    const char *folder; /* of named recordings; made when first needed */
    int jpeg_quality;   /* 0 keeps colour lossless */
    double reserve_mb;  /* a recording ends rather than leave less free space */
    double split_mb;    /* NAME.mcap continues in NAME.002.mcap before it passes this size; 0 never splits */
    double ring_s;      /* how much recorder_save can reach back; 0 keeps nothing */
    double ring_mb;     /* the most memory that this may take */
    bool waits;         /* for unpaced replays, which have no time to lose: offers wait and never drop */
};

struct recorder;

struct recorder *recorder_create(const struct recorder_options *options);

/* Writes what is queued and finishes the files. Accepts NULL. */
void recorder_destroy(struct recorder *recorder);

/* What each file says of its origin: settings and model hashes are JSON texts, which are copied. Call it at
 * the start and whenever they may have changed; a change is noted in an open recording. */
void recorder_set_origin(struct recorder *recorder, const char *sensor, const char *settings,
                         const char *models);

/* The offers never wait and do no I/O, and cost nothing while no one records. Offer each frame before the
 * detectors get it; the recorder takes its own hold. */
void recorder_offer_frame(struct recorder *recorder, struct frame *frame);

/* A detection message as it goes on the wire: the topic, a space, JSON. It is copied. */
void recorder_offer_message(struct recorder *recorder, const char *message, size_t size);

/* The commands below touch the disk, so keep them off the capture and detection threads. Those that take a
 * NAME check it and use FOLDER/NAME.mcap, which must not exist. */
int recorder_start_file(struct recorder *recorder, const char *path, bool overwrite, struct error *error);
int recorder_start(struct recorder *recorder, const char *name, struct error *error);

/* Stop and save wait up to a second for the file to be complete. On a slower disk they return while it is
 * being finished, which the status shows. */
int recorder_stop(struct recorder *recorder, struct error *error);
int recorder_save(struct recorder *recorder, const char *name, struct error *error);

/* The "recording" member of the status, for the caller to delete. No I/O. */
cJSON *recorder_describe(struct recorder *recorder);

/* As recording_folder_list. */
cJSON *recorder_list(struct recorder *recorder);
