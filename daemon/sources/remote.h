/* Frames from another daemon's frames socket. */
#pragma once

#include "sources/source.h"

/* `endpoint` is one that places_is_endpoint accepts. With "?compact" after it, frames travel compressed, and
 * colour is lossy. Succeeds whether or not the other daemon runs yet. */
int remote_open(const char *endpoint, const struct source_options *options, struct source **source,
                struct error *error);
