/* Stands meshes on the table of a real frame, and then varies the frame as other sensors and lights would. */
#pragma once

#include "base/frame.h"
#include "base/random.h"
#include "vision/render/renderer.h"

/* Sets the things' poses, and changes the frame's pixels. `owners` gets, for each pixel, 1 + the index of the
 * thing that it shows, or 0. */
void staging_compose(struct frame *frame, struct placed_mesh *things, int count, struct random *random,
                     uint16_t *owners);
