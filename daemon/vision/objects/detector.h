/* The inside of an object detector, for the files that report on its last search. */
#pragma once

#include "vision/objects/propose/propose.h"

struct object_detector {
    enum cpu_level level;
    struct network screen, verifiers[2];
    struct scene scene;
    struct query query;

    /* What the stages gave. */
    uint8_t *explained;
    struct regions regions;
    struct seeds seeds;
    struct matched_seeds matched[2]; /* by round */
    struct hypotheses proposed, shortlist;
    struct verified_list verified;
    struct instances instances;
};

struct kinectd_detection instance_detection(const struct query *query, const struct instance *instance);

/* `plane` may be NULL. */
static inline void detection_set_support(struct kinectd_detection *detection, const struct plane *plane)
{
    detection->has_support = plane != NULL;
    if (plane) {
        vec3_to_array(plane->normal, detection->support.normal);
        detection->support.offset_m = plane->offset_m;
    }
}
