#include "formats/mcap/bag.h"

#include <errno.h>

#include "base/files.h"
#include "base/log.h"

enum { SPARE_BLOCKS = 2 }; /* kept for a stream that runs just behind another */

/* The records of a chunk, or a message that lies outside any. */
struct mcap_block {
    const struct mcap_file *file;
    uint64_t offset, next_offset;
    struct byte_buffer records;
    int holders;
    struct mcap_block *next;
};

struct mcap_stream {
    struct mcap_bag *bag;
    const char *topic;
    int64_t from_ns;

    int file;
    uint64_t channel_bits; /* of the topic, in that file */
    size_t section;
    uint64_t offset;
    struct mcap_block *block;
    struct byte_cursor records; /* what is left of the block */

    bool has_message;
    struct mcap_message message;
};

const struct mcap_topic *mcap_bag_topic(const struct mcap_bag *bag, const char *name)
{
    for (int i = 0; i < bag->topic_count; i++)
        if (strcmp(bag->topics[i].about->topic, name) == 0)
            return &bag->topics[i];
    return NULL;
}

static void add_topics(struct mcap_bag *bag, const struct mcap_file *file)
{
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct mcap_file_channel); i++) {
        const struct mcap_file_channel *channel = BUFFER_ITEMS(&file->channels, struct mcap_file_channel) + i;
        const struct mcap_topic *known = mcap_bag_topic(bag, channel->about.topic);
        if (known) {
            bag->topics[known - bag->topics].messages += channel->messages;
        } else {
            RESIZE(bag->topics, bag->topic_count + 1);
            bag->topics[bag->topic_count++] = (struct mcap_topic){&channel->about, channel->messages};
        }
    }
}

/* Files stay in the order of their first messages. */
static int add_file(struct mcap_bag *bag, const char *path, struct error *error)
{
    struct mcap_file *file;
    int status = mcap_file_open(path, bag->unpacker, &file, error);
    if (status < 0)
        return status;
    mcap_input_rest(&file->input);
    add_topics(bag, file);
    bag->files = memory_resize(bag->files, bag->file_count + 1, sizeof(void *));
    int place = bag->file_count++;
    for (; place > 0 && bag->files[place - 1]->start_ns > file->start_ns; place--)
        bag->files[place] = bag->files[place - 1];
    bag->files[place] = file;
    return 0;
}

/* Takes the path. A crash can leave a last part that is empty, which should not cost the others. */
static int add_part(struct mcap_bag *bag, char *path, bool is_alone, struct error *error)
{
    int status = add_file(bag, path, error);
    free(path);
    if (status == 0 || is_alone)
        return status;
    log_line(LOG_WARNING, "skipped a file: %s", error->text);
    return 0;
}

static int add_folder(struct mcap_bag *bag, const char *path, struct error *error)
{
    struct folder_listing listing = {0};
    int status = folder_list(path, MCAP_SUFFIX, &listing, error);
    for (int i = 0; i < listing.count && status == 0; i++)
        status = add_part(bag, memory_format("%s/%s", path, listing.names[i]), listing.count == 1, error);
    folder_listing_clear(&listing);
    return status;
}

static void add_parts(struct mcap_bag *bag, const char *stem)
{
    char *path;
    for (int number = 1; file_exists(path = mcap_part_path(stem, number)); number++)
        add_part(bag, path, false, &(struct error){""});
    free(path);
}

int mcap_bag_open(const char *path, struct mcap_bag **bag, struct error *error)
{
    struct mcap_bag *opened = NEW(struct mcap_bag, 1);
    opened->topics = NEW(struct mcap_topic, 0); /* never NULL, so that loops may run to its end */
    opened->unpacker = mcap_unpacker_create();
    if (!file_exists(path))
        add_parts(opened, path);
    int status = 0;
    if (opened->file_count == 0)
        status = folder_exists(path) ? add_folder(opened, path, error) : add_file(opened, path, error);
    if (status == 0 && opened->file_count == 0)
        status = FAIL(error, EINVAL, "%s holds no MCAP file that can be read", path);
    if (status < 0) {
        mcap_bag_close(opened);
        return status;
    }
    *bag = opened;
    return 0;
}

void mcap_bag_close(struct mcap_bag *bag)
{
    if (!bag)
        return;
    for (struct mcap_block *block = bag->blocks, *next; block; block = next) {
        next = block->next;
        free(block->records.bytes);
        free(block);
    }
    for (int i = 0; i < bag->file_count; i++)
        mcap_file_close(bag->files[i]);
    mcap_unpacker_destroy(bag->unpacker);
    free(bag->files);
    free(bag->topics);
    free(bag);
}

static struct mcap_block *hold_block(struct mcap_bag *bag, struct mcap_file *file,
                                     const struct mcap_place *place)
{
    struct mcap_block **link = &bag->blocks, **stalest = NULL;
    int spare = 0;
    for (; *link && ((*link)->file != file || (*link)->offset != place->offset); link = &(*link)->next)
        if ((*link)->holders == 0 && ++spare >= SPARE_BLOCKS)
            stalest = link;
    bool is_unpacked = *link != NULL;
    if (!is_unpacked && stalest)
        link = stalest;
    struct mcap_block *block = *link ? *link : NEW(struct mcap_block, 1);
    *link = block->next;
    block->next = bag->blocks;
    bag->blocks = block;
    if (!is_unpacked) {
        block->file = file;
        block->offset = place->offset;
        block->next_offset = mcap_unpack(bag->unpacker, &file->input, place, &block->records);
    }
    block->holders++;
    return block;
}

static void release_block(struct mcap_stream *stream)
{
    if (stream->block)
        stream->block->holders--;
    stream->block = NULL;
    stream->records = (struct byte_cursor){0};
}

static void enter_file(struct mcap_stream *stream, int index)
{
    if (stream->file != index && stream->file < stream->bag->file_count)
        mcap_input_rest(&stream->bag->files[stream->file]->input);
    stream->file = index;
    stream->section = stream->offset = stream->channel_bits = 0;
    if (index == stream->bag->file_count)
        return;
    const struct byte_buffer *channels = &stream->bag->files[index]->channels;
    for (size_t i = 0; i < BUFFER_COUNT(channels, struct mcap_file_channel); i++) {
        const struct mcap_file_channel *channel = BUFFER_ITEMS(channels, struct mcap_file_channel) + i;
        if (strcmp(channel->about.topic, stream->topic) == 0)
            stream->channel_bits |= mcap_channel_bit(channel->id);
    }
}

struct mcap_stream *mcap_stream_open(struct mcap_bag *bag, const char *topic)
{
    struct mcap_stream *stream = NEW(struct mcap_stream, 1);
    stream->bag = bag;
    stream->topic = topic;
    enter_file(stream, 0);
    return stream;
}

void mcap_stream_close(struct mcap_stream *stream)
{
    if (stream)
        release_block(stream);
    free(stream);
}

void mcap_stream_seek(struct mcap_stream *stream, int64_t log_ns)
{
    if (!stream)
        return;
    release_block(stream);
    stream->has_message = false;
    stream->from_ns = log_ns;
    enter_file(stream, 0);
}

/* The next chunk or lone message of this file that may hold a wanted message. */
static bool find_block(struct mcap_stream *stream, struct mcap_file *file, struct mcap_place *place)
{
    const struct mcap_section *sections = BUFFER_ITEMS(&file->sections, struct mcap_section);
    for (size_t count = BUFFER_COUNT(&file->sections, struct mcap_section); stream->section < count;
         stream->section++) {
        const struct mcap_section *section = &sections[stream->section];
        if (!(section->channel_bits & stream->channel_bits) || section->end_ns < stream->from_ns)
            continue;
        if (stream->offset < section->offset)
            stream->offset = section->offset;
        uint64_t limit = stream->section + 1 < count ? section[1].offset : UINT64_MAX;
        while (mcap_walk(&file->input, &stream->offset, limit, place))
            if ((place->opcode == MCAP_CHUNK || place->opcode == MCAP_MESSAGE) &&
                (place->end_ns >= stream->from_ns || place->start_ns > place->end_ns))
                return true;
        stream->offset = 0; /* the index knows better than a walk that met damage */
    }
    return false;
}

static bool enter_next_block(struct mcap_stream *stream, int64_t until_ns)
{
    release_block(stream);
    for (struct mcap_place place; stream->file < stream->bag->file_count;
         enter_file(stream, stream->file + 1)) {
        struct mcap_file *file = stream->bag->files[stream->file];
        if (!find_block(stream, file, &place))
            continue;
        if (file->is_ordered && place.opcode == MCAP_CHUNK && place.start_ns > until_ns &&
            place.start_ns <= place.end_ns) {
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

static bool take_from_block(struct mcap_stream *stream)
{
    while (stream->records.left.size > 0) {
        struct mcap_file *file = stream->bag->files[stream->file];
        struct mcap_record record = mcap_take_record(&stream->records);
        if (stream->records.overrun) /* only a chunk without a checksum gets this far */
            mcap_input_note(&file->input, (struct mcap_damage){stream->block->offset, 0,
                                                               "skipped the end of a damaged chunk"});
        if (record.opcode != MCAP_MESSAGE)
            continue;
        stream->message = mcap_take_message(&record.content);
        uint16_t id = stream->message.channel + 1;
        const struct mcap_file_channel *channel = mcap_file_channel(file, id);
        if (!record.content.overrun && channel && (mcap_channel_bit(id) & stream->channel_bits) &&
            stream->message.log_ns >= stream->from_ns && strcmp(channel->about.topic, stream->topic) == 0) {
            stream->from_ns = 0; /* from here on, times may run backwards */
            return true;
        }
    }
    return false;
}

const struct mcap_message *mcap_stream_peek(struct mcap_stream *stream, int64_t until_ns)
{
    while (!stream->has_message && !(stream->has_message = take_from_block(stream)))
        if (!enter_next_block(stream, until_ns))
            return NULL;
    return stream->message.log_ns <= until_ns ? &stream->message : NULL;
}

const struct mcap_message *mcap_stream_take(struct mcap_stream *stream, int64_t until_ns)
{
    const struct mcap_message *message = mcap_stream_peek(stream, until_ns);
    stream->has_message &= !message;
    return message;
}
