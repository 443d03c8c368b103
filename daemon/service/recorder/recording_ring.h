/* The last seconds of a recording, kept compressed in memory until someone asks for them. One thread adds,
 * one thread at a time saves, and any may ask. */
#pragma once

#include "formats/recording/writer.h"

struct recording_ring;

struct recording_ring *recording_ring_create(int64_t reach_ns, size_t most_bytes);

/* Waits for a save that is under way. Accepts NULL. */
void recording_ring_destroy(struct recording_ring *ring);

/* Copies the chunk. */
void recording_ring_add(struct recording_ring *ring, const struct recording_chunk *chunk);

/* Writes what the ring holds now, on a thread of its own, and waits for that at most `patience_ns`. A failure
 * after that is logged. */
int recording_ring_save(struct recording_ring *ring, const char *path,
                        const struct recording_options *options, struct span origin, int64_t patience_ns,
                        struct error *error);

bool recording_ring_is_saving(struct recording_ring *ring);
