/* The MCAP container (mcap.dev/spec): what its writer and its reader share.
 *
 * A file is the magic, a header, data, a summary that indexes the data, a footer and the magic again. Each is
 * made of records: an opcode, a 64-bit length and the content. Messages lie in compressed, checksummed
 * chunks, and each chunk is followed by a message index for every channel in it. */
#pragma once

#include "formats/bytes.h"
#include "formats/mcap/names.h"

#define MCAP_MAGIC "\x89MCAP0\r\n"
#define ROS1_ENCODING "ros1" /* of a channel's messages */

enum mcap_opcode {
    MCAP_HEADER = 1,
    MCAP_FOOTER,
    MCAP_SCHEMA,
    MCAP_CHANNEL,
    MCAP_MESSAGE,
    MCAP_CHUNK,
    MCAP_MESSAGE_INDEX,
    MCAP_CHUNK_INDEX,
    MCAP_ATTACHMENT,
    MCAP_ATTACHMENT_INDEX,
    MCAP_STATISTICS,
    MCAP_METADATA,
    MCAP_METADATA_INDEX,
    MCAP_SUMMARY_OFFSET,
    MCAP_DATA_END,
};

enum {
    MCAP_MAGIC_BYTES = 8,
    MCAP_HEAD_BYTES = 9, /* a record's opcode and length */
    MCAP_FOOTER_BYTES = MCAP_HEAD_BYTES + 20,
    MCAP_DATA_END_BYTES = MCAP_HEAD_BYTES + 4,
    MCAP_MESSAGE_HEAD_BYTES = 22, /* before its data */
    MCAP_INDEX_ENTRY_BYTES = 16,
    MCAP_MAX_RECORD_BYTES = 256 << 20, /* also of a chunk once unpacked; the largest frame takes 80 MiB */
    MCAP_MAX_CHANNELS = 4096,
};

struct mcap_schema {
    const char *name, *encoding; /* the name is empty where a channel has no schema */
    struct span data;
};

struct mcap_channel {
    const char *topic, *encoding;
    struct span metadata; /* a map's entries, as stored */
    struct mcap_schema schema;
};

struct mcap_message {
    int channel; /* its id less 1, which is its place among a writer's channels */
    uint32_t sequence;
    int64_t log_ns, publish_ns;
    struct span data;
};

struct mcap_chunk_head {
    int64_t start_ns, end_ns;
    uint64_t raw_bytes, stored_bytes;
    uint32_t crc;
    struct span compression;
};

struct mcap_record {
    uint8_t opcode;
    struct byte_cursor content;
};

static inline struct mcap_record mcap_take_record(struct byte_cursor *cursor)
{
    struct mcap_record record = {.opcode = take_u8(cursor)};
    record.content.left = take_span(cursor, take_u64(cursor));
    return record;
}

/* In the year 2116. Later times are clamped, so that sums and differences of two cannot overflow. */
#define MCAP_LATEST_NS (INT64_MAX / 2)

static inline int64_t mcap_take_time(struct byte_cursor *cursor)
{
    uint64_t ns = take_u64(cursor);
    return ns < MCAP_LATEST_NS ? (int64_t)ns : MCAP_LATEST_NS;
}

/* Leaves the cursor at the stored records. */
static inline struct mcap_chunk_head mcap_take_chunk_head(struct byte_cursor *content)
{
    struct mcap_chunk_head head;
    head.start_ns = mcap_take_time(content);
    head.end_ns = mcap_take_time(content);
    head.raw_bytes = take_u64(content);
    head.crc = take_u32(content);
    head.compression = take_counted(content);
    head.stored_bytes = take_u64(content);
    return head;
}

static inline struct mcap_message mcap_take_message(struct byte_cursor *content)
{
    struct mcap_message message = {.channel = take_u16(content) - 1};
    message.sequence = take_u32(content);
    message.log_ns = mcap_take_time(content);
    message.publish_ns = mcap_take_time(content);
    message.data = content->left;
    return message;
}

/* Returns what mcap_end_record needs to fill in the length. */
static inline size_t mcap_begin_record(struct byte_buffer *buffer, enum mcap_opcode opcode)
{
    put_u8(buffer, opcode);
    put_u64(buffer, 0);
    return buffer->size;
}

static inline void mcap_end_record(struct byte_buffer *buffer, size_t content_start)
{
    uint64_t length = buffer->size - content_start;
    memcpy(buffer->bytes + content_start - sizeof length, &length, sizeof length);
}

static inline void mcap_put_text(struct byte_buffer *buffer, const char *text)
{
    put_counted(buffer, span_of_text(text));
}
