/* Keeps other users, and other pages in the same browser, from seeing or driving the camera. */
#pragma once

#include "protocol/error.h"

enum { GUARD_TOKEN_CHARACTERS = 32 };

struct guard {
    const char *address; /* on which we listen */
    char token[GUARD_TOKEN_CHARACTERS + 1];
};

int guard_init(struct guard *guard, const char *address, struct error *error);

/* For the path "/TOKEN/NAME" from our own page, sets *name. The two headers are NULL where absent. */
int guard_admit(const struct guard *guard, const char *host, const char *origin, const char *path,
                const char **name, struct error *error);
