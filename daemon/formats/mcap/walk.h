/* Steps from record to record of a file, and finds its footing again after damage, which it notes. */
#pragma once

#include "formats/bags/input.h"
#include "formats/bags/unpacker.h"

/* Gives the first record from *offset that begins before `limit`, and moves *offset past it. */
bool mcap_walk(struct bag_input *input, uint64_t *offset, uint64_t limit, struct bag_place *place);

/* Replaces `records` with those in a chunk, or with any other record itself. A damaged chunk gives none.
 * Returns the offset at which to walk on. */
uint64_t mcap_unpack(struct unpacker *unpacker, struct bag_input *input, const struct bag_place *place,
                     struct byte_buffer *records);

/* Whether a whole metadata or attachment record is what it claims to be. */
bool mcap_record_is_sound(struct span record);
