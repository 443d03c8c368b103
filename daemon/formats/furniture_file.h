/* Furniture models on disk: a model archive of kind "furniture", with one or more classes. */
#pragma once

#include "vision/furniture/furniture.h"

int furniture_file_read(const char *path, struct furniture_model **model, struct error *error);
