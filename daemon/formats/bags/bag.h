/* One or more files that follow each other in time, read as one stream of messages for each topic.
 * Messages come unpacked, and in CDR if their topic has a known type.
 * Streams move independently, so topics may be interleaved in any way; where they run side by side, each
 * chunk is unpacked once. One thread at a time may use a bag and its streams. */
#pragma once

#include "formats/bags/file.h"
#include "formats/ros/encode.h"

struct bag_topic {
    const struct mcap_channel *about;
    enum ros_type type; /* ROS_TYPE_COUNT for any other */
    uint64_t messages;
};

struct bag {
    struct bag_file **files;
    int file_count;
    struct bag_topic *topics;
    int topic_count;

    struct unpacker *unpacker;
    struct bag_block *blocks; /* unpacked, the last used first */
};

/* `path` is a file, a folder of them, or NAME for NAME.mcap and its further parts. */
int bag_open(const char *path, struct bag **bag, struct error *error);

/* Its streams must have been closed. Accepts NULL. */
void bag_close(struct bag *bag);

/* Whether a folder's file of this name belongs to a bag. */
bool bag_takes_name(const char *name);

/* When its last message was logged. */
int64_t bag_end_ns(const struct bag *bag);

/* Fails if the disk could not read some part of it. */
int bag_check_reads(const struct bag *bag, struct error *error);

/* NULL if there is none. */
const struct bag_topic *bag_topic(const struct bag *bag, const char *name);

struct bag_stream;

/* It begins at the first message. The topic's name must outlive it;
 * one that the bag lacks has no messages. */
struct bag_stream *bag_stream_open(struct bag *bag, const char *topic);

/* This and bag_stream_seek accept NULL. */
void bag_stream_close(struct bag_stream *stream);

/* To the first message that was logged at or after this time. */
void bag_stream_seek(struct bag_stream *stream, int64_t log_ns);

/* The next message, or NULL if there is none or it was logged after `until_ns`. */
const struct mcap_message *bag_stream_peek(struct bag_stream *stream, int64_t until_ns);

/* The same, and moves past it. It stays valid until the stream's next call. */
const struct mcap_message *bag_stream_take(struct bag_stream *stream, int64_t until_ns);
