/* Built templates on disk, a file for each label. The cache only saves time, so it never fails: whatever is
 * missing, stale or damaged is built again. */
#pragma once

#include <stddef.h>

#include "vision/models/models.h"

/* NULL unless the file was made from a lesson with this hash, by this version of the features. */
struct object_model *template_cache_read(const char *folder, const char *label, uint64_t lesson_hash);

/* A model that takes memory only for the pages that have been used. */
struct mapped_model {
    const struct object_model *model;
    size_t size;
};

/* Checks the whole file first, as template_cache_read does. */
bool template_cache_map(const char *folder, const char *label, uint64_t lesson_hash,
                        struct mapped_model *mapped);

/* Gives its pages back. It stays valid, and other threads may be reading it. */
void mapped_model_evict(const struct mapped_model *mapped);

void mapped_model_close(const struct mapped_model *mapped);

void template_cache_write(const char *folder, uint64_t lesson_hash, const struct object_model *model);

/* Templates keep traces of the pictures that they came from. */
void template_cache_forget(const char *folder, const char *label);
