/* A frame reader over a folder whose frames can be listed beforehand and read in any order. */
#pragma once

#include "formats/frame_reader.h"

struct frame_list {
    const char *kind;
    void *folder;
    int count; /* at least 1 */
    int64_t (*stamp_ns)(const void *folder, int index);
    /* -EBADMSG skips the frame; any other error ends the replay. */
    int (*read)(void *folder, int index, struct frame_pool *pool, struct frame **frame, struct error *error);
    void (*close)(void *folder);
};

/* The reader owns the folder from here on. */
struct frame_reader *listed_reader_create(const struct frame_list *list);
