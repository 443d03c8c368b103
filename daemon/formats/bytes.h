/* Little-endian bytes: a buffer that grows, and a cursor that cannot read past its end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they lie in memory");

#define BYTES_PER_MB 1e6

struct span {
    const uint8_t *bytes;
    size_t size;
};

static inline struct span span_of_text(const char *text)
{
    return (struct span){(const uint8_t *)text, strlen(text)};
}

static inline bool span_is(struct span span, const char *text)
{
    return span.size == strlen(text) && (span.size == 0 || memcmp(span.bytes, text, span.size) == 0);
}

static inline bool span_has(struct span span, const char *text)
{
    return span.size > 0 && memmem(span.bytes, span.size, text, strlen(text));
}

/* A new string. Release with free(). */
static inline char *span_to_text(struct span span)
{
    char *text = NEW(char, span.size + 1);
    return span.size ? memcpy(text, span.bytes, span.size) : text;
}

/* Start from zero, and release `bytes` with free(). */
struct byte_buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

/* Adds `count` unset bytes and returns the first. */
static inline uint8_t *buffer_extend(struct byte_buffer *buffer, size_t count)
{
    buffer->size += count;
    if (buffer->size > buffer->capacity || !buffer->bytes) {
        buffer->capacity = buffer->size + buffer->capacity / 2;
        RESIZE(buffer->bytes, buffer->capacity);
    }
    return buffer->bytes + buffer->size - count;
}

static inline void buffer_put(struct byte_buffer *buffer, const void *bytes, size_t count)
{
    if (count > 0)
        memcpy(buffer_extend(buffer, count), bytes, count);
}

static inline struct span buffer_span(const struct byte_buffer *buffer)
{
    return (struct span){buffer->bytes, buffer->size};
}

/* A buffer as a growing array of one type. */
#define BUFFER_APPEND(buffer, type) ((type *)buffer_extend(buffer, sizeof(type)))
#define BUFFER_ITEMS(buffer, type) ((type *)(buffer)->bytes)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))

/* Reading past the end gives zeros and empty spans, and sets `overrun`,
 * so a parser checks once at its end. */
struct byte_cursor {
    struct span left;
    bool overrun;
};

static inline struct span take_span(struct byte_cursor *cursor, uint64_t count)
{
    if (cursor->overrun || count > cursor->left.size) {
        cursor->overrun = true;
        count = cursor->left.size = 0;
    }
    struct span taken = {cursor->left.bytes, count};
    if (count > 0)
        cursor->left = (struct span){taken.bytes + count, cursor->left.size - count};
    return taken;
}

#define DEFINE_NUMBER_BYTES(name, type)                                                                      \
    static inline void put_##name(struct byte_buffer *buffer, type value)                                    \
    {                                                                                                        \
        buffer_put(buffer, &value, sizeof value);                                                            \
    }                                                                                                        \
    static inline type take_##name(struct byte_cursor *cursor)                                               \
    {                                                                                                        \
        type value = 0;                                                                                      \
        struct span taken = take_span(cursor, sizeof value);                                                 \
        if (taken.size > 0)                                                                                  \
            memcpy(&value, taken.bytes, sizeof value);                                                       \
        return value;                                                                                        \
    }

DEFINE_NUMBER_BYTES(u8, uint8_t)
DEFINE_NUMBER_BYTES(u16, uint16_t)
DEFINE_NUMBER_BYTES(u32, uint32_t)
DEFINE_NUMBER_BYTES(u64, uint64_t)

/* Bytes after a 32-bit count of them. */
static inline void put_counted(struct byte_buffer *buffer, struct span span)
{
    put_u32(buffer, (uint32_t)span.size);
    buffer_put(buffer, span.bytes, span.size);
}

static inline struct span take_counted(struct byte_cursor *cursor)
{
    return take_span(cursor, take_u32(cursor));
}
