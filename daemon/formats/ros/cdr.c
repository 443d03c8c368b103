#include "formats/ros/cdr.h"

enum { CDR_BIG_ENDIAN, CDR_LITTLE_ENDIAN };

struct cdr_writer cdr_begin(struct byte_buffer *buffer)
{
    const uint8_t encoding[] = {0, CDR_LITTLE_ENDIAN, 0, 0};
    buffer_put(buffer, encoding, sizeof encoding);
    return (struct cdr_writer){buffer, buffer->size};
}

static void put_aligned(struct cdr_writer *writer, const void *values, size_t size, size_t count)
{
    size_t padding = -(writer->buffer->size - writer->origin) & (size - 1);
    uint8_t *to = memset(buffer_extend(writer->buffer, padding + size * count), 0, padding + size * count);
    if (values)
        memcpy(to + padding, values, size * count);
}

void cdr_put_u8(struct cdr_writer *writer, uint8_t value)
{
    put_u8(writer->buffer, value);
}

void cdr_put_u32(struct cdr_writer *writer, uint32_t value)
{
    put_aligned(writer, &value, sizeof value, 1);
}

void cdr_put_floats(struct cdr_writer *writer, const float *values, int count)
{
    put_aligned(writer, values, sizeof *values, count);
}

void cdr_put_doubles(struct cdr_writer *writer, const double *values, int count)
{
    put_aligned(writer, values, sizeof *values, count);
}

void cdr_put_text(struct cdr_writer *writer, const char *text)
{
    cdr_put_bytes(writer, (struct span){(const uint8_t *)text, strlen(text) + 1});
}

void cdr_put_bytes(struct cdr_writer *writer, struct span bytes)
{
    cdr_put_u32(writer, bytes.size);
    buffer_put(writer->buffer, bytes.bytes, bytes.size);
}

struct cdr_reader cdr_open(struct span message)
{
    struct byte_cursor cursor = {.left = message};
    uint16_t encoding = __builtin_bswap16(take_u16(&cursor));
    take_u16(&cursor); /* options */
    cursor.overrun |= encoding > CDR_LITTLE_ENDIAN;
    return (struct cdr_reader){cursor, cursor.left.size, encoding == CDR_BIG_ENDIAN};
}

static void skip_padding(struct cdr_reader *reader, size_t size)
{
    take_span(&reader->cursor, -(reader->size - reader->cursor.left.size) & (size - 1));
}

uint8_t cdr_take_u8(struct cdr_reader *reader)
{
    return take_u8(&reader->cursor);
}

uint32_t cdr_take_u32(struct cdr_reader *reader)
{
    skip_padding(reader, sizeof(uint32_t));
    uint32_t value = take_u32(&reader->cursor);
    return reader->big_endian ? __builtin_bswap32(value) : value;
}

void cdr_take_doubles(struct cdr_reader *reader, double *values, uint32_t count)
{
    if (count > 0)
        skip_padding(reader, sizeof *values);
    struct byte_cursor stored = {.left = take_span(&reader->cursor, (uint64_t)count * sizeof *values)};
    for (uint32_t i = 0; values && i < count; i++) {
        uint64_t bits = take_u64(&stored);
        bits = reader->big_endian ? __builtin_bswap64(bits) : bits;
        memcpy(&values[i], &bits, sizeof bits);
    }
}

struct span cdr_take_text(struct cdr_reader *reader)
{
    struct span text = cdr_take_bytes(reader);
    text.size -= text.size > 0 && text.bytes[text.size - 1] == '\0';
    return text;
}

struct span cdr_take_bytes(struct cdr_reader *reader)
{
    return take_span(&reader->cursor, cdr_take_u32(reader));
}
