/* Moves hypotheses onto the measured depth. */
#pragma once

#include "vision/objects/hypothesis.h"

enum { COARSE_POINTS = 64 };

/* A short ICP on a few points. False if the pose is too far off. */
bool refine_coarsely(const struct query *query, struct hypothesis *hypothesis);

/* ICP at full resolution. A mesh also takes the view that now faces the camera. */
struct hypothesis refine_finely(const struct query *query, struct hypothesis hypothesis);

/* Of x, y, z and small turns about them, applied on the left, at the place `about` in the optical frame. */
void pose_covariance(const struct query *query, const struct verified *verified, struct vec3 about,
                     double covariance[36]);
