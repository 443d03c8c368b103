/* Checks a caller's arrays, and copies them into a frame. Errors name the member of struct kinectd_image. */
#pragma once

#include "base/frame.h"
#include "library/kinectd_vision.h"

/* Sets everything but the frame's number, stamp and stretch. */
int image_to_frame(const struct kinectd_image *image, struct frame_pool *pool, struct frame **frame,
                   struct error *error);

/* `bytes` has one for each of the camera's pixels. */
int image_copy_mask(struct kinectd_array mask, const struct camera *camera, uint8_t *bytes,
                    struct error *error);
