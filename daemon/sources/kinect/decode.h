/* The camera's images as they come over the wire, to a frame's pixels. libfreenect can do this too, but takes
 * three times as long, inside its event handling, and for images that are damaged or find no partner. */
#pragma once

#include "vision/sensor/registration.h"

enum { KINECT_PACKED_DEPTH_BYTES = KINECT_PIXELS * KINECT_DISPARITY_BITS / 8 };

void kinect_decode_depth(const struct registration *registration, const uint8_t *packed, uint16_t *depth_mm);

/* Bilinear, from a Bayer mosaic whose rows are G R G R and B G B G in turn. */
void kinect_decode_colour(const uint8_t *mosaic, uint8_t *rgb);
