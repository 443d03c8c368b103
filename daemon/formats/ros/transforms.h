/* The rigid links between a bag's frames of reference. */
#pragma once

#include "base/geometry.h"
#include "formats/mcap/bag.h"

enum transform_reach {
    STATIC_TRANSFORMS, /* the start of /tf_static */
    ANY_TRANSFORMS,    /* all of it, and the start of /tf, where older drivers repeat their fixed links */
};

/* Finds the motion that takes points in one frame to another. */
bool ros_find_transform(struct mcap_bag *bag, enum transform_reach reach, const char *from, const char *to,
                        struct pose *pose);
