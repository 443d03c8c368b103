/* A new file that only grows, and keeps room on the disk for its own ending. */
#pragma once

#include "formats/bytes.h"
#include "protocol/error.h"

struct append_options {
    bool overwrite;
    int64_t reserve_bytes; /* the free space to leave on the disk */
};

struct append_file;

/* A thread syncs it each second, so that a power cut loses little and the writer never waits for a sync. */
int append_file_create(const char *path, const struct append_options *options, struct append_file **file,
                       struct error *error);

/* Fails unless so many more bytes fit without touching the reserve. They are then set aside, where the file
 * system can do that. */
int append_file_claim(struct append_file *file, size_t bytes, struct error *error);

/* After a failure the file counts as unchanged, and the next write takes the same place. */
int append_file_write(struct append_file *file, struct span bytes, struct error *error);

uint64_t append_file_size(const struct append_file *file);

/* Cuts off what failed writes left, syncs and frees. A file that stayed empty is removed. */
int append_file_close(struct append_file *file, struct error *error);
