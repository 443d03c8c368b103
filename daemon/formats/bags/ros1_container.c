/* ROS 1 bags, in format 2.0 (wiki.ros.org/Bags/Format/2.0).
 *
 * A record is a counted header, made of counted NAME=VALUE fields, and counted data. Messages lie in chunks,
 * each after the record of its connection, and every chunk is followed by an index for each connection in
 * it. Those indexes are all that is needed, so a bag that was never closed reads as any other. */
#include "formats/bags/file.h"

#include "base/clock.h"

#define SIGNATURE "#ROSBAG V2.0\n"

enum { MESSAGE = 2, BAG_HEADER, INDEX, CHUNK, CHUNK_INFO, CONNECTION };
enum { MAX_HEADER_BYTES = 2048, INDEX_ENTRY_BYTES = 12 };

/* A record's header. Spans last until the input's next read. */
struct header {
    uint8_t opcode;
    uint16_t channel_id; /* its connection's plus 1; 0 if that is too large */
    uint32_t raw_bytes;
    int64_t log_ns;
    struct span topic, compression;
};

/* Empty if there is none. */
static struct span find_field(struct span fields, const char *name)
{
    size_t length = strlen(name);
    for (struct byte_cursor cursor = {.left = fields}; cursor.left.size > 0;) {
        struct span field = take_counted(&cursor);
        if (field.size > length && field.bytes[length] == '=' && memcmp(field.bytes, name, length) == 0)
            return (struct span){field.bytes + length + 1, field.size - length - 1};
    }
    return (struct span){0};
}

#define FIELD(fields, name) (&(struct byte_cursor){.left = find_field(fields, name)})

static int64_t take_time(struct byte_cursor *cursor)
{
    int64_t seconds = take_u32(cursor);
    return seconds * NS_PER_S + take_u32(cursor);
}

static struct header parse_header(struct span fields)
{
    uint32_t connection = take_u32(FIELD(fields, "conn"));
    return (struct header){take_u8(FIELD(fields, "op")),    connection < UINT16_MAX ? connection + 1 : 0,
                           take_u32(FIELD(fields, "size")), take_time(FIELD(fields, "time")),
                           find_field(fields, "topic"),     find_field(fields, "compression")};
}

/* False unless a record begins there. Its data, at *data_offset, may run past the file's end. */
static bool read_header(struct bag_input *input, uint64_t offset, struct header *header,
                        struct bag_place *place, uint64_t *data_offset)
{
    uint32_t size = take_u32(&(struct byte_cursor){.left = bag_input_read(input, offset, sizeof size)});
    if (size == 0 || size > MAX_HEADER_BYTES)
        return false;
    struct byte_cursor bytes = {.left = bag_input_read(input, offset, size + 2 * sizeof size)};
    *header = parse_header(take_counted(&bytes));
    *data_offset = offset + size + 2 * sizeof size;
    *place = (struct bag_place){header->opcode, offset, *data_offset + take_u32(&bytes), header->log_ns,
                                header->log_ns};
    return !bytes.overrun && header->opcode >= MESSAGE && header->opcode <= CONNECTION;
}

/* After damage, the walk goes on at the next chunk. */
static uint64_t skip_damage(struct bag_input *input, uint64_t offset)
{
    uint64_t next = offset + 1;
    struct header header;
    while (next < input->size &&
           !(read_header(input, next, &header, &(struct bag_place){0}, &(uint64_t){0}) &&
             header.opcode == CHUNK && header.compression.size > 0))
        next++;
    bag_input_note(input, (struct bag_damage){offset, next - offset,
                                              next == input->size ? BAG_CUT_SHORT : "a record is damaged"});
    return next;
}

/* Gives the first whole record from *offset that begins before `limit`, and moves *offset past it. The
 * records of a plain chunk that was never finished count as the file's own. */
static bool walk(struct bag_input *input, uint64_t *offset, uint64_t limit, struct bag_place *place)
{
    while (*offset < limit && *offset < input->size) {
        struct header header;
        uint64_t data_offset;
        bool has_header = read_header(input, *offset, &header, place, &data_offset);
        bool is_whole =
            has_header && place->end <= input->size && place->end - *offset <= MCAP_MAX_RECORD_BYTES;
        if (is_whole && (header.opcode != CHUNK || place->end > data_offset)) {
            *offset = place->end;
            return true;
        }
        bool is_plain_chunk = has_header && header.opcode == CHUNK && span_is(header.compression, "none");
        *offset = is_plain_chunk ? data_offset : skip_damage(input, *offset);
    }
    return false;
}

/* What the indexes after a chunk say of it. */
struct chunk_summary {
    uint64_t end, channel_bits;
    bool is_trusted; /* the indexes are whole, and their connections are known */
};

/* Also gives the chunk its times and, if asked, counts its messages. */
static struct chunk_summary read_indexes(struct bag_file *file, struct bag_place *chunk, bool counts)
{
    struct chunk_summary summary = {chunk->end, 0, true};
    chunk->start_ns = INT64_MAX;
    chunk->end_ns = 0;
    struct header header;
    struct bag_place index;
    for (uint64_t data_offset;; summary.end = index.end) {
        summary.is_trusted &= read_header(&file->input, summary.end, &header, &index, &data_offset) &&
                              index.end <= file->input.size &&
                              index.end - data_offset <= MCAP_MAX_RECORD_BYTES;
        if (!summary.is_trusted || header.opcode != INDEX)
            break;
        struct bag_file_channel *channel = bag_file_channel(file, header.channel_id);
        summary.is_trusted &= channel != NULL;
        summary.channel_bits |= bag_channel_bit(header.channel_id);
        struct byte_cursor entries = {.left =
                                          bag_input_read(&file->input, data_offset, index.end - data_offset)};
        if (channel && counts)
            channel->messages += entries.left.size / INDEX_ENTRY_BYTES;
        for (; entries.left.size >= INDEX_ENTRY_BYTES; take_u32(&entries)) {
            int64_t log_ns = take_time(&entries);
            bag_place_include(chunk, log_ns);
        }
    }
    summary.is_trusted &= summary.channel_bits != 0;
    return summary;
}

static bool next_block(struct bag_file *file, uint64_t *offset, uint64_t limit, uint64_t channel_bits,
                       struct bag_place *place)
{
    while (walk(&file->input, offset, limit, place)) {
        if (place->opcode == MESSAGE)
            return true;
        if (place->opcode != CHUNK)
            continue;
        struct chunk_summary summary = read_indexes(file, place, false);
        if (!summary.is_trusted)
            *place = (struct bag_place){CHUNK, place->offset, place->end, INT64_MAX, 0};
        if (!summary.is_trusted || (summary.channel_bits & channel_bits))
            return true;
    }
    return false;
}

static uint64_t unpack_block(struct bag_file *file, const struct bag_place *place,
                             struct byte_buffer *records)
{
    struct span stored = bag_read_place(&file->input, place);
    records->size = 0;
    if (place->opcode != CHUNK) {
        buffer_put(records, stored.bytes, stored.size);
        return place->end;
    }
    struct byte_cursor chunk = {.left = stored};
    struct header header = parse_header(take_counted(&chunk));
    const char *fault =
        unpack_chunk(file->unpacker, header.compression, take_counted(&chunk), header.raw_bytes, records);
    if (fault) {
        records->size = 0;
        bag_input_note(&file->input, (struct bag_damage){place->offset, stored.size, fault});
    }
    return place->end;
}

static bool take_message(struct byte_cursor *records, struct mcap_message *message)
{
    struct header header = parse_header(take_counted(records));
    *message =
        (struct mcap_message){header.channel_id - 1, 0, header.log_ns, header.log_ns, take_counted(records)};
    return header.opcode == MESSAGE && !records->overrun;
}

/* Declares a block's connections, counts its messages and takes its times from them. Returns its channels. */
static uint64_t survey_block(struct bag_file *file, struct bag_place *place, struct byte_buffer *records)
{
    unpack_block(file, place, records);
    uint64_t channel_bits = 0;
    place->start_ns = INT64_MAX;
    place->end_ns = 0;
    for (struct byte_cursor cursor = {.left = buffer_span(records)}; cursor.left.size > 0;) {
        struct header header = parse_header(take_counted(&cursor));
        struct span data = take_counted(&cursor);
        if (header.opcode == CONNECTION && header.channel_id != 0 && !cursor.overrun)
            bag_file_declare(file, header.channel_id, header.topic, span_of_text(ROS1_ENCODING),
                             (struct span){0}, find_field(data, "type"));
        if (header.opcode != MESSAGE || cursor.overrun)
            continue;
        struct bag_file_channel *channel = bag_file_channel(file, header.channel_id);
        if (channel)
            channel->messages++;
        channel_bits |= bag_channel_bit(header.channel_id);
        bag_place_include(place, header.log_ns);
    }
    return channel_bits;
}

static int read_contents(struct bag_file *file, struct error *error __attribute__((unused)))
{
    struct byte_buffer records = {0};
    uint64_t offset = strlen(SIGNATURE);
    for (struct bag_place place;
         !bag_file_is_past_limits(file) && walk(&file->input, &offset, UINT64_MAX, &place);) {
        file->is_indexed |= place.opcode == CHUNK_INFO;
        uint64_t channel_bits = 0;
        if (place.opcode == CHUNK && read_indexes(file, &place, false).is_trusted)
            channel_bits = read_indexes(file, &place, true).channel_bits;
        else if (place.opcode == CHUNK || place.opcode == MESSAGE || place.opcode == CONNECTION)
            channel_bits = survey_block(file, &place, &records);
        if (channel_bits != 0 && place.start_ns <= place.end_ns)
            bag_file_add_block(file, &place, channel_bits);
    }
    free(records.bytes);
    if (!file->is_indexed)
        bag_input_note_cut(&file->input);
    return 0;
}

const struct bag_container ROS1_CONTAINER = {"ROS 1 bag", SIGNATURE,    sizeof SIGNATURE - 1, read_contents,
                                             next_block,  unpack_block, take_message,         NULL};
