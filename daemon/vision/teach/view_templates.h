/* Turns one masked image of an object into its view and its root templates. */
#pragma once

#include "vision/models/model.h"

struct view_templates {
    struct view view; /* its box is in the camera's frame, and bounds only what was seen */
    bool is_usable;   /* false if the image shows too little */
    int template_count;
    struct anchored_template *templates;
    struct patch_key *keys; /* one for each */
};

struct extraction {
    enum cpu_level level;
    float spacing_m; /* between templates */
    int most_templates;
    bool is_rendering;           /* so its mask is exact, and its box is known */
    const struct plane *support; /* may be NULL */
};

void view_templates_extract(const struct rgbd_image *image, const uint8_t *mask,
                            const struct extraction *plan, struct view_templates *taken);
