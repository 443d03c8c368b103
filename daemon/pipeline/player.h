/* The thread that draws frames from a source. It paces, pauses, steps, seeks and loops those that have no
 * pace of their own. Safe from any thread. */
#pragma once

#include "pipeline/meter.h"
#include "sources/source.h"

struct player;

/* They run on the player's thread. */
struct player_outputs {
    /* A patient frame is to reach every consumer, however long that takes. */
    void (*on_frame)(void *context, struct frame *frame, bool patient);
    /* The source has failed for good or, if `failure` is NULL, has ended. A replay then stands paused at its
     * last frame, from which it can seek or begin again. */
    void (*on_end)(void *context, const struct error *failure);
    /* Just before the source reads. A seek may drop what it has read, with no on_frame. */
    void (*on_reading)(void *context);
    void *context;
};

struct player_status {
    bool paused, held, ended;
    double position_s;    /* of the frame given last */
    struct camera camera; /* the same; zero before the first */
    struct meter_reading frames;
    uint64_t pulse; /* rises several times a second, unless the source is stuck */
};

/* A held player gives nothing until it is released. `end_s` is where a replay is set to end, or 0. */
struct player *player_create(struct source *source, const struct player_outputs *outputs, bool held,
                             double end_s);
void player_start(struct player *player);

/* After this, no output is called. */
void player_stop(struct player *player);
void player_destroy(struct player *player);

/* A rate of 0 gives patient frames as fast as they are taken. */
void player_set_pace(struct player *player, double rate, bool loop);
void player_release(struct player *player);

enum player_verb { PLAYER_PAUSE, PLAYER_RESUME, PLAYER_STEP, PLAYER_SEEK };

/* `seconds` is for a seek. -ENOTSUP for a live source. */
int player_command(struct player *player, enum player_verb verb, double seconds, struct error *error);

struct player_status player_describe(struct player *player);
