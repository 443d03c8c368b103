/* One table of functions over every kind of stored frames. One thread at a time may use a reader. */
#pragma once

#include <cjson/cJSON.h>

#include "base/frame.h"

#define NO_COLOUR_TOPIC "none"
#define DEPTH_ALONE_HINT "--colour-topic " NO_COLOUR_TOPIC " plays depth alone"

enum { READER_SENSOR_BYTES = 64 };

struct reader_options {
    struct camera intrinsics;               /* overrides the stored ones where fx is not 0 */
    const char *depth_topic, *colour_topic; /* NULL to find them; NO_COLOUR_TOPIC for depth alone */
    double depth_scale_mm;                  /* of one step of depth; 0 for the source's own */
};

struct frame_reader {
    const struct frame_reader_functions *functions;
    const char *kind; /* static, for people */
    char sensor[READER_SENSOR_BYTES];
    int64_t frame_count, duration_ns; /* from the first frame to the last */

    bool needs_checks;  /* its units and intrinsics are other people's word; see frame_checks.h */
    bool is_cropped;    /* it says so, and its centre may then lie anywhere */
    bool world_z_is_up; /* so that a frame with a pose and no gravity takes up from the pose */

    bool is_quiet; /* set by a user who reports damage itself */
    int64_t given_frames, skipped_frames;
    int64_t dropped_frames;   /* by the recorder, among those read so far */
    struct error first_fault; /* of a skipped frame */

    bool stores_messages;
    void (*on_message)(void *context, const char *json); /* set by the user; next calls it */
    void *message_context;
};

/* A position is the time from the first frame. It never runs backwards, whatever the stamps do. */
struct frame_reader_functions {
    /* As frame_reader_next, but -EBADMSG reports a damaged frame, which it has moved past. */
    int (*next)(struct frame_reader *reader, struct frame_pool *pool, int64_t end_ns, struct frame **frame,
                int64_t *position_ns, struct error *error);
    /* To the first frame at or after this position. */
    void (*seek)(struct frame_reader *reader, int64_t position_ns);
    void (*close)(struct frame_reader *reader);
    /* Adds what is particular to the kind, for `kinectlab info`; `verify` allows slow checks. May be NULL. */
    void (*describe)(struct frame_reader *reader, bool verify, cJSON *facts);
};

/* Tells the kind from the contents. */
int frame_reader_open(const char *path, const struct reader_options *options, struct frame_reader **reader,
                      struct error *error);

/* Gives a frame for the caller to release, or -ENODATA at the end or past `end_ns`. Damaged frames are
 * skipped and logged, unless there are no others. */
int frame_reader_next(struct frame_reader *reader, struct frame_pool *pool, int64_t end_ns,
                      struct frame **frame, int64_t *position_ns, struct error *error);

/* Accepts NULL. */
void frame_reader_close(struct frame_reader *reader);

typedef int frame_reader_opener(const char *path, const struct reader_options *options,
                                struct frame_reader **reader, struct error *error);

frame_reader_opener bag_reader_open, fakenect_reader_open, scene_reader_open, tum_reader_open;

/* Whether a folder's file of this name makes it a folder of that kind. */
bool scene_reader_takes_name(const char *name);

bool reader_wants_colour(const struct reader_options *options);
