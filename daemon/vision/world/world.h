/* What the trackers remember, gathered into one list. Safe from any thread. */
#pragma once

#include "vision/world/tracker.h"

struct world;

struct world *world_create(void);
void world_destroy(struct world *world);

/* Replaces a detector's part with what its tracker remembers. Only objects and furniture have one. */
void world_update(struct world *world, enum kinectd_detector detector, const struct tracker *tracker,
                  uint32_t epoch);

/* The entries of an epoch that reach a score, best first. Past the limit, those seen longest ago are left
 * out. Returns how many. */
int world_list(struct world *world, uint32_t epoch, double min_score,
               struct kinectd_detection entries[KINECTD_MAX_DETECTIONS]);
