/* Checks a model against frames, and a lesson against the model that it adds to. */
#pragma once

#include "vision/teach/teach.h"

/* Fails, saying why, if the detector finds the model in none of the frames that the lesson kept, and writes
 * `warning` if it does so only under the default threshold. A lesson that kept none, such as a mesh, passes.
 */
int lesson_check_detection(const struct lesson *lesson, const struct object_model *model,
                           enum cpu_level level, struct workers *workers, struct error *warning,
                           struct error *error);

/* Writes a sentence if the lesson's views look nothing like those of `earlier`, and otherwise "". */
void lesson_compare(const struct lesson *lesson, const struct object_model *earlier, enum cpu_level level,
                    struct workers *workers, struct error *warning);

struct size_fit {
    float factor;                       /* by which the model is larger than the thing in the frame */
    struct kinectd_detection detection; /* in the frame with its depth multiplied by that */
};

/* True if the model is not found in the frame at `min_score`, but is at another size. */
bool lesson_blame_size(const struct object_model *model, const struct frame *frame, double min_score,
                       enum cpu_level level, struct size_fit *fit);
