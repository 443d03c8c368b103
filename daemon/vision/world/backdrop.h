/* Where a box lies in the picture, and the plane that it stands on or before. */
#pragma once

#include "vision/world/appearance.h"

struct backdrop {
    bool is_found;
    struct plane plane;
    struct vec3 colour; /* its mean red, green and blue; zero without a picture */
};

/* The pixels that a box of the optical frame may cover, within the picture. It may be empty. */
struct kinectd_box2d solid_outline(const struct solid *solid, const struct camera *camera);

/* From a ring of pixels round the outline. */
struct backdrop backdrop_find(const struct frame *frame, struct kinectd_box2d outline);
