/* Point-to-plane ICP of a view on measured depth, with each point paired along its line of sight. */
#pragma once

#include "vision/objects/search/search.h"

struct align_plan {
    int point_count, rim_count, step_count;
    float most_floating; /* for each point on the surface; a worse pose is not worth another step */
    float first_gate_m, last_gate_m; /* at a metre: they widen with the sensor's noise */
};

/* False, with the pose unchanged, if it was too far off to begin. */
bool align_view(const struct search *search, const struct view *view, const struct align_plan *plan,
                struct pose *pose);
