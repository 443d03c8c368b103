/* The inner loops that lay a posed view on the frame. They are plain C, compiled for each level. */
#pragma once

#include "vision/objects/kernels/comparison.h"
#include "vision/objects/kernels/icp_step.h"

struct pose_kernels {
    void (*icp_sums)(const struct icp_step *step, struct icp_sums *sums);
    void (*compare_view)(const struct comparison_task *task, struct comparison *comparison);
};

DECLARE_KERNELS(pose)
