/* Decides which part of the frame an aligned view accounts for. */
#pragma once

#include "vision/objects/search.h"

enum { SUPPORT_SAMPLES = 96 };

struct support_sample {
    int count;
    int cells[SUPPORT_SAMPLES]; /* spread evenly over the support */
    struct vec3 points[SUPPORT_SAMPLES];
    int cell_count; /* in the whole support */
    float area_m2;
    float kept; /* the share of the segments' area that cropping left */
};

/* Sets the verdict's support, from its candidate and box. */
void support_find(const struct search *search, const struct tally *tally, struct verdict *verdict,
                  struct support_sample *sample);

bool support_has(const struct support *support, int segment);
