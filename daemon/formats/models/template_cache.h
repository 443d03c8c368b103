/* Built templates on disk, a file for each label. The cache only saves time, so it never fails: whatever is
 * missing, stale or damaged is built again. */
#pragma once

#include "vision/models/models.h"

/* NULL unless the file was made from a lesson with this hash, by this version of the features. */
struct object_model *template_cache_read(const char *folder, const char *label, uint64_t lesson_hash);

void template_cache_write(const char *folder, uint64_t lesson_hash, const struct object_model *model);

/* Templates keep traces of the pictures that they came from. */
void template_cache_forget(const char *folder, const char *label);
