/* Moves depth onto the pixel grid of a colour camera. */
#pragma once

#include "base/frame.h"

/* Fills the frame's depth. The nearest surface wins, and what the depth camera did not see has no depth. */
void reproject_depth(const uint16_t *depth_mm, const struct camera *depth_camera,
                     const struct pose *depth_to_colour, struct frame *frame);
