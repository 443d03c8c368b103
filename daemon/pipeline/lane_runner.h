/* A lane on a thread of its own: it takes the newest frame, keeps to the top rates, and counts. Runners share
 * no lock with each other. Safe from any thread. */
#pragma once

#include "pipeline/lane.h"
#include "pipeline/meter.h"

struct lane_runner;

struct detector_status {
    bool active;
    uint64_t skipped;
    struct meter_reading messages;
};

/* The callback runs on the runner's thread. */
struct lane_runner *lane_runner_create(enum lane_kind kind, const struct settings *settings,
                                       const struct provenance *provenance, lane_callback *callback,
                                       void *context);

/* Finishes the frame that is waiting, and ends the thread. Call it once, before lane_runner_destroy. */
void lane_runner_finish(struct lane_runner *runner);
void lane_runner_destroy(struct lane_runner *runner);

/* For the frames that follow. It takes its own hold of the models.
 * Until the first call nothing is detected. */
void lane_runner_configure(struct lane_runner *runner, const struct tuning *tuning, struct model_set *models);

/* A patient caller waits for its turn, and its frame is never skipped for a top rate. */
void lane_runner_offer(struct lane_runner *runner, struct frame *frame, bool patient);

struct detector_status lane_runner_describe(struct lane_runner *runner, enum kinectd_detector detector);
