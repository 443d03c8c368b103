/* Point-to-plane ICP of a view on measured depth, with each point paired along its line of sight. */
#pragma once

#include "vision/objects/search.h"

struct align_plan {
    int point_count, step_count;
    float first_gate_m, last_gate_m; /* at a metre: they widen with the sensor's noise */
};

void align_view(const struct search *search, const struct view *view, const struct align_plan *plan,
                struct pose *pose);

/* How many times the Kinect's error at a metre to expect at this depth. */
static inline float noise_factor(float depth_m)
{
    return 0.6F + 0.4F * square(depth_m);
}
