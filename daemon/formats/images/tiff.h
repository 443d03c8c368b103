/* TIFF files, through libtiff, which is loaded when the first one is read. Safe from any thread. */
#pragma once

#include <stdbool.h>

#include "protocol/image_codec.h"

bool is_tiff_name(const char *path);

/* The format is left alone. */
int tiff_measure(const char *path, struct image_shape *shape, struct error *error);

/* The file must have the size of `shape`. Any picture converts to IMAGE_RGB8. */
int tiff_read_rgb(const char *path, struct image_shape shape, uint8_t *rgb, struct error *error);

/* From one channel of 16-bit unsigned integers, or of 32-bit integers or floats. */
int tiff_read_depth(const char *path, struct image_shape shape, double mm_per_unit, uint16_t *depth_mm,
                    struct error *error);
