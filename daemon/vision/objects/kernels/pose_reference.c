#include "vision/objects/kernels/comparison_passes.h"
#include "vision/objects/kernels/icp_passes.h"
#include "vision/objects/kernels/pose_kernels.h"

const struct pose_kernels pose_kernels_reference = {icp_sums, compare_view, count_covered};
