/* Boxes for real rooms, whose pixels have classes but whose furniture has no boxes. The network, which
 * learned boxes from rendered meshes, votes with the cells that truly are of each class; each box is then
 * fitted to those cells and to the space that is seen to be empty. */
#pragma once

#include "lab/train/view.h"

/* Overwrites the votes' beliefs. */
void fit_things(const struct view *view, struct vote *votes, int class_count, struct election *election,
                struct things *things);
