/* Only the contents of chunks have checksums, so any opcode or length may be wrong. Landmarks are records
 * whose inner lengths add up exactly to their outer one, which chance all but never brings about. A record
 * that would swallow a landmark has a damaged length, and after damage the walk goes on at
 * the next landmark. */
#include "formats/mcap/walk.h"

#include <libdeflate.h>

enum {
    MAX_COMPRESSION_NAME_BYTES = 16,
    MAX_CHUNK_HEAD_BYTES = 40 + MAX_COMPRESSION_NAME_BYTES,
    DECLARATION_FIELDS = 3, /* counted ones, after the ids, in both a schema and a channel */
};

static struct byte_cursor cursor_at(struct bag_input *input, uint64_t offset, size_t size)
{
    return (struct byte_cursor){.left = bag_input_read(input, offset, size)};
}

/* False unless there is a record that ends within the data. */
static bool read_head(struct bag_input *input, uint64_t offset, struct bag_place *place)
{
    struct byte_cursor head = cursor_at(input, offset, MCAP_HEAD_BYTES);
    *place = (struct bag_place){.opcode = take_u8(&head), .offset = offset};
    uint64_t length = take_u64(&head);
    place->end = offset + MCAP_HEAD_BYTES + length;
    return !head.overrun && place->opcode != 0 && length < input->size && place->end <= input->data_end;
}

/* Whatever its opcode says. */
static bool read_as_chunk(struct bag_input *input, struct bag_place *place)
{
    struct byte_cursor content = cursor_at(input, place->offset + MCAP_HEAD_BYTES, MAX_CHUNK_HEAD_BYTES);
    uint64_t read_end = place->offset + MCAP_HEAD_BYTES + content.left.size;
    struct mcap_chunk_head head = mcap_take_chunk_head(&content);
    uint64_t stored_start = read_end - content.left.size;
    if (content.overrun || stored_start > place->end || head.stored_bytes != place->end - stored_start ||
        (head.compression.size == 0 && head.raw_bytes != head.stored_bytes) ||
        (head.stored_bytes == 0 && place->opcode != MCAP_CHUNK))
        return false;
    *place = (struct bag_place){MCAP_CHUNK, place->offset, place->end, head.start_ns, head.end_ns};
    return true;
}

/* A declaration whose opcode is damaged has text in place of a time, which reads as the far future. */
static bool read_as_message(struct bag_input *input, struct bag_place *place)
{
    struct byte_cursor content = cursor_at(input, place->offset + MCAP_HEAD_BYTES, MCAP_MESSAGE_HEAD_BYTES);
    place->start_ns = place->end_ns = mcap_take_message(&content).log_ns;
    return place->end - place->offset >= MCAP_HEAD_BYTES + MCAP_MESSAGE_HEAD_BYTES &&
           place->start_ns < MCAP_LATEST_NS;
}

static bool is_declaration(struct bag_input *input, const struct bag_place *place, int id_count)
{
    uint64_t offset = place->offset + MCAP_HEAD_BYTES + id_count * sizeof(uint16_t);
    for (int field = 0; field < DECLARATION_FIELDS && offset <= place->end; field++) {
        struct byte_cursor length = cursor_at(input, offset, sizeof(uint32_t));
        offset += sizeof(uint32_t) + take_u32(&length);
    }
    return offset == place->end;
}

/* A file without chunks has only its messages to go by: one counts if another record follows it. */
static bool is_landmark(struct bag_input *input, uint64_t offset)
{
    struct bag_place place;
    if (!read_head(input, offset, &place))
        return false;
    switch (place.opcode) {
    case MCAP_CHUNK:
        return read_as_chunk(input, &place);
    case MCAP_SCHEMA:
        return is_declaration(input, &place, 1);
    case MCAP_CHANNEL:
        return is_declaration(input, &place, 2);
    case MCAP_MESSAGE:
        return !input->has_chunks && read_as_message(input, &place) && read_head(input, place.end, &place) &&
               place.opcode <= MCAP_DATA_END;
    default:
        return false;
    }
}

/* `limit` if there is none. */
static uint64_t find_landmark(struct bag_input *input, uint64_t offset, uint64_t limit)
{
    while (offset < limit && !is_landmark(input, offset))
        offset++;
    return offset;
}

static bool is_sound(struct bag_input *input, struct bag_place *place)
{
    if (read_as_chunk(input, place))
        return input->has_chunks = true;
    if (place->opcode == MCAP_CHUNK || (place->opcode == MCAP_MESSAGE && !read_as_message(input, place)))
        return false;
    bool holds_anything =
        place->opcode == MCAP_ATTACHMENT || (place->opcode == MCAP_MESSAGE && !input->has_chunks);
    return holds_anything || find_landmark(input, place->offset + MCAP_HEAD_BYTES, place->end) >= place->end;
}

static bool ends_data(const struct bag_place *place)
{
    uint64_t bytes = place->end - place->offset;
    return (place->opcode == MCAP_DATA_END && bytes == MCAP_DATA_END_BYTES) ||
           (place->opcode == MCAP_FOOTER && bytes == MCAP_FOOTER_BYTES);
}

static uint64_t skip_damage(struct bag_input *input, uint64_t offset)
{
    uint64_t next = find_landmark(input, offset + 1, input->data_end);
    const char *reason = next == input->size && !input->is_finished ? BAG_CUT_SHORT : "a record is damaged";
    bag_input_note(input, (struct bag_damage){offset, next - offset, reason});
    return next;
}

bool mcap_walk(struct bag_input *input, uint64_t *offset, uint64_t limit, struct bag_place *place)
{
    while (*offset < limit && *offset < input->data_end) {
        bool has_head = read_head(input, *offset, place);
        if (has_head && ends_data(place)) {
            *offset = input->data_end;
        } else if (!has_head || !is_sound(input, place)) {
            *offset = skip_damage(input, *offset);
        } else if (place->end - place->offset > MCAP_MAX_RECORD_BYTES) {
            bag_input_note(input, (struct bag_damage){*offset, place->end - *offset, UNPACK_PAST_THE_LIMIT});
            *offset = place->end;
        } else {
            *offset = place->end;
            return true;
        }
    }
    return false;
}

/* Returns what is wrong, if anything. */
static const char *unpack_checked(struct unpacker *unpacker, struct byte_cursor stored,
                                  struct byte_buffer *records)
{
    take_span(&stored, MCAP_HEAD_BYTES);
    struct mcap_chunk_head head = mcap_take_chunk_head(&stored);
    const char *fault = unpack_chunk(unpacker, head.compression, stored.left, head.raw_bytes, records);
    if (fault)
        return fault;
    return head.crc && head.crc != libdeflate_crc32(0, records->bytes, records->size)
               ? "a chunk fails its checksum"
               : NULL;
}

uint64_t mcap_unpack(struct unpacker *unpacker, struct bag_input *input, const struct bag_place *place,
                     struct byte_buffer *records)
{
    records->size = 0;
    struct span stored = bag_read_place(input, place);
    const char *fault = NULL;
    if (place->opcode == MCAP_CHUNK)
        fault = unpack_checked(unpacker, (struct byte_cursor){.left = stored}, records);
    else
        buffer_put(records, stored.bytes, stored.size);
    if (!fault)
        return place->end;
    records->size = 0;
    /* If bytes went missing, the next chunk begins before this one claims to end. */
    uint64_t next = find_landmark(input, place->offset + 1, place->end);
    bag_input_note(input, (struct bag_damage){place->offset, next - place->offset, fault});
    return next;
}

bool mcap_record_is_sound(struct span record)
{
    struct mcap_record taken = mcap_take_record(&(struct byte_cursor){.left = record});
    struct byte_cursor *content = &taken.content;
    if (taken.opcode == MCAP_METADATA) {
        take_counted(content);
        struct byte_cursor map = {.left = take_counted(content)};
        while (map.left.size > 0) {
            take_counted(&map);
            take_counted(&map);
        }
        return !content->overrun && !map.overrun;
    }
    struct span checked = content->left;
    take_span(content, 2 * sizeof(uint64_t)); /* two times, then the name and the media type */
    take_counted(content);
    take_counted(content);
    take_span(content, take_u64(content));
    checked.size -= content->left.size;
    uint32_t crc = take_u32(content);
    return !content->overrun && (crc == 0 || crc == libdeflate_crc32(0, checked.bytes, checked.size));
}
