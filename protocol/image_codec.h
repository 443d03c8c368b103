/* PNG and JPEG, in memory. Safe from any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "protocol/error.h"

enum { IMAGE_MAX_SIDE_PX = 4096, IMAGE_MAX_FILE_BYTES = 160 << 20 };

/* Each value is the bytes of one pixel. 16-bit samples are in host order. */
enum image_format { IMAGE_GREY8 = 1, IMAGE_GREY16 = 2, IMAGE_RGB8 = 3 };

/* Pixels are row after row with no gaps. */
struct image_shape {
    int width, height;
    enum image_format format;
};

/* Release `bytes` with free(). */
struct image_file {
    uint8_t *bytes;
    size_t size;
};

static inline size_t image_bytes(struct image_shape shape)
{
    return (size_t)shape.width * (size_t)shape.height * shape.format;
}

/* Reads the header of a PNG or JPEG, and refuses sizes past the limit. The format is the nearest one. */
int image_measure(const void *bytes, size_t size, struct image_shape *shape, struct error *error);

/* Decodes a PNG or JPEG, which must have the size of `shape`. Any image converts to the 8-bit formats;
 * IMAGE_GREY16 takes only a 16-bit grey PNG, whose samples arrive unchanged. */
int image_decode(const void *bytes, size_t size, struct image_shape shape, void *pixels, struct error *error);

int image_encode_png(struct image_shape shape, const void *pixels, struct image_file *file,
                     struct error *error);

/* The 8-bit formats only. Quality runs from 1 to 100. */
int image_encode_jpeg(struct image_shape shape, const void *pixels, int quality, struct image_file *file,
                      struct error *error);
