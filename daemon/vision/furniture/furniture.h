/* Finds furniture in depth. A sparse 3D network votes for boxes, and the exemplar SVMs of Sliding Shapes
 * (Song and Xiao, 2014) verify them. */
#pragma once

#include "base/cpu.h"
#include "vision/findings.h"
#include "vision/sensor/ground.h"

/* One or more classes that were trained together, with their feature basis. Immutable; any thread. */
struct furniture_model;

int furniture_class_count(const struct furniture_model *model);
const char *furniture_class_label(const struct furniture_model *model, int index);

/* Accepts NULL. */
void furniture_model_destroy(struct furniture_model *model);

struct furniture_choice {
    const struct furniture_model *model;
    int index; /* of the class */
};

/* For one thread at a time. Between calls it keeps the cells of earlier views, and nothing of a model. */
struct furniture_detector;

struct furniture_detector *furniture_detector_create(enum cpu_level level);
void furniture_detector_destroy(struct furniture_detector *detector);

/* Reads measured depth only, so the frame need not be inpainted. `ground` is ground_find's for this frame;
 * without an up nothing is found. Overwrites `findings`. Scores are calibrated for a threshold of 0.5.
 *
 * With `camera_to_world` the frame is fused with the earlier ones that had it, and a box is reported if any
 * part of it is in view. With NULL the frame is taken alone, and is not remembered. */
void furniture_detect(struct furniture_detector *detector, const struct frame *frame,
                      const struct ground *ground, const struct furniture_choice *choices, int choice_count,
                      const struct search_options *options, const struct pose *camera_to_world,
                      struct findings *findings);

/* Drops the earlier views. For after a seek, a loop or a jump in the poses. */
void furniture_detector_forget(struct furniture_detector *detector);
