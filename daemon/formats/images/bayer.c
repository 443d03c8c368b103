#include "formats/images/bayer.h"

#include <assert.h>
#include <endian.h>
#include <string.h>

#include "base/camera.h"

/* `own` is whichever of red and blue the row has samples of. */
struct row_planes {
    uint8_t own[CAMERA_MAX_SIDE_PX], green[CAMERA_MAX_SIDE_PX], other[CAMERA_MAX_SIDE_PX];
};

static inline uint8_t mean(uint8_t a, uint8_t b)
{
    return (a + b + 1) / 2;
}

static void mirror_ends(uint8_t *padded, int width)
{
    padded[0] = padded[2];
    padded[width + 1] = padded[width - 1];
}

/* Its loops are kept plain enough for the compiler to vectorise. */
static void interpolate_row(const struct bayer_mosaic *mosaic, int y, int first_green,
                            struct row_planes *restrict planes)
{
    const int width = mosaic->width;
    assert(width >= 2 && width <= CAMERA_MAX_SIDE_PX && mosaic->height >= 2);
    const uint8_t *row = mosaic->samples + y * mosaic->row_bytes;
    const uint8_t *above = y > 0 ? row - mosaic->row_bytes : row + mosaic->row_bytes;
    const uint8_t *below = y < mosaic->height - 1 ? row + mosaic->row_bytes : above;
    uint8_t centre[CAMERA_MAX_SIDE_PX + 2], vertical[CAMERA_MAX_SIDE_PX + 2];
    for (int x = 0; x < width; x++) {
        centre[x + 1] = row[x];
        vertical[x + 1] = mean(above[x], below[x]);
    }
    mirror_ends(centre, width);
    mirror_ends(vertical, width);
    uint8_t place = (uint8_t)first_green;
    for (int x = 0; x < width; x++, place++) {
        uint8_t here = centre[x + 1], beside = mean(centre[x], centre[x + 2]), across = vertical[x + 1];
        uint8_t diagonal = mean(vertical[x], vertical[x + 2]), around = mean(beside, across);
        bool is_green = place % 2 == 0;
        planes->own[x] = is_green ? beside : here;
        planes->green[x] = is_green ? here : around;
        planes->other[x] = is_green ? across : diagonal;
    }
}

/* SSE2 cannot weave three planes, but it can four; each word then overwrites the spare byte of the last. */
static void weave_row(const uint8_t *red, const uint8_t *green, const uint8_t *blue, int width, uint8_t *rgb)
{
    uint32_t words[CAMERA_MAX_SIDE_PX];
    for (int x = 0; x < width; x++)
        words[x] = htole32(red[x] | green[x] << 8 | blue[x] << 16);
#pragma GCC unroll 8
    for (int x = 0; x < width - 1; x++)
        memcpy(rgb + 3 * x, &words[x], sizeof *words);
    memcpy(rgb + 3 * (width - 1), &words[width - 1], 3);
}

void bayer_to_rgb(const struct bayer_mosaic *mosaic, uint8_t *rgb)
{
    int red_x = (int)mosaic->order % 2, red_y = (int)mosaic->order / 2;
    for (int y = 0; y < mosaic->height; y++) {
        bool has_red = y % 2 == red_y;
        struct row_planes planes;
        interpolate_row(mosaic, y, has_red ? 1 - red_x : red_x, &planes);
        weave_row(has_red ? planes.own : planes.other, planes.green, has_red ? planes.other : planes.own,
                  mosaic->width, rgb + 3 * y * mosaic->width);
    }
}
