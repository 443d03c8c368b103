/* A thread that serves one XPUB socket. Each topic reaches it through a pipe of its own, so senders share no
 * lock, and no subscriber can hold them up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "service/sockets/gate.h"

enum { OUTLET_MAX_TOPICS = 8 };

struct outlet;

struct outlet_options {
    const char *name; /* of the thread */
    void *context, *socket;
    int topic_count;
    const char *topics[OUTLET_MAX_TOPICS];

    struct gate *gate; /* hears of each subscription */

    /* On the outlet's thread, for each new subscription to a topic. True sends its last message again. */
    bool (*on_subscriber)(void *listener, int topic);
    void *listener;
};

/* The socket is the outlet's until it is destroyed. */
struct outlet *outlet_create(const struct outlet_options *options);

/* Passes on what was sent before. */
void outlet_destroy(struct outlet *outlet);

/* Copies a message that begins with its topic. One thread at a time for each topic. */
void outlet_send(struct outlet *outlet, int topic, const void *message, size_t size);

/* From any thread. */
bool outlet_has_subscriber(const struct outlet *outlet, int topic);
