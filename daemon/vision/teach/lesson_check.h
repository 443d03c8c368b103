/* Checks a lesson against the model that it gave, and against the one that it adds to. */
#pragma once

#include "vision/teach/teach.h"

/* Fails, saying why, if the detector at its default settings finds the model in none of the frames that the
 * lesson kept. A lesson that kept none, such as a mesh, passes. */
int lesson_check_detection(const struct lesson *lesson, const struct object_model *model,
                           enum cpu_level level, struct workers *workers, struct error *error);

/* Writes a sentence if the lesson's views look nothing like those of `earlier`, and otherwise "". */
void lesson_compare(const struct lesson *lesson, const struct object_model *earlier, enum cpu_level level,
                    struct workers *workers, struct error *warning);
