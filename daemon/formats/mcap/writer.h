/* Writes an MCAP file by appending alone, so that a crash leaves every chunk that was written readable. */
#pragma once

#include "formats/mcap/append_file.h"
#include "formats/mcap/records.h"

struct mcap_layout {
    const char *profile;
    const struct mcap_channel *channels; /* must outlive the writer; each is declared when first used */
    int channel_count;
};

struct mcap_writer;

int mcap_writer_create(const char *path, const struct mcap_layout *layout,
                       const struct append_options *options, struct mcap_writer **writer,
                       struct error *error);

/* When one of these fails, the file can still be finished. The chunk comes from an mcap_packer. */
int mcap_writer_add_chunk(struct mcap_writer *writer, struct span chunk, struct error *error);

/* A whole metadata or attachment record. */
int mcap_writer_add_record(struct mcap_writer *writer, struct span record, struct error *error);

/* An upper bound on the size that the file would have if it were finished now. */
uint64_t mcap_writer_bytes(const struct mcap_writer *writer);

enum { MCAP_LAST_RECORD_BYTES = 1024 };

/* Writes the summary and frees the writer. Room was kept for `last`, a metadata record that may be empty. */
int mcap_writer_finish(struct mcap_writer *writer, struct span last, struct error *error);

/* Appends a metadata record. `pairs` is key, value, key, value and so on, and ends with NULL. */
void mcap_put_metadata(struct byte_buffer *buffer, const char *name, const char *const *pairs);
