/* The inside of an object detector, for the files that explain it. */
#pragma once

#include "vision/objects/search/search.h"

struct object_detector {
    enum cpu_level level;
    struct search search;
};

struct kinectd_detection verdict_detection(const struct search *search, const struct verdict *verdict);
