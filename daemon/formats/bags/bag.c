#include "formats/bags/bag.h"

#include <errno.h>

#include "base/files.h"
#include "base/log.h"
#include "formats/ros/ros1.h"

enum { SPARE_BLOCKS = 4 }; /* kept for a stream that runs just behind another */

/* The records of a chunk, or a message that lies outside any. */
struct bag_block {
    const struct bag_file *file;
    uint64_t offset, next_offset;
    struct byte_buffer records;
    int holders;
    struct bag_block *next;
};

struct bag_stream {
    struct bag *bag;
    const char *topic;
    int64_t from_ns;

    int file;
    uint64_t channel_bits; /* of the topic, in that file */
    size_t section;
    uint64_t offset;
    struct bag_block *block;
    struct byte_cursor records; /* what is left of the block */

    bool has_message;
    struct mcap_message message;
    struct byte_buffer unpacked, rewritten; /* its data, where that is not as stored */
};

const struct bag_topic *bag_topic(const struct bag *bag, const char *name)
{
    for (int i = 0; i < bag->topic_count; i++)
        if (strcmp(bag->topics[i].about->topic, name) == 0)
            return &bag->topics[i];
    return NULL;
}

static void add_topics(struct bag *bag, const struct bag_file *file)
{
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct bag_file_channel); i++) {
        const struct bag_file_channel *channel = BUFFER_ITEMS(&file->channels, struct bag_file_channel) + i;
        const struct bag_topic *known = bag_topic(bag, channel->about.topic);
        if (known) {
            bag->topics[known - bag->topics].messages += channel->messages;
        } else {
            RESIZE(bag->topics, bag->topic_count + 1);
            bag->topics[bag->topic_count++] =
                (struct bag_topic){&channel->about, ros_channel_type(&channel->about), channel->messages};
        }
    }
}

/* Files stay in the order of their first messages. */
static int add_file(struct bag *bag, const char *path, struct error *error)
{
    struct bag_file *file;
    int status = bag_file_open(path, bag->unpacker, &file, error);
    if (status < 0)
        return status;
    bag_input_rest(&file->input);
    add_topics(bag, file);
    bag->files = memory_resize(bag->files, bag->file_count + 1, sizeof(void *));
    int place = bag->file_count++;
    for (; place > 0 && bag->files[place - 1]->start_ns > file->start_ns; place--)
        bag->files[place] = bag->files[place - 1];
    bag->files[place] = file;
    return 0;
}

/* Takes the path. A crash can leave a last part that is empty, which should not cost the others. */
static int add_part(struct bag *bag, char *path, bool is_alone, struct error *error)
{
    int status = add_file(bag, path, error);
    free(path);
    if (status == 0 || is_alone || status == -EIO)
        return status;
    log_line(LOG_WARNING, "skipped a file: %s", error->text);
    return 0;
}

/* 'rosbag reindex' and 'rosbag compress' leave the old file as NAME.orig.bag. */
bool bag_takes_name(const char *name)
{
    static const char *const suffixes[] = {".mcap", ".mcap.zstd", ".db3", ".db3.zstd", ".bag", ".bag.active"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (path_has_suffix(name, suffixes[i]))
            return !path_has_suffix(name, ".orig.bag");
    return false;
}

/* 'ros2 bag play' unpacks a compressed file beside it, and may be stopped halfway. */
static bool is_part(const char *folder, const char *name)
{
    char *compressed = memory_format("%s/%s.zstd", folder, name);
    bool is_copy = file_exists(compressed);
    free(compressed);
    return bag_takes_name(name) && !is_copy;
}

static int add_folder(struct bag *bag, const char *path, struct error *error)
{
    struct folder_listing listing = {0};
    int status = folder_list(path, "", &listing, error), count = 0;
    for (int i = 0; i < listing.count; i++)
        count += is_part(path, listing.names[i]);
    for (int i = 0; i < listing.count && status == 0; i++)
        if (is_part(path, listing.names[i]))
            status = add_part(bag, memory_format("%s/%s", path, listing.names[i]), count == 1, error);
    folder_listing_clear(&listing);
    return status;
}

static int add_parts(struct bag *bag, const char *stem, struct error *error)
{
    char *path;
    for (int number = 1; file_exists(path = mcap_part_path(stem, number)); number++)
        if (add_part(bag, path, false, error) < 0)
            return -EIO;
    free(path);
    return 0;
}

int bag_open(const char *path, struct bag **bag, struct error *error)
{
    struct bag *opened = NEW(struct bag, 1);
    opened->topics = NEW(struct bag_topic, 0); /* never NULL, so that loops may run to its end */
    opened->unpacker = unpacker_create();
    int status = file_exists(path) ? 0 : add_parts(opened, path, error);
    if (status == 0 && opened->file_count == 0)
        status = folder_exists(path) ? add_folder(opened, path, error) : add_file(opened, path, error);
    if (status == 0 && opened->file_count == 0)
        status = FAIL(error, EINVAL, "%s holds no file that can be read", path);
    if (status < 0) {
        bag_close(opened);
        return status;
    }
    *bag = opened;
    return 0;
}

void bag_close(struct bag *bag)
{
    if (!bag)
        return;
    for (struct bag_block *block = bag->blocks, *next; block; block = next) {
        next = block->next;
        free(block->records.bytes);
        free(block);
    }
    for (int i = 0; i < bag->file_count; i++)
        bag_file_close(bag->files[i]);
    unpacker_destroy(bag->unpacker);
    free(bag->files);
    free(bag->topics);
    free(bag);
}

int64_t bag_end_ns(const struct bag *bag)
{
    int64_t end_ns = 0;
    for (int i = 0; i < bag->file_count; i++)
        end_ns = bag->files[i]->end_ns > end_ns ? bag->files[i]->end_ns : end_ns;
    return end_ns;
}

int bag_check_reads(const struct bag *bag, struct error *error)
{
    for (int i = 0; i < bag->file_count; i++)
        if (bag_input_check(&bag->files[i]->input, error) < 0)
            return -EIO;
    return 0;
}

static struct bag_block *hold_block(struct bag *bag, struct bag_file *file, const struct bag_place *place)
{
    struct bag_block **link = &bag->blocks, **stalest = NULL;
    int spare = 0;
    for (; *link && ((*link)->file != file || (*link)->offset != place->offset); link = &(*link)->next)
        if ((*link)->holders == 0 && ++spare >= SPARE_BLOCKS)
            stalest = link;
    bool is_unpacked = *link != NULL;
    if (!is_unpacked && stalest)
        link = stalest;
    struct bag_block *block = *link ? *link : NEW(struct bag_block, 1);
    *link = block->next;
    block->next = bag->blocks;
    bag->blocks = block;
    if (!is_unpacked) {
        block->file = file;
        block->offset = place->offset;
        block->next_offset = file->container->unpack(file, place, &block->records);
    }
    block->holders++;
    return block;
}

static void release_block(struct bag_stream *stream)
{
    if (stream->block)
        stream->block->holders--;
    stream->block = NULL;
    stream->records = (struct byte_cursor){0};
}

static void enter_file(struct bag_stream *stream, int index)
{
    if (stream->file != index && stream->file < stream->bag->file_count)
        bag_input_rest(&stream->bag->files[stream->file]->input);
    stream->file = index;
    stream->section = stream->offset = stream->channel_bits = 0;
    if (index == stream->bag->file_count)
        return;
    const struct byte_buffer *channels = &stream->bag->files[index]->channels;
    for (size_t i = 0; i < BUFFER_COUNT(channels, struct bag_file_channel); i++) {
        const struct bag_file_channel *channel = BUFFER_ITEMS(channels, struct bag_file_channel) + i;
        if (strcmp(channel->about.topic, stream->topic) == 0)
            stream->channel_bits |= bag_channel_bit(channel->id);
    }
}

struct bag_stream *bag_stream_open(struct bag *bag, const char *topic)
{
    struct bag_stream *stream = NEW(struct bag_stream, 1);
    stream->bag = bag;
    stream->topic = topic;
    enter_file(stream, 0);
    return stream;
}

void bag_stream_close(struct bag_stream *stream)
{
    if (!stream)
        return;
    release_block(stream);
    free(stream->unpacked.bytes);
    free(stream->rewritten.bytes);
    free(stream);
}

void bag_stream_seek(struct bag_stream *stream, int64_t log_ns)
{
    if (!stream)
        return;
    release_block(stream);
    stream->has_message = false;
    stream->from_ns = log_ns;
    enter_file(stream, 0);
}

/* The next chunk or lone message of this file that may hold a wanted message. */
static bool find_block(struct bag_stream *stream, struct bag_file *file, struct bag_place *place)
{
    const struct bag_section *sections = BUFFER_ITEMS(&file->sections, struct bag_section);
    for (size_t count = BUFFER_COUNT(&file->sections, struct bag_section); stream->section < count;
         stream->section++) {
        const struct bag_section *section = &sections[stream->section];
        if (!(section->channel_bits & stream->channel_bits) || section->end_ns < stream->from_ns)
            continue;
        if (stream->offset < section->offset)
            stream->offset = section->offset;
        uint64_t limit = stream->section + 1 < count ? section[1].offset : UINT64_MAX;
        while (file->container->next_block(file, &stream->offset, limit, stream->channel_bits, place))
            if (place->end_ns >= stream->from_ns || place->start_ns > place->end_ns)
                return true;
        stream->offset = 0; /* the index knows better than a walk that met damage */
    }
    return false;
}

static bool enter_next_block(struct bag_stream *stream, int64_t until_ns)
{
    release_block(stream);
    for (struct bag_place place; stream->file < stream->bag->file_count;
         enter_file(stream, stream->file + 1)) {
        struct bag_file *file = stream->bag->files[stream->file];
        if (!find_block(stream, file, &place))
            continue;
        if (file->is_ordered && place.start_ns > until_ns && place.start_ns <= place.end_ns) {
            stream->offset = place.offset;
            return false;
        }
        stream->block = hold_block(stream->bag, file, &place);
        stream->records.left = buffer_span(&stream->block->records);
        stream->offset = stream->block->next_offset;
        return true;
    }
    return false;
}

/* No message begins as zstd does: CDR begins with a zero, and ROS 1 is never compressed by message. */
static void make_plain(struct bag_stream *stream, const struct mcap_channel *channel)
{
    struct span *data = &stream->message.data;
    if (strcmp(channel->encoding, ROS1_ENCODING) == 0) {
        ros1_to_cdr(ros_channel_type(channel), *data, &stream->rewritten);
        *data = buffer_span(&stream->rewritten);
    } else if (is_zstd(*data) && unpack_message(stream->bag->unpacker, *data, &stream->unpacked)) {
        *data = buffer_span(&stream->unpacked);
    }
}

static bool take_from_block(struct bag_stream *stream)
{
    while (stream->records.left.size > 0) {
        struct bag_file *file = stream->bag->files[stream->file];
        bool is_message = file->container->take_message(&stream->records, &stream->message);
        if (stream->records.overrun) /* only a chunk without a checksum gets this far */
            bag_input_note(&file->input, (struct bag_damage){stream->block->offset, 0,
                                                             "skipped the end of a damaged chunk"});
        uint16_t id = stream->message.channel + 1;
        const struct bag_file_channel *channel = is_message ? bag_file_channel(file, id) : NULL;
        if (channel && (bag_channel_bit(id) & stream->channel_bits) &&
            stream->message.log_ns >= stream->from_ns && strcmp(channel->about.topic, stream->topic) == 0) {
            stream->from_ns = 0; /* from here on, times may run backwards */
            make_plain(stream, &channel->about);
            return true;
        }
    }
    return false;
}

const struct mcap_message *bag_stream_peek(struct bag_stream *stream, int64_t until_ns)
{
    while (!stream->has_message && !(stream->has_message = take_from_block(stream)))
        if (!enter_next_block(stream, until_ns))
            return NULL;
    return stream->message.log_ns <= until_ns ? &stream->message : NULL;
}

const struct mcap_message *bag_stream_take(struct bag_stream *stream, int64_t until_ns)
{
    const struct mcap_message *message = bag_stream_peek(stream, until_ns);
    stream->has_message &= !message;
    return message;
}
