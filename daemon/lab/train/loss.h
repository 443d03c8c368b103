/* What the network should have said of a view. */
#pragma once

#include "lab/train/view.h"

/* Writes the loss's gradient with respect to each cell's outputs: cross entropy for the classes, absolute
 * error for the box of a cell that is part of a thing, and squared error for that box's quality. */
void loss_gradient(const struct view *view, const struct vote *votes, float *gradients);
