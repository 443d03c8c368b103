/* Writes frames as a BOP scene folder, without loss. From its first frame on, the folder can be read
 * whenever writing stops. */
#pragma once

#include "base/frame.h"

struct scene_writer;

/* The folder must be new or empty. */
int scene_writer_create(const char *path, int threads, struct scene_writer **writer, struct error *error);

/* Takes its own hold on the frame. `*file_number` is the frame's number or, where that does not rise, the
 * next that is free. */
int scene_writer_add(struct scene_writer *writer, struct frame *frame, int64_t *file_number,
                     struct error *error);

/* Writes the frames that are still waiting, even after a failure, and frees the writer. */
int scene_writer_finish(struct scene_writer *writer, struct error *error);
