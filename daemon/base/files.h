/* Whole files and folders. Every error names the path. Safe from any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "protocol/error.h"

/* Opens a regular file for reading, and returns its descriptor. -EFBIG past `limit_bytes`. */
int file_open(const char *path, size_t limit_bytes, size_t *size, struct error *error);

/* Reads a regular file into a block for the caller to free, with a NUL after its `*size` bytes.
 * -EFBIG past `limit_bytes`, before anything is allocated. `size` may be NULL. */
int file_read(const char *path, size_t limit_bytes, char **bytes, size_t *size, struct error *error);

/* Of a file that file_write_atomic has not finished. */
#define FILE_PART_SUFFIX ".part"

enum file_existing { FILE_KEEP_EXISTING, FILE_REPLACE_EXISTING };

/* After a crash or a power cut, `path` holds what it held before or all of the new bytes.
 * FILE_KEEP_EXISTING gives -EEXIST if the name is taken. The folder must exist. */
int file_write_atomic(const char *path, const void *bytes, size_t size, enum file_existing existing,
                      struct error *error);

/* As file_read, then file_write_atomic to a name that is free. */
int file_copy(const char *from, const char *to, size_t limit_bytes, struct error *error);

/* Renames within one file system. */
int file_move(const char *from, const char *to, enum file_existing existing, struct error *error);

int file_delete(const char *path, struct error *error);

/* Makes the name of the file at `path` survive a power cut, where the file system can. */
void file_sync_folder(const char *path);

/* Tells an open file or socket from a later one that takes its descriptor. 0 if it is closed. */
ino_t file_inode(int descriptor);

bool file_exists(const char *path);
bool folder_exists(const char *path);

/* True if `path` exists and is `other`, or lies somewhere in that folder, by whatever names and links. */
bool path_is_within(const char *path, const char *other);

/* Makes the folder and its missing parents, for the user and group alone. */
int folder_make(const char *path, struct error *error);

struct folder_listing {
    int count;
    char **names;
};

/* The names that end in `suffix` (in any case; "" for all), without hidden ones, in byte order. */
int folder_list(const char *path, const char *suffix, struct folder_listing *listing, struct error *error);
void folder_listing_clear(struct folder_listing *listing);

/* Deletes the files, hidden ones too, whose names match a shell pattern, and returns how many. The folder
 * may be missing. */
int folder_delete_matching(const char *path, const char *pattern, struct error *error);

/* Compares without regard to case. */
bool path_has_suffix(const char *path, const char *suffix);
