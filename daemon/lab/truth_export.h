/* Adds the simulator's ground truth to a scene folder that is being written: mask_visib/, scene_gt.json,
 * objects.json, truth.jsonl and meshes/. Every function accepts a NULL export, and then does nothing. */
#pragma once

#include "sources/source.h"

struct truth_export;

/* NULL if the source is no simulator. The folder must exist. */
struct truth_export *truth_export_create(struct source *source, const char *folder);
void truth_export_destroy(struct truth_export *export);

/* Call it with each frame before taking the next, and with the number that the frame's files have. */
int truth_export_frame(struct truth_export *export, const struct frame *frame, int64_t file_number,
                       struct error *error);

/* Writes the index files. */
int truth_export_finish(struct truth_export *export, struct error *error);
