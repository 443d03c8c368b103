/* A frame's brightness at about one pixel to the degree: smooth enough to align by its gradient. */
#pragma once

#include "base/frame.h"

enum { BRIGHTNESS_MOST_PIXELS = 96 * 72 };

struct brightness {
    struct camera camera;
    uint8_t pixels[BRIGHTNESS_MOST_PIXELS];
};

/* False, with nothing set, if the frame has no picture or too small a one. */
bool brightness_measure(const struct frame *frame, struct brightness *image);

/* Both where a point of the optical frame, in front of the camera, is seen. The gradient is the change for
 * each metre that the point moves, and zero where the picture is nearly plain. */
float brightness_at(const struct brightness *image, struct vec3 point);
struct vec3 brightness_gradient(const struct brightness *image, struct vec3 point);
