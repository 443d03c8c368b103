/* Decides which part of the frame an aligned view accounts for. */
#pragma once

#include "vision/objects/hypothesis.h"

enum { SUPPORT_SAMPLES = 96 };

struct support_sample {
    int count;
    int cells[SUPPORT_SAMPLES]; /* spread evenly over the support */
    struct vec3 points[SUPPORT_SAMPLES];
    int cell_count; /* in the whole support */
    float area_m2;
    float kept; /* the share of the segments' area that cropping left */
};

/* Sets the segments of the checked's support, from its hypothesis and box. */
void support_choose(const struct query *query, const struct comparison *comparison, struct verified *checked);

/* Also sets the support's box in the image. */
void support_sample(const struct query *query, struct verified *checked, struct support_sample *sample);

bool support_has(const struct support *support, int segment);
