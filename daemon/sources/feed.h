/* Frames that a program on this machine hands in, at a socket in the runtime folder. */
#pragma once

#include "sources/source.h"

/* The caller holds the lock of options->runtime_dir. */
int feed_open(const struct source_options *options, struct source **source, struct error *error);
