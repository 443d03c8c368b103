/* Who may connect over TCP: CURVE, with a list of client keys that is checked through ZAP (ZeroMQ RFC 27).
 * For the main thread, but gate_check_sender. */
#pragma once

#include <zmq.h>

#include "pipeline/settings.h"

struct gate;

bool gate_guards(const char *endpoint);

/* Loads the keys, if any of the settings' endpoints needs them, and refuses settings that lack them. */
int gate_open(void *context, const struct settings *settings, struct gate **gate, struct error *error);

/* Accepts NULL. */
void gate_close(struct gate *gate);

/* What the socket binds from now on admits listed keys alone. */
void gate_secure(const struct gate *gate, void *socket);

/* Reads the list again, and cuts the connections of keys that have left it. On failure nothing changes. */
int gate_reload(struct gate *gate, struct error *error);

/* Poll this, and call gate_answer when it is readable. */
void *gate_socket(const struct gate *gate);
void gate_answer(struct gate *gate);

/* Call it for every request and subscription: it is how the gate learns which connection has which key.
 * False, with the connection cut, if that key is no longer listed. */
bool gate_check_sender(struct gate *gate, const zmq_msg_t *message);
