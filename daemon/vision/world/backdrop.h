/* The plane that a thing stands on, or before. */
#pragma once

#include "base/frame.h"

struct backdrop {
    bool is_found;
    struct plane plane;
    struct vec3 colour; /* its mean red, green and blue; zero without a picture */
};

/* From a ring of pixels round the outline. */
struct backdrop backdrop_find(const struct frame *frame, struct kinectd_box2d outline);
