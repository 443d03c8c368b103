/* What the network should have said of a view. */
#pragma once

#include "lab/train/data/sample.h"

/* Writes the loss's gradient with respect to each cell's outputs: cross entropy for the classes, absolute
 * error for the box of a cell that is part of an instance, and squared error for that box's predicted IoU. */
void loss_gradient(const struct sample *sample, const float *outputs, float *gradients);
