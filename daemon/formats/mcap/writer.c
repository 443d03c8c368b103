#include "formats/mcap/writer.h"

#include <libdeflate.h>

/* The summary holds one group of records for each of these, in this order. */
enum group { SCHEMAS, CHANNELS, STATISTICS, CHUNKS, ATTACHMENTS, METADATA, GROUP_COUNT };

enum {
    COUNT_ENTRY_BYTES = 10, /* a channel and a 64-bit number */
    ENDING_BYTES = 1024,    /* statistics, summary offsets, the footer, and indexes of the last two records */
};

struct mcap_writer {
    struct append_file *file;
    struct mcap_layout layout;
    uint32_t data_crc;
    struct byte_buffer scratch, groups[GROUP_COUNT];
    uint32_t group_counts[GROUP_COUNT];
    struct written_channel {
        bool declared;
        uint16_t schema_id;
        uint64_t messages;
    } * channels;
    int64_t start_ns, end_ns;
};

static size_t ending_bytes(const struct mcap_writer *writer)
{
    size_t bytes =
        ENDING_BYTES + MCAP_LAST_RECORD_BYTES + (size_t)writer->layout.channel_count * COUNT_ENTRY_BYTES;
    for (int group = 0; group < GROUP_COUNT; group++)
        bytes += writer->groups[group].size;
    return bytes;
}

uint64_t mcap_writer_bytes(const struct mcap_writer *writer)
{
    return append_file_size(writer->file) + ending_bytes(writer);
}

static int write_data(struct mcap_writer *writer, struct span bytes, struct error *error)
{
    int status = append_file_write(writer->file, bytes, error);
    if (status == 0)
        writer->data_crc = libdeflate_crc32(writer->data_crc, bytes.bytes, bytes.size);
    return status;
}

/* `summary_bytes` is how much these bytes will add to the summary. */
static int append_data(struct mcap_writer *writer, struct span bytes, size_t summary_bytes,
                       struct error *error)
{
    int status = append_file_claim(writer->file, bytes.size + summary_bytes + ending_bytes(writer), error);
    return status < 0 ? status : write_data(writer, bytes, error);
}

static int close_writer(struct mcap_writer *writer, int status, struct error *error)
{
    struct error ignored;
    int closed = append_file_close(writer->file, status < 0 ? &ignored : error);
    for (int group = 0; group < GROUP_COUNT; group++)
        free(writer->groups[group].bytes);
    free(writer->scratch.bytes);
    free(writer->channels);
    free(writer);
    return status < 0 ? status : closed;
}

int mcap_writer_create(const char *path, const struct mcap_layout *layout,
                       const struct append_options *options, struct mcap_writer **writer, struct error *error)
{
    struct append_file *file;
    int status = append_file_create(path, options, &file, error);
    if (status < 0)
        return status;
    struct mcap_writer *made = NEW(struct mcap_writer, 1);
    *made = (struct mcap_writer){
        .file = file, .layout = *layout, .channels = NEW(struct written_channel, layout->channel_count)};
    buffer_put(&made->scratch, MCAP_MAGIC, MCAP_MAGIC_BYTES);
    size_t content = mcap_begin_record(&made->scratch, MCAP_HEADER);
    mcap_put_text(&made->scratch, layout->profile);
    mcap_put_text(&made->scratch, "kinectd " KINECTD_VERSION);
    mcap_end_record(&made->scratch, content);
    status = append_data(made, buffer_span(&made->scratch), 0, error);
    if (status < 0)
        return close_writer(made, status, error);
    *writer = made;
    return 0;
}

/* Writes the scratch record into the data, and keeps its copy for the summary. */
static int declare(struct mcap_writer *writer, enum group group, size_t content, struct error *error)
{
    mcap_end_record(&writer->scratch, content);
    int status = append_data(writer, buffer_span(&writer->scratch), writer->scratch.size, error);
    if (status == 0) {
        buffer_put(&writer->groups[group], writer->scratch.bytes, writer->scratch.size);
        writer->group_counts[group]++;
    }
    return status;
}

static int declare_schema(struct mcap_writer *writer, int channel, struct error *error)
{
    const struct mcap_schema *schema = &writer->layout.channels[channel].schema;
    uint16_t *id = &writer->channels[channel].schema_id;
    for (int other = 0; other < writer->layout.channel_count && !*id; other++)
        if (writer->layout.channels[other].schema.data.bytes == schema->data.bytes)
            *id = writer->channels[other].schema_id;
    if (*id || !schema->name[0])
        return 0;
    uint16_t new_id = writer->group_counts[SCHEMAS] + 1;
    writer->scratch.size = 0;
    size_t content = mcap_begin_record(&writer->scratch, MCAP_SCHEMA);
    put_u16(&writer->scratch, new_id);
    mcap_put_text(&writer->scratch, schema->name);
    mcap_put_text(&writer->scratch, schema->encoding);
    put_counted(&writer->scratch, schema->data);
    int status = declare(writer, SCHEMAS, content, error);
    *id = status < 0 ? 0 : new_id;
    return status;
}

static int declare_channel(struct mcap_writer *writer, int index, struct error *error)
{
    int status = declare_schema(writer, index, error);
    if (status < 0)
        return status;
    const struct mcap_channel *channel = &writer->layout.channels[index];
    writer->scratch.size = 0;
    size_t content = mcap_begin_record(&writer->scratch, MCAP_CHANNEL);
    put_u16(&writer->scratch, index + 1);
    put_u16(&writer->scratch, writer->channels[index].schema_id);
    mcap_put_text(&writer->scratch, channel->topic);
    mcap_put_text(&writer->scratch, channel->encoding);
    put_counted(&writer->scratch, channel->metadata);
    status = declare(writer, CHANNELS, content, error);
    writer->channels[index].declared = status == 0;
    return status;
}

static void index_chunk(struct mcap_writer *writer, struct span chunk, uint64_t offset)
{
    struct byte_cursor records = {.left = chunk};
    struct mcap_record record = mcap_take_record(&records);
    struct mcap_chunk_head head = mcap_take_chunk_head(&record.content);
    size_t indexes_bytes = records.left.size;
    writer->scratch.size = 0;
    while (records.left.size > 0) {
        uint64_t index_offset = offset + chunk.size - records.left.size;
        record = mcap_take_record(&records);
        uint16_t id = take_u16(&record.content);
        writer->channels[id - 1].messages += take_u32(&record.content) / MCAP_INDEX_ENTRY_BYTES;
        put_u16(&writer->scratch, id);
        put_u64(&writer->scratch, index_offset);
    }
    struct byte_buffer *index = &writer->groups[CHUNKS];
    size_t content = mcap_begin_record(index, MCAP_CHUNK_INDEX);
    put_u64(index, head.start_ns);
    put_u64(index, head.end_ns);
    put_u64(index, offset);
    put_u64(index, chunk.size - indexes_bytes);
    put_counted(index, buffer_span(&writer->scratch));
    put_u64(index, indexes_bytes);
    put_counted(index, head.compression);
    put_u64(index, head.stored_bytes);
    put_u64(index, head.raw_bytes);
    mcap_end_record(index, content);
    if (writer->group_counts[CHUNKS]++ == 0 || head.start_ns < writer->start_ns)
        writer->start_ns = head.start_ns;
    if (head.end_ns > writer->end_ns)
        writer->end_ns = head.end_ns;
}

int mcap_writer_add_chunk(struct mcap_writer *writer, struct span chunk, struct error *error)
{
    struct byte_cursor records = {.left = chunk};
    mcap_take_record(&records);
    int status = 0;
    while (records.left.size > 0 && status == 0) {
        struct mcap_record index = mcap_take_record(&records);
        int channel = take_u16(&index.content) - 1;
        if (!writer->channels[channel].declared)
            status = declare_channel(writer, channel, error);
    }
    uint64_t offset = append_file_size(writer->file);
    if (status == 0)
        status = append_data(writer, chunk, (size_t)writer->layout.channel_count * COUNT_ENTRY_BYTES, error);
    if (status == 0)
        index_chunk(writer, chunk, offset);
    return status;
}

/* The record is the last one that was written. */
static void index_record(struct mcap_writer *writer, struct span bytes)
{
    struct mcap_record record = mcap_take_record(&(struct byte_cursor){.left = bytes});
    enum group group = record.opcode == MCAP_METADATA ? METADATA : ATTACHMENTS;
    struct byte_buffer *index = &writer->groups[group];
    size_t content =
        mcap_begin_record(index, group == METADATA ? MCAP_METADATA_INDEX : MCAP_ATTACHMENT_INDEX);
    put_u64(index, append_file_size(writer->file) - bytes.size);
    put_u64(index, bytes.size);
    if (group == METADATA) {
        put_counted(index, take_counted(&record.content));
    } else {
        put_u64(index, take_u64(&record.content)); /* log time */
        put_u64(index, take_u64(&record.content)); /* creation time */
        struct span name = take_counted(&record.content), media_type = take_counted(&record.content);
        put_u64(index, take_u64(&record.content)); /* size of the data */
        put_counted(index, name);
        put_counted(index, media_type);
    }
    mcap_end_record(index, content);
    writer->group_counts[group]++;
}

int mcap_writer_add_record(struct mcap_writer *writer, struct span record, struct error *error)
{
    int status = append_data(writer, record, 0, error);
    if (status == 0)
        index_record(writer, record);
    return status;
}

static void put_statistics(struct mcap_writer *writer)
{
    uint64_t messages = 0;
    writer->scratch.size = 0;
    for (int channel = 0; channel < writer->layout.channel_count; channel++)
        if (writer->channels[channel].declared) {
            messages += writer->channels[channel].messages;
            put_u16(&writer->scratch, channel + 1);
            put_u64(&writer->scratch, writer->channels[channel].messages);
        }
    struct byte_buffer *statistics = &writer->groups[STATISTICS];
    size_t content = mcap_begin_record(statistics, MCAP_STATISTICS);
    put_u64(statistics, messages);
    put_u16(statistics, writer->group_counts[SCHEMAS]);
    put_u32(statistics, writer->group_counts[CHANNELS]);
    put_u32(statistics, writer->group_counts[ATTACHMENTS]);
    put_u32(statistics, writer->group_counts[METADATA]);
    put_u32(statistics, writer->group_counts[CHUNKS]);
    put_u64(statistics, writer->start_ns);
    put_u64(statistics, writer->end_ns);
    put_counted(statistics, buffer_span(&writer->scratch));
    mcap_end_record(statistics, content);
}

/* Returns where the summary offsets begin. `base` is the place in the file of the ending's first byte. */
static uint64_t put_summary(const struct mcap_writer *writer, struct byte_buffer *ending, uint64_t base)
{
    uint64_t group_start = base + ending->size;
    for (int group = 0; group < GROUP_COUNT; group++)
        buffer_put(ending, writer->groups[group].bytes, writer->groups[group].size);
    uint64_t offsets_start = base + ending->size;
    for (const struct byte_buffer *group = writer->groups; group < writer->groups + GROUP_COUNT; group++) {
        if (group->size == 0)
            continue;
        size_t content = mcap_begin_record(ending, MCAP_SUMMARY_OFFSET);
        put_u8(ending, group->bytes[0]);
        put_u64(ending, group_start);
        put_u64(ending, group->size);
        mcap_end_record(ending, content);
        group_start += group->size;
    }
    return offsets_start;
}

static int write_ending(struct mcap_writer *writer, bool with_summary, struct error *error)
{
    struct byte_buffer *ending = &writer->scratch;
    uint64_t base = append_file_size(writer->file);
    ending->size = 0;
    size_t content = mcap_begin_record(ending, MCAP_DATA_END);
    put_u32(ending, writer->data_crc);
    mcap_end_record(ending, content);
    uint64_t offsets_start = with_summary ? put_summary(writer, ending, base) : 0;
    put_u8(ending, MCAP_FOOTER);
    put_u64(ending, MCAP_FOOTER_BYTES - MCAP_HEAD_BYTES);
    put_u64(ending, with_summary ? base + MCAP_DATA_END_BYTES : 0);
    put_u64(ending, offsets_start);
    put_u32(ending,
            libdeflate_crc32(0, ending->bytes + MCAP_DATA_END_BYTES, ending->size - MCAP_DATA_END_BYTES));
    buffer_put(ending, MCAP_MAGIC, MCAP_MAGIC_BYTES);
    return append_file_write(writer->file, buffer_span(ending), error);
}

int mcap_writer_finish(struct mcap_writer *writer, struct span last, struct error *error)
{
    if (last.size > 0 && last.size <= MCAP_LAST_RECORD_BYTES && write_data(writer, last, error) == 0)
        index_record(writer, last);
    put_statistics(writer);
    int status = write_ending(writer, true, error);
    /* Not every file system can set room aside. A file is valid without its summary,
     * and that ending is tiny. */
    if (status < 0)
        write_ending(writer, false, error);
    return close_writer(writer, status, error);
}

void mcap_put_metadata(struct byte_buffer *buffer, const char *name, const char *const *pairs)
{
    struct byte_buffer map = {0};
    while (*pairs)
        mcap_put_text(&map, *pairs++);
    size_t content = mcap_begin_record(buffer, MCAP_METADATA);
    mcap_put_text(buffer, name);
    put_counted(buffer, buffer_span(&map));
    mcap_end_record(buffer, content);
    free(map.bytes);
}
