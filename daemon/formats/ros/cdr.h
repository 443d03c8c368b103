/* CDR, the encoding of ROS 2 messages: four bytes that name the byte order, then the fields, each aligned to
 * its own size as counted from after those four. */
#pragma once

#include "formats/bytes.h"

struct cdr_writer {
    struct byte_buffer *buffer;
    size_t origin;
};

struct cdr_writer cdr_begin(struct byte_buffer *buffer);
void cdr_put_u8(struct cdr_writer *writer, uint8_t value);
void cdr_put_u32(struct cdr_writer *writer, uint32_t value);
void cdr_put_floats(struct cdr_writer *writer, const float *values, int count);

/* NULL stands for zeros. */
void cdr_put_doubles(struct cdr_writer *writer, const double *values, int count);
void cdr_put_text(struct cdr_writer *writer, const char *text);
void cdr_put_bytes(struct cdr_writer *writer, struct span bytes);

/* Reads either byte order. Check `cursor.overrun` at the end; an unknown encoding sets it too. */
struct cdr_reader {
    struct byte_cursor cursor;
    size_t size;
    bool big_endian;
};

struct cdr_reader cdr_open(struct span message);
uint8_t cdr_take_u8(struct cdr_reader *reader);
uint32_t cdr_take_u32(struct cdr_reader *reader);

/* `values` may be NULL, to skip them. */
void cdr_take_doubles(struct cdr_reader *reader, double *values, uint32_t count);
struct span cdr_take_text(struct cdr_reader *reader); /* without its NUL */
struct span cdr_take_bytes(struct cdr_reader *reader);
