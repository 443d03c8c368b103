#include "vision/sensor/surface_kernels.h"
#include "vision/sensor/surface_passes.h"

const struct surface_kernels surface_kernels_reference = {compute_maps};
