#include "vision/objects/kernels/pose_kernels.h"
#include "base/vector.h"
#include "vision/objects/kernels/comparison_passes.h"
#include "vision/objects/kernels/icp_passes.h"

const struct pose_kernels KERNEL_TABLE(pose) = {icp_sums, compare_view, count_covered};
