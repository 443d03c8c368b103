/* Colour from a Bayer mosaic, by bilinear interpolation. Edges are mirrored. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Named by the first two pixels of the first two rows. The value is red's place among those four. */
enum bayer_order { BAYER_RGGB, BAYER_GRBG, BAYER_GBRG, BAYER_BGGR };

/* Both sides must be from 2 to CAMERA_MAX_SIDE_PX. */
struct bayer_mosaic {
    const uint8_t *samples;
    int width, height;
    size_t row_bytes;
    enum bayer_order order;
};

void bayer_to_rgb(const struct bayer_mosaic *mosaic, uint8_t *rgb);
