/* Writes the chunks of a recording to one file or, split by size, to several that each stand alone. */
#pragma once

#include "formats/mcap/append_file.h"
#include "formats/recording/encoder.h"

struct recording_options {
    struct append_options file; /* only the first part may be overwritten */
    int64_t split_bytes;        /* 0 never splits */
};

/* Of all parts together. */
struct recording_totals {
    uint64_t frames, dropped, bytes;
    int64_t duration_ns;
};

struct recording_writer;

/* Appends the metadata record that says where a recording comes from. The last two are JSON texts. */
void recording_put_origin(struct byte_buffer *buffer, const char *sensor, const char *settings,
                          const char *models);

int recording_writer_create(const char *path, const struct recording_options *options, struct span origin,
                            struct recording_writer **writer, struct error *error);

/* When one of the next two fails, the recording can still be finished. Each part begins with the newest
 * origin. */
int recording_writer_set_origin(struct recording_writer *writer, struct span origin, struct error *error);

/* Chunks before the first that has a frame are left out. */
int recording_writer_add(struct recording_writer *writer, const struct recording_chunk *chunk,
                         struct error *error);

/* Counts frames that were dropped after the last one. */
void recording_writer_add_dropped(struct recording_writer *writer, uint64_t dropped);

struct recording_totals recording_writer_totals(const struct recording_writer *writer);

/* Frees the writer. If the recording is being cut short, `status` and `error` say why: the reason goes into
 * the file, and both are passed on. */
int recording_writer_finish(struct recording_writer *writer, int status, struct error *error);
