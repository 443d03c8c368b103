/* Gathers the evidence for and against an aligned view: depth, free space, silhouette, size and colour. */
#pragma once

#include "vision/objects/search/search.h"

/* Sets the verdict's support, evidence and odds, from its candidate and box. */
void verdict_weigh(const struct search *search, struct verdict *verdict);
