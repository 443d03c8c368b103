/* The files of page/, which embed.py compiles in. */
#pragma once

#include <stddef.h>

struct asset {
    const char *name, *type;
    const char *bytes;
    size_t length;
};

/* Ends with a NULL name. */
extern const struct asset assets[];
