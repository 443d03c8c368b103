/* Names a file that was given in place of a recording. */
#pragma once

#include "formats/bytes.h"

enum { FILE_KIND_PROBE_BYTES = 512 };

/* From its first bytes: "a PNG image" or the like, with what to do about it where that is known. */
const char *file_kind(struct span start);
