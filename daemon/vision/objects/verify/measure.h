/* Gathers the features for and against an aligned view: depth, free space, silhouette, size and colour. */
#pragma once

#include "vision/objects/hypothesis.h"

/* Sets the checked's support, features and odds, from its hypothesis and box. */
void checked_weigh(const struct query *query, struct verified *checked);
