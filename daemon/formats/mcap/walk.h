/* Steps from record to record of a file, and finds its footing again after damage, which it notes. */
#pragma once

#include "formats/mcap/input.h"

#define MCAP_CUT_SHORT "the file is cut short"

struct mcap_place {
    uint8_t opcode;
    uint64_t offset, end;
    int64_t start_ns, end_ns; /* of a chunk or a message. No checksum covers these. */
};

/* Gives the first record from *offset that begins before `limit`, and moves *offset past it. */
bool mcap_walk(struct mcap_input *input, uint64_t *offset, uint64_t limit, struct mcap_place *place);

/* The whole record, until the input's next read. */
static inline struct span mcap_read_place(struct mcap_input *input, const struct mcap_place *place)
{
    return mcap_input_read(input, place->offset, place->end - place->offset);
}

struct mcap_unpacker;

struct mcap_unpacker *mcap_unpacker_create(void);
void mcap_unpacker_destroy(struct mcap_unpacker *unpacker);

/* Replaces `records` with those in a chunk, or with any other record itself. A damaged chunk gives none.
 * Returns the offset at which to walk on. */
uint64_t mcap_unpack(struct mcap_unpacker *unpacker, struct mcap_input *input, const struct mcap_place *place,
                     struct byte_buffer *records);

/* Whether a whole metadata or attachment record is what it claims to be. */
bool mcap_record_is_sound(struct span record);
