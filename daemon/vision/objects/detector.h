/* The inside of an object detector, for the files that explain it. */
#pragma once

#include "vision/objects/hypothesis.h"

struct object_detector {
    enum cpu_level level;
    struct scene scene;
    struct query query;
    struct seeds placed, seeds;
    struct hypotheses proposed, shortlist;
    struct verified_list verified, ranked;
};

struct kinectd_detection checked_detection(const struct query *query, const struct verified *checked);
