#include "vision/objects/surface/surface_kernels.h"
#include "vision/objects/surface/surface_passes.h"

const struct surface_kernels surface_kernels_reference = {compute_maps};
