/* The daemon's three sockets, and the lock that keeps a second daemon from taking them. */
#pragma once

#include "service/sockets/gate.h"

enum socket_role { SOCKET_PUBLISH, SOCKET_FRAMES, SOCKET_CONTROL, SOCKET_COUNT };

struct sockets {
    void *context;
    struct gate *gate;
    void *of_role[SOCKET_COUNT];   /* each for one thread at a time */
    char *endpoints[SOCKET_COUNT]; /* as bound, so with the port that a wildcard became */

    int lock;
    int file_count;
    char *files[2 * SOCKET_COUNT];
};

/* Frames and control are always offered in the runtime folder, besides any other place. */
int sockets_open(const struct settings *settings, struct sockets **sockets, struct error *error);

/* Waits up to `flush_ms` for subscribers to take what is queued. Accepts NULL. */
void sockets_close(struct sockets *sockets, int flush_ms);

void socket_set_option(void *socket, int option, int value);
