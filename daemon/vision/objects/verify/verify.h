/* Gives each hypothesis its odds of being right. */
#pragma once

#include "vision/objects/hypothesis.h"

/* Refines each finely, lays it on the frame, and adds it to `verified` while there is room. */
void verify_all(const struct query *query, const struct hypotheses *hypotheses,
                struct verified_list *verified);

/* The same for one, at the pose that it has. */
void verify(const struct query *query, const struct hypothesis *hypothesis, struct verified *verified);

/* Refines each coarsely. The shortlist has those that are then worth verifying, best first. */
void screen_all(const struct query *query, const struct hypotheses *proposed, struct hypotheses *shortlist);

/* Refines one that was proposed on a segment, and measures what the screen reads. False if it is hopeless. */
bool screen(const struct query *query, struct hypothesis *hypothesis, float features[FEATURE_COUNT]);
