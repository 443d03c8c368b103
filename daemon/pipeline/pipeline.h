/* The running pipeline: a source's thread and the two lanes. Results leave through callbacks.
 *
 *     source ─┬─ objects, unknown, the world
 *             ├─ furniture
 *             └─ on_frame
 */
#pragma once

#include "pipeline/lanes.h"
#include "pipeline/player.h"
#include "pipeline/pose_feed.h"

struct pipeline_outputs {
    /* On the source's thread, as for a player. Each frame comes here before the lanes get it. */
    void (*on_frame)(void *context, struct frame *frame, bool patient);
    void (*on_end)(void *context, const struct error *failure);
    /* All the messages of one detector come on one thread. */
    lane_callback *on_result;
    void *context;
};

/* The members do not change, and each is safe from any thread. */
struct pipeline {
    struct source *source;
    struct provenance provenance;
    struct player *player;
    struct pose_feed *poses;

    struct pipeline_outputs outputs;
    struct lanes *lanes;
    struct stored_messages *stored; /* NULL unless they stand in for the lanes */
};

/* Opens the source. Configure the pipeline, then start its player. */
int pipeline_open(const struct settings *settings, const struct pipeline_outputs *outputs,
                  struct pipeline **pipeline, struct error *error);

/* Ends the threads, once the lanes have finished what they were given. Call it once,
 * before pipeline_close. */
void pipeline_stop(struct pipeline *pipeline);
void pipeline_close(struct pipeline *pipeline);

/* Applies the live settings and the models to the frames that follow, and to one that stands paused. */
void pipeline_configure(struct pipeline *pipeline, const struct settings *settings, struct model_set *models);

struct detector_status pipeline_describe_detector(const struct pipeline *pipeline,
                                                  enum kinectd_detector detector);
