#include "vision/sensor/surface_kernels.h"

#include "base/vector.h"
#include "vision/sensor/surface_passes.h"

const struct surface_kernels KERNEL_TABLE(surface) = {compute_maps};
