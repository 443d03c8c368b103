/* The last seconds of a recording, kept compressed in memory until someone asks for them. One thread adds,
 * one thread at a time saves, and any may ask. */
#pragma once

#include "formats/recording/writer.h"

struct recording_ring;
struct recording_save;

struct recording_ring *recording_ring_create(int64_t reach_ns, size_t most_bytes);

/* No save may be under way. Accepts NULL. */
void recording_ring_destroy(struct recording_ring *ring);

/* Copies the chunk. */
void recording_ring_add(struct recording_ring *ring, const struct recording_chunk *chunk);

/* Takes hold of what the ring has now. */
int recording_ring_begin_save(struct recording_ring *ring, const char *path,
                              const struct recording_options *options, struct span origin,
                              struct recording_save **save, struct error *error);

/* Writes that, on any thread, and frees the save. */
int recording_save_finish(struct recording_save *save, struct recording_totals *totals, struct error *error);

bool recording_ring_is_saving(struct recording_ring *ring);
