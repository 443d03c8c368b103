/* Point-to-plane ICP of a view on measured depth, with each point paired along its line of sight. */
#pragma once

#include "vision/objects/search.h"

struct align_plan {
    int point_count, step_count;
    int rim_stride;                  /* 1 to use every point of the rim */
    float first_gate_m, last_gate_m; /* at a metre: they widen with the sensor's noise */
};

void align_view(const struct search *search, const struct view *view, const struct align_plan *plan,
                struct pose *pose);
