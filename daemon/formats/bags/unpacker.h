/* The compressions that bags use. */
#pragma once

#include "formats/bytes.h"
#include "protocol/error.h"

#define UNPACK_PAST_THE_LIMIT "a record is past the limit of 256 MiB"

struct unpacker;

struct unpacker *unpacker_create(void);
void unpacker_destroy(struct unpacker *unpacker);

/* Replaces `raw` with the `raw_bytes` that were stored as zstd, lz4, bz2, none or "". Returns what is wrong
 * with the chunk, if anything. */
const char *unpack_chunk(struct unpacker *unpacker, struct span compression, struct span stored,
                         uint64_t raw_bytes, struct byte_buffer *raw);

bool is_zstd(struct span start);

/* The same for one zstd frame that need not say its size. False if it is damaged. */
bool unpack_message(struct unpacker *unpacker, struct span stored, struct byte_buffer *raw);

/* Unpacks a zstd file to one without a name, in $TMPDIR or else /var/tmp, and returns its descriptor. Of a
 * damaged file it gives what comes before the damage, and clears `*is_whole`. */
int unpack_file(int descriptor, const char *path, bool *is_whole, struct error *error);
