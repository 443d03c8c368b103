/* The inner loops that lay a posed view on the frame. They are plain C, compiled for each level. */
#pragma once

#include "vision/objects/kernels/comparison.h"
#include "vision/objects/kernels/icp_step.h"

struct pose_kernels {
    void (*icp_sums)(const struct icp_step *step, struct icp_sums *sums);
    void (*compare_view)(const struct comparison_task *task, struct comparison *comparison);

    /* How many of the points, which are in the cloud's frame, lie within reach of it. */
    int (*count_covered)(const struct view_cloud *cloud, const struct vec3 *points, int count, float reach_m);
};

DECLARE_KERNELS(pose)
