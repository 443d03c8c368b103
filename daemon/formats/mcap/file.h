/* What an MCAP file holds and roughly where: from its summary or, if that is missing or damaged, from one
 * pass over the heads of its records. The memory that this takes does not grow with the file. */
#pragma once

#include "formats/mcap/walk.h"

/* A stretch of the file, up to the next section. */
struct mcap_section {
    uint64_t offset;
    int64_t end_ns;
    uint64_t channel_bits; /* of every channel that may have messages in it */
};

struct mcap_file_channel {
    struct mcap_channel about;
    uint16_t id, schema_id;
    uint64_t messages;
};

struct mcap_file {
    struct mcap_input input;
    bool is_indexed;
    bool is_ordered; /* no chunk begins earlier than one before it */
    int64_t start_ns, end_ns;
    struct byte_buffer sections, channels;

    struct byte_buffer schemas, metadata_offsets;
    uint16_t *channel_places; /* by id: 1 + its place among the channels, or 0 */
    size_t declared_bytes;
    uint64_t block_count, blocks_per_section;
    int64_t latest_start_ns;
};

int mcap_file_open(const char *path, struct mcap_unpacker *unpacker, struct mcap_file **file,
                   struct error *error);
void mcap_file_close(struct mcap_file *file);

/* Channels may share a bit. */
static inline uint64_t mcap_channel_bit(uint16_t id)
{
    return UINT64_C(1) << id % 64;
}

/* NULL if the file declares no such channel. */
struct mcap_file_channel *mcap_file_channel(const struct mcap_file *file, uint16_t id);

/* From the first metadata record of this name. NULL if there is none. Release with free(). */
char *mcap_file_metadata(struct mcap_file *file, const char *name, const char *key);

/* Reads the whole file to check what lies between its chunks, unless damage is known already. */
void mcap_file_verify(struct mcap_file *file);
