/* Follows one detector's detections from frame to frame. One thread uses a tracker at a time. */
#pragma once

#include <stdint.h>

#include "protocol/detection.h"

struct tracker;

/* Ids run first_id, first_id + id_step, and so on, so that several trackers never give the same one.
 * Both are at least 1. */
struct tracker *tracker_create(uint64_t first_id, uint64_t id_step);
void tracker_destroy(struct tracker *tracker);

/* Sets `track`, `age_s` and `smoothed` in each detection, and nothing else. Call it for every frame that the
 * detector saw, empty or not, with the frame's stamp and stretch and the detections best first. A new
 * stretch, or a stamp that goes back or leaps ahead, ends every track. */
void tracker_update(struct tracker *tracker, int64_t stamp_ns, uint32_t stretch,
                    struct kinectd_detection *detections, int count);
