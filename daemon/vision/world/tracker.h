/* Follows one detector's detections from frame to frame, and remembers them. One thread at a time.
 *
 * For each frame: tracker_begin, then the search if there is one, then tracker_end. */
#pragma once

#include "vision/findings.h"
#include "vision/world/viewpoint.h"

enum { TRACKER_MOST_PRIORS = 40 };

struct tracker;

/* The trackers of different detectors never give the same id. */
struct tracker *tracker_create(enum kinectd_detector detector);
void tracker_destroy(struct tracker *tracker);

/* Ends the tracks whose label `keeps` refuses; all, if it is NULL. */
void tracker_prune(struct tracker *tracker, bool (*keeps)(const void *context, const char *label),
                   const void *context);

/* Predicts each track into the frame, and looks for it there. A new epoch ends every track. The frame must
 * stay held until tracker_end. */
void tracker_begin(struct tracker *tracker, const struct frame *frame, const struct viewpoint *viewpoint);

/* Where the search should look first, likeliest first: nowhere after a cut. Returns how many. */
int tracker_priors(const struct tracker *tracker, struct object_prior priors[TRACKER_MOST_PRIORS]);

/* Whether the clouds alone can account for this frame: all that the last one showed is there and still. */
bool tracker_can_follow(const struct tracker *tracker);

/* Whether a track awaits a second opinion, or has just gone from its place. */
bool tracker_is_unsettled(const struct tracker *tracker);

/* Rewrites the findings, best first: it raises scores by earlier evidence, and adds what is seen though the
 * search missed it or was not run. Those that reach `least_score` get their track's id. */
void tracker_end(struct tracker *tracker, struct findings *findings, bool is_searched, double least_score);

/* What is remembered, in the world's frame: the most recently seen, if there are too many. Returns how many.
 */
int tracker_recall(const struct tracker *tracker, struct kinectd_detection entries[KINECTD_MAX_DETECTIONS]);
