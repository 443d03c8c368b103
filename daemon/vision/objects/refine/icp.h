/* Aligns one view with the measured depth. */
#pragma once

#include "vision/objects/hypothesis.h"

struct icp_plan {
    int point_count, silhouette_count, step_count;
    float most_floating; /* for each point on the surface; a worse pose is not worth another step */
    float first_gate_m, last_gate_m; /* at a metre: they widen with the sensor's noise */
};

/* False, with the pose unchanged, if it was too far off to begin. */
bool icp_refine(const struct query *query, const struct view *view, const struct icp_plan *plan,
                struct pose *pose);
