/* A lane turns frames into messages: it prepares, detects and tracks. The daemon gives each lane a thread,
 * and the lab calls them in turn. One thread at a time. */
#pragma once

#include "pipeline/model_set.h"
#include "pipeline/report.h"

enum lane_kind { LANE_OBJECTS, LANE_FURNITURE, LANE_COUNT };

struct lane_result {
    struct kinectd_message *message;
    const struct object_detector *search; /* what objects or parts just did; NULL for furniture */
};

/* The result lasts for the call. */
typedef void lane_callback(void *context, const struct lane_result *result);

struct lane;

/* Only the object lane uses the workers. They and the provenance must outlive the lane. */
struct lane *lane_create(enum lane_kind kind, enum cpu_level level, struct workers *workers,
                         const struct provenance *provenance, lane_callback *callback, void *context);
void lane_destroy(struct lane *lane);

/* A bit for each detector that the lane runs. */
unsigned lane_detectors(enum lane_kind kind);

/* Gives a message for each of the lane's detectors that is among `detectors` and has a model. The object lane
 * writes the frame's filled depth when it runs, and no other thread may read that. */
void lane_process(struct lane *lane, struct frame *frame, const struct model_set *models,
                  const struct tuning *tuning, unsigned detectors);
