/* Non-maximum suppression, by the surface that hypotheses claim. */
#pragma once

#include "vision/objects/hypothesis.h"

void suppress(const struct query *query, const struct verified_list *verified, struct instances *instances);

/* Whether most of what `weaker` claims is also claimed by `stronger`. */
bool contests(const struct scene *scene, const struct verified *weaker, const struct verified *stronger);

/* Sets the byte of each cell that an instance with at least this score claims, and clears the others. */
void mark_explained(const struct scene *scene, const struct instances *instances, float least_score,
                    uint8_t *explained);
