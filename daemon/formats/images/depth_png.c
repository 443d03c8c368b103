/* PNG predicts each byte from those to its left, above, and above left (ISO/IEC 15948, section 9), which
 * makes a row serial. But a row needs only the pixels above that are already done, so eight rows are decoded
 * at once as a wavefront: each in a lane of a vector, one pixel behind the row above. libdeflate inflates. */
#include "formats/images/depth_png.h"

#include <libdeflate.h>

#include "base/numbers.h"

#define SIGNATURE "\x89PNG\r\n\x1a\n"
#define PLAIN_GREY16 "\x10\0\0\0\0" /* 16 bits, grey, deflate, the usual filters, not interlaced */

enum { LANES = 8, TYPE_BYTES = 4, MARGIN_BYTES = 2 * LANES };
enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

typedef int16_t lanes __attribute__((vector_size(2 * LANES)));
typedef uint16_t unsigned_lanes __attribute__((vector_size(2 * LANES)));

/* All ones in the lanes of the rows that have the filter. */
struct filters {
    lanes sub, up, average, paeth;
};

static inline lanes choose(lanes mask, lanes set, lanes clear)
{
    return (set & mask) | (clear & ~mask);
}

static inline lanes magnitude(lanes a)
{
    lanes sign = a >> 15;
    return (a ^ sign) - sign;
}

/* Each lane takes the one before it, and the first takes `first`. */
static inline lanes shift_in(lanes a, int16_t first)
{
#ifdef __clang__
    lanes shifted = __builtin_shufflevector(a, (lanes){0}, 8, 0, 1, 2, 3, 4, 5, 6);
#else
    lanes shifted = __builtin_shuffle((lanes){0}, a, (lanes){7, 8, 9, 10, 11, 12, 13, 14});
#endif
    shifted[0] = first;
    return shifted;
}

static inline lanes high_bytes(lanes a)
{
    return (lanes)((unsigned_lanes)a >> 8);
}

/* Of one byte in each lane. */
static inline lanes predict(const struct filters *filters, lanes left, lanes above, lanes corner)
{
    lanes to_left = magnitude(above - corner), to_above = magnitude(left - corner);
    lanes to_corner = magnitude(left + above - 2 * corner);
    lanes paeth = choose((to_left > to_above) | (to_left > to_corner),
                         choose(to_above > to_corner, corner, above), left);
    return (left & filters->sub) | (above & filters->up) | ((left + above) >> 1 & filters->average) |
           (paeth & filters->paeth);
}

/* `rows` point at their filter bytes, and may be read for MARGIN_BYTES on either side. */
static void unfilter_rows(const uint8_t *const rows[LANES], const uint16_t *row_above, int width,
                          uint16_t *skewed)
{
    const lanes places = {0, 1, 2, 3, 4, 5, 6, 7};
    lanes kinds = {0}, left = {0}, corner = {0}, stored = {0};
    for (int lane = 0; lane < LANES; lane++)
        kinds[lane] = rows[lane][0];
    const struct filters filters = {kinds == FILTER_SUB, kinds == FILTER_UP, kinds == FILTER_AVERAGE,
                                    kinds == FILTER_PAETH};
    for (int step = 0; step < width + LANES - 1; step++) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            int16_t pair;
            memcpy(&pair, rows[lane] + 1 + 2 * (step - lane), sizeof pair);
            stored[lane] = pair;
        }
        lanes above = shift_in(left, (int16_t)(row_above && step < width ? row_above[step] : 0));
        lanes high =
            (stored & UINT8_MAX) + predict(&filters, high_bytes(left), high_bytes(above), high_bytes(corner));
        lanes low =
            high_bytes(stored) + predict(&filters, left & UINT8_MAX, above & UINT8_MAX, corner & UINT8_MAX);
        left = ((lanes)((unsigned_lanes)high << 8) | (low & UINT8_MAX)) & (places <= (int16_t)step);
        corner = above;
        memcpy(skewed + LANES * step, &left, sizeof left);
    }
}

static bool unfilter(const uint8_t *filtered, int width, int height, uint16_t *pixels)
{
    size_t row_bytes = 1 + 2 * (size_t)width;
    for (int y = 0; y < height; y++)
        if (filtered[y * row_bytes] > FILTER_PAETH)
            return false;
    uint16_t *skewed = NEW(uint16_t, LANES * (width + LANES));
    for (int top = 0; top < height; top += LANES) {
        const uint8_t *rows[LANES];
        for (int lane = 0; lane < LANES; lane++)
            rows[lane] = filtered + min_int(top + lane, height - 1) * row_bytes;
        unfilter_rows(rows, top > 0 ? pixels + (top - 1) * width : NULL, width, skewed);
        for (int lane = 0; lane < LANES && top + lane < height; lane++)
            for (int x = 0; x < width; x++)
                pixels[(top + lane) * width + x] = skewed[LANES * (x + lane) + lane];
    }
    free(skewed);
    return true;
}

static uint32_t take_big_u32(struct byte_cursor *cursor)
{
    return __builtin_bswap32(take_u32(cursor));
}

/* Joins the image's data. False unless the file is a whole and plain one of this size. */
static bool gather_data(struct span file, int width, int height, struct byte_buffer *data)
{
    struct byte_cursor cursor = {.left = file};
    bool is_plain = span_is(take_span(&cursor, strlen(SIGNATURE)), SIGNATURE);
    for (bool is_first = true; is_plain; is_first = false) {
        struct byte_cursor chunk = {.left = take_span(&cursor, (uint64_t)take_big_u32(&cursor) + TYPE_BYTES)};
        is_plain = take_big_u32(&cursor) == libdeflate_crc32(0, chunk.left.bytes, chunk.left.size) &&
                   !cursor.overrun;
        struct span type = take_span(&chunk, TYPE_BYTES);
        if (is_first)
            is_plain &= span_is(type, "IHDR") && take_big_u32(&chunk) == (uint32_t)width &&
                        take_big_u32(&chunk) == (uint32_t)height &&
                        chunk.left.size == sizeof PLAIN_GREY16 - 1 &&
                        memcmp(chunk.left.bytes, PLAIN_GREY16, chunk.left.size) == 0;
        else if (span_is(type, "IDAT"))
            buffer_put(data, chunk.left.bytes, chunk.left.size);
        else if (span_is(type, "IEND"))
            return is_plain && data->size > 0;
    }
    return false;
}

int depth_png_decode(struct span file, int width, int height, uint16_t *pixels, struct error *error)
{
    struct byte_buffer data = {0};
    size_t size = (1 + 2 * (size_t)width) * height;
    uint8_t *block = memory_resize(NULL, size + 2 * MARGIN_BYTES, 1), *filtered = block + MARGIN_BYTES;
    memset(block, 0, MARGIN_BYTES);
    memset(filtered + size, 0, MARGIN_BYTES);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_done = inflater && gather_data(file, width, height, &data) &&
                   libdeflate_zlib_decompress(inflater, data.bytes, data.size, filtered, size, NULL) ==
                       LIBDEFLATE_SUCCESS &&
                   unfilter(filtered, width, height, pixels);
    libdeflate_free_decompressor(inflater);
    free(block);
    free(data.bytes);
    return is_done ? 0
                   : image_decode(file.bytes, file.size, (struct image_shape){width, height, IMAGE_GREY16},
                                  pixels, error);
}
