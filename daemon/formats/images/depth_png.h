/* Decodes the PNG files that depth is stored in, faster than libpng. Safe from any thread. */
#pragma once

#include "formats/bytes.h"
#include "protocol/image_codec.h"

/* As image_decode to IMAGE_GREY16, to which it leaves every file that is unusual or damaged. */
int depth_png_decode(struct span file, int width, int height, uint16_t *pixels, struct error *error);
