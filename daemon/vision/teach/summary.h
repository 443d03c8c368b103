/* What holds of a model over all its views. */
#pragma once

#include "vision/models/model.h"

/* Also completes the views' boxes, and moves them to the views' own frames. */
void model_sum_up(struct object_model *model);
