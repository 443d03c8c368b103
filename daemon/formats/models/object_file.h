/* Taught objects on disk: the lesson in a model archive, and its templates in a cache. */
#pragma once

#include "vision/teach/teach.h"

/* Atomic: whatever was at the path stays whole until the new file is. */
int object_file_write(const char *path, const struct lesson *lesson, struct error *error);

int object_file_read(const char *path, struct lesson *lesson, struct error *error);

/* The file's templates, from the cache folder if they are there, and otherwise built and put there.
 * A cache that is NULL, damaged or read-only costs time and nothing else. */
int object_file_load(const char *path, const char *cache_folder, enum cpu_level level,
                     struct workers *workers, struct object_model **model, struct error *error);
