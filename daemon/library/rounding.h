/* A detection as a subscriber gets it: each number is the one that its JSON gives. */
#pragma once

#include "protocol/detection.h"

struct kinectd_detection detection_rounded(struct kinectd_detection found);
