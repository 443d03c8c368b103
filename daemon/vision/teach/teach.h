/* Builds the templates of an object from its lesson. */
#pragma once

#include "vision/models/lesson.h"
#include "vision/models/models.h"

int object_model_build(const struct lesson *lesson, enum cpu_level level, struct workers *workers,
                       struct object_model **model, struct error *error);
