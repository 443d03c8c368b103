#include "vision/objects/surface/surface_kernels.h"

#include "base/vector.h"
#include "vision/objects/surface/surface_passes.h"

const struct surface_kernels KERNEL_TABLE(surface) = {compute_maps};
