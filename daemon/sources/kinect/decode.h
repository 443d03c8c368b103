/* A depth image as it comes over the wire, to a frame's pixels. libfreenect can do this too, but takes
 * three times as long, inside its event handling, and with stale data where packets were lost. */
#pragma once

#include "vision/sensor/registration.h"

enum { KINECT_PACKED_DEPTH_BYTES = KINECT_PIXELS * KINECT_DISPARITY_BITS / 8 };

void kinect_decode_depth(const struct registration *registration, const uint8_t *packed, uint16_t *depth_mm);
