/* The daemon's lanes, each on a thread of its own. Every frame is located on the thread that offers it; each
 * lane then searches the newest, within its top rates. Safe from any thread, but only one may offer frames.
 */
#pragma once

#include "pipeline/lane.h"
#include "pipeline/meter.h"

struct lanes;

struct detector_status {
    bool active;
    uint64_t skipped;
    struct meter_reading messages;
};

/* The callback runs on the lanes' threads. The provenance must outlive the lanes. */
struct lanes *lanes_create(const struct settings *settings, const struct provenance *provenance,
                           lane_callback *callback, void *context);

/* Finishes the frames that are waiting, and ends the threads. Call it once, before lanes_destroy. */
void lanes_finish(struct lanes *lanes);
void lanes_destroy(struct lanes *lanes);

/* For the frames that follow; until the first call nothing is detected. It takes its own hold of the models.
 * A detector that stops gives one last, empty message. */
void lanes_configure(struct lanes *lanes, const struct tuning *tuning, struct model_set *models);

/* A patient caller waits for each lane to be free, and its frame is never skipped for a top rate. */
void lanes_offer(struct lanes *lanes, struct frame *frame, bool patient);

/* Searches the last frame again, whatever the top rates. It adds no evidence to any track. */
void lanes_redo(struct lanes *lanes);

struct detector_status lanes_describe(struct lanes *lanes, enum kinectd_detector detector);
