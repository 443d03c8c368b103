/* One or more MCAP files that follow each other in time, read as one stream of messages for each topic.
 * Streams move independently, so topics may be interleaved in any way; where they run side by side, each
 * chunk is unpacked once. One thread at a time may use a bag and its streams. */
#pragma once

#include "formats/mcap/file.h"

struct mcap_topic {
    const struct mcap_channel *about;
    uint64_t messages;
};

struct mcap_bag {
    struct mcap_file **files;
    int file_count;
    struct mcap_topic *topics;
    int topic_count;

    struct mcap_unpacker *unpacker;
    struct mcap_block *blocks; /* unpacked, the last used first */
};

/* `path` is a file, a folder of them, or NAME for NAME.mcap and its further parts. */
int mcap_bag_open(const char *path, struct mcap_bag **bag, struct error *error);

/* Its streams must have been closed. Accepts NULL. */
void mcap_bag_close(struct mcap_bag *bag);

/* NULL if there is none. */
const struct mcap_topic *mcap_bag_topic(const struct mcap_bag *bag, const char *name);

struct mcap_stream;

/* It begins at the first message. The topic's name must outlive it;
 * one that the bag lacks has no messages. */
struct mcap_stream *mcap_stream_open(struct mcap_bag *bag, const char *topic);

/* This and mcap_stream_seek accept NULL. */
void mcap_stream_close(struct mcap_stream *stream);

/* To the first message that was logged at or after this time. */
void mcap_stream_seek(struct mcap_stream *stream, int64_t log_ns);

/* The next message, or NULL if there is none or it was logged after `until_ns`. */
const struct mcap_message *mcap_stream_peek(struct mcap_stream *stream, int64_t until_ns);

/* The same, and moves past it. It stays valid until the stream's next call. */
const struct mcap_message *mcap_stream_take(struct mcap_stream *stream, int64_t until_ns);
