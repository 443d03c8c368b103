/* A progress bar on standard error, drawn only on a terminal. One thread at a time may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *title;
    int64_t total; /* 0 if unknown, and then a count is shown; may be changed between updates */
    int64_t start_ns, drawn_ns;
    bool visible;
};

struct progress progress_start(const char *title, int64_t total);

/* Cheap enough to call for every item. */
void progress_update(struct progress *progress, int64_t done);

/* Erases the bar: at the end, or before other output. The next update draws it again. */
void progress_clear(struct progress *progress);
