/* RVL, a lossless code for depth: Wilson, "Fast Lossless Depth Image Compression", 2017. */
#pragma once

#include "formats/bytes.h"

/* False unless the code holds exactly `count` pixels. */
bool rvl_decode(struct span code, uint16_t *pixels, size_t count);
