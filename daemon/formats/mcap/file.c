#include "formats/mcap/file.h"

#include <errno.h>

enum {
    MAX_SECTIONS = 2048,
    MAX_DECLARED_BYTES = 64 << 20, /* all schemas and channels together */
    MAX_METADATA_RECORDS = 4096,
    ID_COUNT = UINT16_MAX + 1,
    ENDING_BYTES = MCAP_FOOTER_BYTES + MCAP_MAGIC_BYTES,
};

struct file_schema {
    struct mcap_schema about;
    uint16_t id;
};

/* The state of a pass over a file that has no summary. */
struct scan {
    struct mcap_file *file;
    struct mcap_unpacker *unpacker;
    struct byte_buffer records;
    uint64_t seen_bits;
    uint64_t swept_offset; /* every declaration before it is known */
};

struct mcap_file_channel *mcap_file_channel(const struct mcap_file *file, uint16_t id)
{
    int place = file->channel_places[id];
    return place ? BUFFER_ITEMS(&file->channels, struct mcap_file_channel) + place - 1 : NULL;
}

static const struct file_schema *find_schema(const struct mcap_file *file, uint16_t id)
{
    const struct file_schema *schemas = BUFFER_ITEMS(&file->schemas, struct file_schema);
    for (size_t i = 0; i < BUFFER_COUNT(&file->schemas, struct file_schema); i++)
        if (schemas[i].id == id)
            return &schemas[i];
    return NULL;
}

static bool is_past_limits(const struct mcap_file *file)
{
    return file->declared_bytes > MAX_DECLARED_BYTES ||
           BUFFER_COUNT(&file->channels, struct mcap_file_channel) > MCAP_MAX_CHANNELS ||
           BUFFER_COUNT(&file->schemas, struct file_schema) > MCAP_MAX_CHANNELS;
}

/* Takes in a schema or a channel that is new, and ignores any other record. */
static void declare(struct mcap_file *file, struct mcap_record record)
{
    if (record.opcode != MCAP_SCHEMA && record.opcode != MCAP_CHANNEL)
        return;
    bool is_schema = record.opcode == MCAP_SCHEMA;
    uint16_t id = take_u16(&record.content), schema_id = is_schema ? 0 : take_u16(&record.content);
    struct span name = take_counted(&record.content), encoding = take_counted(&record.content);
    struct span data = take_counted(&record.content);
    if (record.content.overrun || (is_schema ? find_schema(file, id) != NULL : file->channel_places[id] != 0))
        return;
    file->declared_bytes += name.size + encoding.size + data.size;
    if (is_past_limits(file))
        return;
    data.bytes = (const uint8_t *)span_to_text(data);
    if (is_schema) {
        *BUFFER_APPEND(&file->schemas, struct file_schema) =
            (struct file_schema){{span_to_text(name), span_to_text(encoding), data}, id};
        return;
    }
    *BUFFER_APPEND(&file->channels, struct mcap_file_channel) = (struct mcap_file_channel){
        {span_to_text(name), span_to_text(encoding), data, {.name = "", .encoding = ""}},
        .id = id,
        .schema_id = schema_id};
    file->channel_places[id] = BUFFER_COUNT(&file->channels, struct mcap_file_channel);
}

static void widen_section(struct mcap_section *section, const struct mcap_section *next)
{
    section->end_ns = next->end_ns > section->end_ns ? next->end_ns : section->end_ns;
    section->channel_bits |= next->channel_bits;
}

/* Adds a chunk or a lone message. When the table is full, each section takes in its neighbour. */
static void add_block(struct mcap_file *file, const struct mcap_place *place, uint64_t channel_bits)
{
    bool is_first = file->block_count == 0;
    file->is_ordered &= place->start_ns >= file->latest_start_ns;
    file->latest_start_ns = place->start_ns;
    file->start_ns = is_first || place->start_ns < file->start_ns ? place->start_ns : file->start_ns;
    file->end_ns = place->end_ns > file->end_ns ? place->end_ns : file->end_ns;

    struct mcap_section *sections = BUFFER_ITEMS(&file->sections, struct mcap_section);
    if (file->block_count == MAX_SECTIONS * file->blocks_per_section) {
        for (int i = 0; i < MAX_SECTIONS / 2; i++) {
            sections[i] = sections[2 * i];
            widen_section(&sections[i], &sections[2 * i + 1]);
        }
        file->sections.size /= 2;
        file->blocks_per_section *= 2;
    }
    struct mcap_section block = {is_first ? MCAP_MAGIC_BYTES : place->offset, place->end_ns, channel_bits};
    if (file->block_count % file->blocks_per_section == 0)
        *BUFFER_APPEND(&file->sections, struct mcap_section) = block;
    else
        widen_section(&sections[file->block_count / file->blocks_per_section], &block);
    file->block_count++;
}

static void add_metadata(struct mcap_file *file, uint64_t offset)
{
    if (BUFFER_COUNT(&file->metadata_offsets, uint64_t) < MAX_METADATA_RECORDS)
        put_u64(&file->metadata_offsets, offset);
}

/* False if the chunks are not listed in the order of the file. */
static bool take_chunk_index(struct mcap_file *file, struct byte_cursor content, uint64_t *last_offset)
{
    struct mcap_place place = {.start_ns = mcap_take_time(&content)};
    place.end_ns = mcap_take_time(&content);
    place.offset = take_u64(&content);
    take_u64(&content); /* its length */
    struct byte_cursor indexes = {.left = take_counted(&content)};
    uint64_t channel_bits = indexes.left.size > 0 ? 0 : UINT64_MAX;
    for (; indexes.left.size > 0; take_u64(&indexes))
        channel_bits |= mcap_channel_bit(take_u16(&indexes));
    if (content.overrun || place.offset <= *last_offset)
        return false;
    *last_offset = place.offset;
    add_block(file, &place, channel_bits);
    return true;
}

/* True if it counts the messages of channels that the summary declares. */
static bool take_statistics(struct mcap_file *file, struct byte_cursor content)
{
    enum { TOTALS_BYTES = 42 };
    take_span(&content, TOTALS_BYTES);
    struct byte_cursor counts = {.left = take_counted(&content)};
    bool complete = counts.left.size > 0;
    while (counts.left.size > 0) {
        struct mcap_file_channel *channel = mcap_file_channel(file, take_u16(&counts));
        uint64_t messages = take_u64(&counts);
        complete &= channel && messages <= UINT32_MAX;
        if (channel)
            channel->messages = messages;
    }
    return complete;
}

/* Moves *offset past the record. Its opcode is 0 if it does not end by `limit`. */
static struct mcap_record read_record(struct mcap_input *input, uint64_t *offset, uint64_t limit)
{
    struct byte_cursor head = {.left = mcap_input_read(input, *offset, MCAP_HEAD_BYTES)};
    struct mcap_record record = {.opcode = take_u8(&head)};
    uint64_t length = take_u64(&head);
    if (head.overrun || length > MCAP_MAX_RECORD_BYTES || *offset + MCAP_HEAD_BYTES + length > limit)
        return (struct mcap_record){0};
    record.content.left = mcap_input_read(input, *offset + MCAP_HEAD_BYTES, length);
    *offset += MCAP_HEAD_BYTES + length;
    return record;
}

/* Where the summary begins, or 0 if there is no sound one. */
static uint64_t find_summary(struct mcap_input *input)
{
    if (!input->is_finished || input->size < MCAP_MAGIC_BYTES + ENDING_BYTES)
        return 0;
    uint64_t footer_offset = input->size - ENDING_BYTES, footer_end = footer_offset;
    struct mcap_record footer = read_record(input, &footer_end, input->size);
    uint64_t start = take_u64(&footer.content);
    take_u64(&footer.content);
    uint32_t crc = take_u32(&footer.content);
    if (footer.opcode == MCAP_FOOTER && !footer.content.overrun && start <= footer_offset &&
        (start == 0 || crc == 0 || crc == mcap_input_crc(input, start, footer_end - sizeof crc)))
        return start;
    mcap_input_note(input, (struct mcap_damage){footer_offset, 0, "its index is damaged"});
    return 0;
}

/* Every part of a summary is optional. False unless this one has all that is needed. */
static bool read_summary(struct mcap_file *file)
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
    if (!sound || !counted || file->block_count == 0 || file->schemas.size == 0)
        return false;
    file->input.data_end = start;
    return file->input.has_chunks = true;
}

static void forget_contents(struct mcap_file *file)
{
    file->sections.size = file->metadata_offsets.size = file->block_count = 0;
    file->start_ns = file->end_ns = file->latest_start_ns = 0;
    file->blocks_per_section = 1;
    file->is_ordered = true;
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct mcap_file_channel); i++)
        BUFFER_ITEMS(&file->channels, struct mcap_file_channel)[i].messages = 0;
}

/* Leaves the records in the scan, and returns where to walk on. */
static uint64_t unpack_and_declare(struct scan *scan, const struct mcap_place *place)
{
    uint64_t next = mcap_unpack(scan->unpacker, &scan->file->input, place, &scan->records);
    for (struct byte_cursor records = {.left = buffer_span(&scan->records)}; records.left.size > 0;)
        declare(scan->file, mcap_take_record(&records));
    return next;
}

/* A channel may be declared in any chunk before its first message. */
static void sweep_for_declarations(struct scan *scan, uint64_t limit)
{
    struct scan sweep = {scan->file, scan->unpacker, .swept_offset = scan->swept_offset};
    for (struct mcap_place place; mcap_walk(&scan->file->input, &scan->swept_offset, limit, &place);)
        if (place.opcode == MCAP_CHUNK)
            unpack_and_declare(&sweep, &place);
    free(sweep.records.bytes);
}

static void count_messages(struct scan *scan, uint16_t id, uint64_t count)
{
    struct mcap_file_channel *channel = mcap_file_channel(scan->file, id);
    if (channel)
        channel->messages += count;
    scan->seen_bits |= mcap_channel_bit(id);
}

/* Takes the place's times from its messages. */
static uint64_t count_by_unpacking(struct scan *scan, struct mcap_place *place)
{
    uint64_t next = unpack_and_declare(scan, place);
    int64_t start_ns = INT64_MAX, end_ns = 0;
    for (struct byte_cursor records = {.left = buffer_span(&scan->records)}; records.left.size > 0;) {
        struct mcap_record record = mcap_take_record(&records);
        if (record.opcode != MCAP_MESSAGE)
            continue;
        struct mcap_message message = mcap_take_message(&record.content);
        if (!mcap_file_channel(scan->file, message.channel + 1))
            sweep_for_declarations(scan, place->offset);
        count_messages(scan, message.channel + 1, 1);
        start_ns = message.log_ns < start_ns ? message.log_ns : start_ns;
        end_ns = message.log_ns > end_ns ? message.log_ns : end_ns;
    }
    place->start_ns = start_ns;
    place->end_ns = end_ns;
    return next;
}

/* Counts a chunk's messages without unpacking it, if whole indexes of known channels follow it. */
static bool count_by_indexes(struct scan *scan, uint64_t *offset)
{
    struct mcap_input *input = &scan->file->input;
    uint64_t end = *offset;
    struct mcap_place place = {0};
    for (uint64_t next = end; mcap_walk(input, &next, end + 1, &place) && place.opcode == MCAP_MESSAGE_INDEX;
         end = next) {
        struct mcap_record index =
            mcap_take_record(&(struct byte_cursor){.left = mcap_read_place(input, &place)});
        if (!mcap_file_channel(scan->file, take_u16(&index.content)))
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
static void scan_records(struct mcap_file *file, struct mcap_unpacker *unpacker)
{
    struct scan scan = {file, unpacker, .swept_offset = MCAP_MAGIC_BYTES};
    uint64_t offset = MCAP_MAGIC_BYTES;
    for (struct mcap_place place;
         !is_past_limits(file) && mcap_walk(&file->input, &offset, UINT64_MAX, &place);) {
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
            add_block(file, &place, scan.seen_bits);
    }
    free(scan.records.bytes);
}

static void note_if_unfinished(struct mcap_input *input)
{
    for (size_t i = 0; i < BUFFER_COUNT(&input->damage, struct mcap_damage); i++)
        if (strcmp(BUFFER_ITEMS(&input->damage, struct mcap_damage)[i].reason, MCAP_CUT_SHORT) == 0)
            return;
    if (!input->is_finished)
        mcap_input_note(input, (struct mcap_damage){input->size, 0, MCAP_CUT_SHORT});
}

static int read_contents(struct mcap_file *file, struct mcap_unpacker *unpacker, struct error *error)
{
    forget_contents(file);
    file->is_indexed = read_summary(file);
    if (!file->is_indexed) {
        forget_contents(file);
        scan_records(file, unpacker);
    }
    if (is_past_limits(file))
        return FAIL(error, EFBIG, "%s is past the limit of %d channels, or of %d MiB for their schemas",
                    file->input.path, MCAP_MAX_CHANNELS, MAX_DECLARED_BYTES >> 20);
    note_if_unfinished(&file->input);
    struct mcap_file_channel *channels = BUFFER_ITEMS(&file->channels, struct mcap_file_channel);
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct mcap_file_channel); i++) {
        const struct file_schema *schema = find_schema(file, channels[i].schema_id);
        if (schema)
            channels[i].about.schema = schema->about;
    }
    return 0;
}

int mcap_file_open(const char *path, struct mcap_unpacker *unpacker, struct mcap_file **file,
                   struct error *error)
{
    struct mcap_file *opened = NEW(struct mcap_file, 1);
    opened->channel_places = NEW(uint16_t, ID_COUNT);
    int status = mcap_input_open(&opened->input, path, error);
    if (status == 0)
        status = read_contents(opened, unpacker, error);
    if (status < 0) {
        mcap_file_close(opened);
        return status;
    }
    *file = opened;
    return 0;
}

static void free_declaration(const char *name, const char *encoding, struct span data)
{
    free((void *)name);
    free((void *)encoding);
    free((void *)data.bytes);
}

void mcap_file_close(struct mcap_file *file)
{
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct mcap_file_channel); i++) {
        const struct mcap_channel *channel =
            &BUFFER_ITEMS(&file->channels, struct mcap_file_channel)[i].about;
        free_declaration(channel->topic, channel->encoding, channel->metadata);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&file->schemas, struct file_schema); i++) {
        const struct mcap_schema *schema = &BUFFER_ITEMS(&file->schemas, struct file_schema)[i].about;
        free_declaration(schema->name, schema->encoding, schema->data);
    }
    mcap_input_close(&file->input);
    free(file->sections.bytes);
    free(file->channels.bytes);
    free(file->schemas.bytes);
    free(file->metadata_offsets.bytes);
    free(file->channel_places);
    free(file);
}

char *mcap_file_metadata(struct mcap_file *file, const char *name, const char *key)
{
    for (struct byte_cursor offsets = {.left = buffer_span(&file->metadata_offsets)};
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

void mcap_file_verify(struct mcap_file *file)
{
    struct mcap_input *input = &file->input;
    if (!file->is_indexed || input->damage.size > 0)
        return;
    uint64_t end = input->data_end - MCAP_DATA_END_BYTES;
    struct mcap_record record = read_record(input, &(uint64_t){end}, input->data_end);
    uint32_t crc = take_u32(&record.content);
    if (record.opcode != MCAP_DATA_END || record.content.overrun ||
        (crc && crc != mcap_input_crc(input, 0, end)))
        mcap_input_note(input, (struct mcap_damage){end, 0, "the checksum of the whole file fails"});
}
