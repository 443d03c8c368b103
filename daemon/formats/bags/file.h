/* One file of a bag, whatever its container: its channels, and roughly where their messages lie.
 *
 * To its readers a file is a row of blocks at rising offsets, each of which unpacks to some messages: the
 * chunks of MCAP and of ROS 1, or the rows of SQLite. Channels and messages have MCAP's form. The memory
 * that a file takes does not grow with its length. */
#pragma once

#include "formats/bags/input.h"
#include "formats/bags/unpacker.h"

/* A stretch of the file, up to the next section. */
struct bag_section {
    uint64_t offset;
    int64_t end_ns;
    uint64_t channel_bits; /* of every channel that may have messages in it */
};

struct bag_file_channel {
    struct mcap_channel about;
    uint16_t id, schema_id;
    uint64_t messages;
};

struct bag_file {
    const struct bag_container *container;
    void *state; /* the container's own */
    struct bag_input input;
    struct unpacker *unpacker;
    bool is_indexed;
    bool is_ordered; /* no block begins earlier than one before it */
    int64_t start_ns, end_ns;
    struct byte_buffer sections, channels;

    uint16_t *channel_places; /* by id: 1 + its place among the channels, or 0 */
    size_t declared_bytes;
    uint64_t block_count, blocks_per_section;
    int64_t latest_start_ns;
};

struct bag_container {
    const char *kind; /* for people */
    const char *signature;
    uint64_t first_offset;
    /* Declares the channels, counts their messages and adds the blocks. Damage is noted, and is no error. */
    int (*read_contents)(struct bag_file *file, struct error *error);
    /* Gives the first block from *offset that begins before `limit`, and moves *offset past it. It may leave
     * out blocks that have none of the channels. */
    bool (*next_block)(struct bag_file *file, uint64_t *offset, uint64_t limit, uint64_t channel_bits,
                       struct bag_place *place);
    /* Replaces `records` with the block's; a damaged one has none. Returns the offset at which to go on. */
    uint64_t (*unpack)(struct bag_file *file, const struct bag_place *place, struct byte_buffer *records);
    /* Moves past one record. False if that was no message. */
    bool (*take_message)(struct byte_cursor *records, struct mcap_message *message);
    void (*close)(struct bag_file *file); /* may be NULL */
};

extern const struct bag_container MCAP_CONTAINER, ROS1_CONTAINER, SQLITE_CONTAINER;

/* Tells the container from the contents. The unpacker must outlive the file. */
int bag_file_open(const char *path, struct unpacker *unpacker, struct bag_file **file, struct error *error);
void bag_file_close(struct bag_file *file);

/* Channels may share a bit. */
static inline uint64_t bag_channel_bit(uint16_t id)
{
    return UINT64_C(1) << id % 64;
}

/* NULL if the file declares no such channel. */
struct bag_file_channel *bag_file_channel(const struct bag_file *file, uint16_t id);

/* The rest is for containers. */

/* Copies the texts. NULL if the id is taken or the file is past its limits. */
struct bag_file_channel *bag_file_declare(struct bag_file *file, uint16_t id, struct span topic,
                                          struct span encoding, struct span metadata, struct span type);
bool bag_file_is_past_limits(const struct bag_file *file);

/* In the order of their offsets. */
void bag_file_add_block(struct bag_file *file, const struct bag_place *place, uint64_t channel_bits);

/* Keeps the channels, with no messages. */
void bag_file_forget_blocks(struct bag_file *file);
