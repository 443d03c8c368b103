#include "clients/kinectctl/viewer/guard.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SCHEME "http://"

int guard_init(struct guard *guard, const char *address, struct error *error)
{
    uint8_t random[GUARD_TOKEN_CHARACTERS / 2];
    if (getentropy(random, sizeof random) < 0)
        return FAIL(error, EIO, "cannot get a random token: %m");
    for (size_t i = 0; i < sizeof random; i++)
        snprintf(guard->token + 2 * i, 3, "%02x", random[i]);
    guard->address = address;
    return 0;
}

/* With any port, as an SSH tunnel may change it. */
static bool host_is(const char *host, const char *name)
{
    size_t length = strcspn(host, ":");
    return length == strlen(name) && strncasecmp(host, name, length) == 0;
}

/* Takes the same time wherever the first wrong character is. */
static bool has_token(const struct guard *guard, const char *path)
{
    if (strlen(path) < GUARD_TOKEN_CHARACTERS + 2 || path[GUARD_TOKEN_CHARACTERS + 1] != '/')
        return false;
    int difference = 0;
    for (int i = 0; i < GUARD_TOKEN_CHARACTERS; i++)
        difference |= path[i + 1] ^ guard->token[i];
    return difference == 0;
}

int guard_admit(const struct guard *guard, const char *host, const char *origin, const char *path,
                const char **name, struct error *error)
{
    /* A page whose own name has been pointed at this machine sends that name as Host. */
    if (!host || !(host_is(host, guard->address) || host_is(host, "localhost") || host_is(host, "127.0.0.1")))
        return FAIL(error, EACCES, "the viewer answers only under its own address");
    if (origin &&
        (strncmp(origin, SCHEME, strlen(SCHEME)) != 0 || strcasecmp(origin + strlen(SCHEME), host) != 0))
        return FAIL(error, EACCES, "the viewer answers only its own page");
    if (!has_token(guard, path))
        return FAIL(error, EACCES, "open the whole link that `kinectctl view` printed; it is new each time");
    *name = path + GUARD_TOKEN_CHARACTERS + 2;
    return 0;
}
