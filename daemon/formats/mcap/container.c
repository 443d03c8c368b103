/* MCAP as a bag's container. What a file holds comes from its summary or, if that is missing or damaged, from
 * one pass over the heads of its records. */
#include "formats/mcap/container.h"

#include <errno.h>

#include "formats/bags/file_kind.h"
#include "formats/mcap/walk.h"

enum { MAX_METADATA_RECORDS = 4096, ENDING_BYTES = MCAP_FOOTER_BYTES + MCAP_MAGIC_BYTES, VERSION_PLACE = 5 };

struct mcap_state {
    struct byte_buffer schemas, metadata_offsets;
};

struct file_schema {
    struct mcap_schema about;
    uint16_t id;
};

/* The state of a pass over a file that has no summary. */
struct scan {
    struct bag_file *file;
    struct byte_buffer records;
    uint64_t seen_bits;
    uint64_t swept_offset; /* every declaration before it is known */
};

static struct mcap_state *state_of(const struct bag_file *file)
{
    return file->state;
}

static const struct file_schema *find_schema(const struct bag_file *file, uint16_t id)
{
    const struct file_schema *schemas = BUFFER_ITEMS(&state_of(file)->schemas, struct file_schema);
    for (size_t i = 0; i < BUFFER_COUNT(&state_of(file)->schemas, struct file_schema); i++)
        if (schemas[i].id == id)
            return &schemas[i];
    return NULL;
}

static void declare_schema(struct bag_file *file, uint16_t id, struct span name, struct span encoding,
                           struct span data)
{
    if (find_schema(file, id))
        return;
    file->declared_bytes += name.size + encoding.size + data.size;
    if (bag_file_is_past_limits(file) ||
        BUFFER_COUNT(&state_of(file)->schemas, struct file_schema) > MCAP_MAX_CHANNELS)
        return;
    data.bytes = (const uint8_t *)span_to_text(data);
    *BUFFER_APPEND(&state_of(file)->schemas, struct file_schema) =
        (struct file_schema){{span_to_text(name), span_to_text(encoding), data}, id};
}

/* Takes in a schema or a channel that is new, and ignores any other record. */
static void declare(struct bag_file *file, struct mcap_record record)
{
    if (record.opcode != MCAP_SCHEMA && record.opcode != MCAP_CHANNEL)
        return;
    bool is_schema = record.opcode == MCAP_SCHEMA;
    uint16_t id = take_u16(&record.content), schema_id = is_schema ? 0 : take_u16(&record.content);
    struct span name = take_counted(&record.content), encoding = take_counted(&record.content);
    struct span data = take_counted(&record.content);
    if (record.content.overrun)
        return;
    struct bag_file_channel *channel =
        is_schema ? NULL : bag_file_declare(file, id, name, encoding, data, (struct span){0});
    if (channel)
        channel->schema_id = schema_id;
    if (is_schema)
        declare_schema(file, id, name, encoding, data);
}

static void add_metadata(struct bag_file *file, uint64_t offset)
{
    if (BUFFER_COUNT(&state_of(file)->metadata_offsets, uint64_t) < MAX_METADATA_RECORDS)
        put_u64(&state_of(file)->metadata_offsets, offset);
}

/* False if the chunks are not listed in the order of the file. */
static bool take_chunk_index(struct bag_file *file, struct byte_cursor content, uint64_t *last_offset)
{
    struct bag_place place = {.start_ns = mcap_take_time(&content)};
    place.end_ns = mcap_take_time(&content);
    place.offset = take_u64(&content);
    take_u64(&content); /* its length */
    struct byte_cursor indexes = {.left = take_counted(&content)};
    uint64_t channel_bits = indexes.left.size > 0 ? 0 : UINT64_MAX;
    for (; indexes.left.size > 0; take_u64(&indexes))
        channel_bits |= bag_channel_bit(take_u16(&indexes));
    if (content.overrun || place.offset <= *last_offset)
        return false;
    *last_offset = place.offset;
    bag_file_add_block(file, &place, channel_bits);
    return true;
}

/* True if it counts the messages of channels that the summary declares. */
static bool take_statistics(struct bag_file *file, struct byte_cursor content)
{
    enum { TOTALS_BYTES = 42 };
    take_span(&content, TOTALS_BYTES);
    struct byte_cursor counts = {.left = take_counted(&content)};
    bool complete = counts.left.size > 0;
    while (counts.left.size > 0) {
        struct bag_file_channel *channel = bag_file_channel(file, take_u16(&counts));
        uint64_t messages = take_u64(&counts);
        complete &= channel && messages <= UINT32_MAX;
        if (channel)
            channel->messages = messages;
    }
    return complete;
}

/* Moves *offset past the record. Its opcode is 0 if it does not end by `limit`. */
static struct mcap_record read_record(struct bag_input *input, uint64_t *offset, uint64_t limit)
{
    struct byte_cursor head = {.left = bag_input_read(input, *offset, MCAP_HEAD_BYTES)};
    struct mcap_record record = {.opcode = take_u8(&head)};
    uint64_t length = take_u64(&head);
    if (head.overrun || length > MCAP_MAX_RECORD_BYTES || *offset + MCAP_HEAD_BYTES + length > limit)
        return (struct mcap_record){0};
    record.content.left = bag_input_read(input, *offset + MCAP_HEAD_BYTES, length);
    *offset += MCAP_HEAD_BYTES + length;
    return record;
}

/* Where the summary begins, or 0 if there is no sound one. */
static uint64_t find_summary(struct bag_input *input)
{
    if (!input->is_finished || input->size < MCAP_MAGIC_BYTES + ENDING_BYTES)
        return 0;
    uint64_t footer_offset = input->size - ENDING_BYTES, footer_end = footer_offset;
    struct mcap_record footer = read_record(input, &footer_end, input->size);
    uint64_t start = take_u64(&footer.content);
    take_u64(&footer.content);
    uint32_t crc = take_u32(&footer.content);
    if (footer.opcode == MCAP_FOOTER && !footer.content.overrun && start <= footer_offset &&
        (start == 0 || crc == 0 || crc == bag_input_crc(input, start, footer_end - sizeof crc)))
        return start;
    bag_input_note(input, (struct bag_damage){footer_offset, 0, "its index is damaged"});
    return 0;
}

/* Every part of a summary is optional. False unless this one has all that is needed. */
static bool read_summary(struct bag_file *file)
{
    uint64_t start = find_summary(&file->input), end = file->input.size - ENDING_BYTES, chunk_offset = 0;
    bool sound = start > 0, counted = false;
    for (uint64_t offset = start; sound && offset < end;) {
        struct mcap_record record = read_record(&file->input, &offset, end);
        declare(file, record);
        if (record.opcode == MCAP_CHUNK_INDEX)
            sound = take_chunk_index(file, record.content, &chunk_offset);
        else if (record.opcode == MCAP_STATISTICS)
            counted = take_statistics(file, record.content);
        else if (record.opcode == MCAP_METADATA_INDEX)
            add_metadata(file, take_u64(&record.content));
        else
            sound = record.opcode != 0;
    }
    if (!sound || !counted || file->block_count == 0 || state_of(file)->schemas.size == 0)
        return false;
    file->input.data_end = start;
    return file->input.has_chunks = true;
}

/* Leaves the records in the scan, and returns where to walk on. */
static uint64_t unpack_and_declare(struct scan *scan, const struct bag_place *place)
{
    uint64_t next = mcap_unpack(scan->file->unpacker, &scan->file->input, place, &scan->records);
    for (struct byte_cursor records = {.left = buffer_span(&scan->records)}; records.left.size > 0;)
        declare(scan->file, mcap_take_record(&records));
    return next;
}

/* A channel may be declared in any chunk before its first message. */
static void sweep_for_declarations(struct scan *scan, uint64_t limit)
{
    struct scan sweep = {scan->file, .swept_offset = scan->swept_offset};
    for (struct bag_place place; mcap_walk(&scan->file->input, &scan->swept_offset, limit, &place);)
        if (place.opcode == MCAP_CHUNK)
            unpack_and_declare(&sweep, &place);
    free(sweep.records.bytes);
}

static void count_messages(struct scan *scan, uint16_t id, uint64_t count)
{
    struct bag_file_channel *channel = bag_file_channel(scan->file, id);
    if (channel)
        channel->messages += count;
    scan->seen_bits |= bag_channel_bit(id);
}

/* Takes the place's times from its messages. */
static uint64_t count_by_unpacking(struct scan *scan, struct bag_place *place)
{
    uint64_t next = unpack_and_declare(scan, place);
    place->start_ns = INT64_MAX;
    place->end_ns = 0;
    for (struct byte_cursor records = {.left = buffer_span(&scan->records)}; records.left.size > 0;) {
        struct mcap_record record = mcap_take_record(&records);
        if (record.opcode != MCAP_MESSAGE)
            continue;
        struct mcap_message message = mcap_take_message(&record.content);
        if (!bag_file_channel(scan->file, message.channel + 1))
            sweep_for_declarations(scan, place->offset);
        count_messages(scan, message.channel + 1, 1);
        bag_place_include(place, message.log_ns);
    }
    return next;
}

/* Counts a chunk's messages without unpacking it, if whole indexes of known channels follow it. */
static bool count_by_indexes(struct scan *scan, uint64_t *offset)
{
    struct bag_input *input = &scan->file->input;
    uint64_t end = *offset;
    struct bag_place place = {0};
    for (uint64_t next = end; mcap_walk(input, &next, end + 1, &place) && place.opcode == MCAP_MESSAGE_INDEX;
         end = next) {
        struct mcap_record index =
            mcap_take_record(&(struct byte_cursor){.left = bag_read_place(input, &place)});
        if (!bag_file_channel(scan->file, take_u16(&index.content)))
            return false;
    }
    if (end == *offset || place.offset != end || place.end > input->size)
        return false;
    while (*offset < end) {
        struct mcap_record index = read_record(input, offset, end);
        uint16_t id = take_u16(&index.content);
        count_messages(scan, id, index.content.left.size / MCAP_INDEX_ENTRY_BYTES);
    }
    return true;
}

/* Nothing vouches for the indexes, so a channel counts as present from its first message on. */
static void scan_records(struct bag_file *file)
{
    struct scan scan = {file, .swept_offset = MCAP_MAGIC_BYTES};
    uint64_t offset = MCAP_MAGIC_BYTES;
    for (struct bag_place place;
         !bag_file_is_past_limits(file) && mcap_walk(&file->input, &offset, UINT64_MAX, &place);) {
        if (place.opcode == MCAP_METADATA)
            add_metadata(file, place.offset);
        if (place.opcode == MCAP_SCHEMA || place.opcode == MCAP_CHANNEL)
            unpack_and_declare(&scan, &place);
        if (place.opcode != MCAP_CHUNK && place.opcode != MCAP_MESSAGE)
            continue;
        if (place.opcode == MCAP_MESSAGE || file->block_count == 0 || place.start_ns > place.end_ns ||
            !count_by_indexes(&scan, &offset))
            offset = count_by_unpacking(&scan, &place);
        if (place.start_ns <= place.end_ns)
            bag_file_add_block(file, &place, scan.seen_bits);
    }
    free(scan.records.bytes);
}

/* One wrong byte is damage rather than another format, unless the file says the same at its end. */
static int check_magic(struct bag_input *input, struct error *error)
{
    struct span start = bag_input_read(input, 0, FILE_KIND_PROBE_BYTES);
    size_t length = start.size < MCAP_MAGIC_BYTES ? start.size : MCAP_MAGIC_BYTES, wrong = 0;
    for (size_t i = 0; i < length; i++)
        wrong += start.bytes[i] != (uint8_t)MCAP_MAGIC[i];
    if (length > 0 && length < MCAP_MAGIC_BYTES && wrong == 0)
        return FAIL(error, EINVAL, "%s is cut short before its first record", input->path);
    if (length < MCAP_MAGIC_BYTES || (wrong > 1 && !input->is_finished))
        return FAIL(error, EINVAL, "%s is no recording or bag: it is %s", input->path, file_kind(start));
    if (start.bytes[VERSION_PLACE] != MCAP_MAGIC[VERSION_PLACE] && !input->is_finished)
        return FAIL(error, EPROTONOSUPPORT, "%s has a newer version of MCAP than this program reads",
                    input->path);
    if (wrong > 0)
        bag_input_note(input, (struct bag_damage){0, MCAP_MAGIC_BYTES, "the signature is damaged"});
    return 0;
}

static void link_schemas(struct bag_file *file)
{
    struct bag_file_channel *channels = BUFFER_ITEMS(&file->channels, struct bag_file_channel);
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct bag_file_channel); i++) {
        const struct file_schema *schema = find_schema(file, channels[i].schema_id);
        if (!schema)
            continue;
        free((void *)channels[i].about.schema.name);
        channels[i].about.schema = schema->about;
        channels[i].about.schema.name = memory_format("%s", schema->about.name);
    }
}

static int read_contents(struct bag_file *file, struct error *error)
{
    struct bag_input *input = &file->input;
    file->state = NEW(struct mcap_state, 1);
    input->is_finished =
        input->size > MCAP_MAGIC_BYTES &&
        span_is(bag_input_read(input, input->size - MCAP_MAGIC_BYTES, MCAP_MAGIC_BYTES), MCAP_MAGIC);
    int status = check_magic(input, error);
    if (status < 0)
        return status;
    file->is_indexed = read_summary(file);
    if (!file->is_indexed) {
        bag_file_forget_blocks(file);
        state_of(file)->metadata_offsets.size = 0;
        scan_records(file);
    }
    if (BUFFER_COUNT(&state_of(file)->schemas, struct file_schema) > MCAP_MAX_CHANNELS)
        return FAIL(error, EFBIG, "%s is past the limit of %d channels and schemas", input->path,
                    MCAP_MAX_CHANNELS);
    if (!input->is_finished)
        bag_input_note_cut(input);
    link_schemas(file);
    return 0;
}

static bool next_block(struct bag_file *file, uint64_t *offset, uint64_t limit,
                       uint64_t channel_bits __attribute__((unused)), struct bag_place *place)
{
    while (mcap_walk(&file->input, offset, limit, place))
        if (place->opcode == MCAP_CHUNK || place->opcode == MCAP_MESSAGE)
            return true;
    return false;
}

static uint64_t unpack_block(struct bag_file *file, const struct bag_place *place,
                             struct byte_buffer *records)
{
    return mcap_unpack(file->unpacker, &file->input, place, records);
}

static bool take_message(struct byte_cursor *records, struct mcap_message *message)
{
    struct mcap_record record = mcap_take_record(records);
    *message = mcap_take_message(&record.content);
    return record.opcode == MCAP_MESSAGE && !record.content.overrun;
}

static void close_container(struct bag_file *file)
{
    for (size_t i = 0; i < BUFFER_COUNT(&state_of(file)->schemas, struct file_schema); i++) {
        const struct mcap_schema *schema =
            &BUFFER_ITEMS(&state_of(file)->schemas, struct file_schema)[i].about;
        free((void *)schema->name);
        free((void *)schema->encoding);
        free((void *)schema->data.bytes);
    }
    free(state_of(file)->schemas.bytes);
    free(state_of(file)->metadata_offsets.bytes);
    free(file->state);
}

const struct bag_container MCAP_CONTAINER = {"ROS 2 bag", MCAP_MAGIC,   MCAP_MAGIC_BYTES, read_contents,
                                             next_block,  unpack_block, take_message,     close_container};

char *mcap_file_metadata(struct bag_file *file, const char *name, const char *key)
{
    if (file->container != &MCAP_CONTAINER)
        return NULL;
    for (struct byte_cursor offsets = {.left = buffer_span(&state_of(file)->metadata_offsets)};
         offsets.left.size > 0;) {
        struct mcap_record record =
            read_record(&file->input, &(uint64_t){take_u64(&offsets)}, file->input.size);
        if (record.opcode != MCAP_METADATA || !span_is(take_counted(&record.content), name))
            continue;
        for (struct byte_cursor map = {.left = take_counted(&record.content)}; map.left.size > 0;) {
            struct span found = take_counted(&map), value = take_counted(&map);
            if (span_is(found, key) && !map.overrun)
                return span_to_text(value);
        }
    }
    return NULL;
}

void mcap_file_verify(struct bag_file *file)
{
    struct bag_input *input = &file->input;
    if (file->container != &MCAP_CONTAINER || !file->is_indexed || input->damage.size > 0)
        return;
    uint64_t end = input->data_end - MCAP_DATA_END_BYTES;
    struct mcap_record record = read_record(input, &(uint64_t){end}, input->data_end);
    uint32_t crc = take_u32(&record.content);
    if (record.opcode != MCAP_DATA_END || record.content.overrun ||
        (crc && crc != bag_input_crc(input, 0, end)))
        bag_input_note(input, (struct bag_damage){end, 0, "the checksum of the whole file fails"});
}
