#include "sources/kinect/decode.h"

#include <endian.h>
#include <stdbool.h>
#include <string.h>

/* Eight disparities fill eleven bytes, high bits first: four lead the first word and four end the last. */
enum { GROUP = 8, GROUP_BYTES = KINECT_DISPARITY_BITS, HALF_GROUP = GROUP / 2 };

static uint64_t load_big_endian(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}

static void unpack_lowest_four(uint64_t word, uint16_t *disparities)
{
    for (int i = 0; i < HALF_GROUP; i++)
        disparities[i] = (word >> (HALF_GROUP - 1 - i) * KINECT_DISPARITY_BITS) % KINECT_DISPARITIES;
}

void kinect_decode_depth(const struct registration *registration, const uint8_t *packed, uint16_t *depth_mm)
{
    memset(depth_mm, 0, KINECT_PIXELS * sizeof *depth_mm);
    for (int y = 0; y < KINECT_HEIGHT; y++) {
        uint16_t row[KINECT_WIDTH];
        for (int x = 0; x < KINECT_WIDTH; x += GROUP, packed += GROUP_BYTES) {
            unpack_lowest_four(load_big_endian(packed) >> (64 - HALF_GROUP * KINECT_DISPARITY_BITS), row + x);
            unpack_lowest_four(load_big_endian(packed + GROUP_BYTES - sizeof(uint64_t)),
                               row + x + HALF_GROUP);
        }
        registration_add_row(registration, y, row, depth_mm);
    }
}

/* Besides green, a row of the mosaic has its own colour, red or blue, and lacks the other. */
struct row_planes {
    uint8_t own[KINECT_WIDTH], green[KINECT_WIDTH], other[KINECT_WIDTH];
};

static uint8_t mean(uint8_t a, uint8_t b)
{
    return (a + b + 1) / 2;
}

static void mirror_ends(uint8_t padded[KINECT_WIDTH + 2])
{
    padded[0] = padded[2];
    padded[KINECT_WIDTH + 1] = padded[KINECT_WIDTH - 1];
}

/* Its loops are kept plain enough for the compiler to vectorise. */
static void interpolate_row(const uint8_t *mosaic, int y, struct row_planes *planes)
{
    const uint8_t *row = mosaic + y * KINECT_WIDTH;
    const uint8_t *above = y > 0 ? row - KINECT_WIDTH : row + KINECT_WIDTH;
    const uint8_t *below = y < KINECT_HEIGHT - 1 ? row + KINECT_WIDTH : above;
    uint8_t centre[KINECT_WIDTH + 2], vertical[KINECT_WIDTH + 2];
    for (int x = 0; x < KINECT_WIDTH; x++) {
        centre[x + 1] = row[x];
        vertical[x + 1] = mean(above[x], below[x]);
    }
    mirror_ends(centre);
    mirror_ends(vertical);
    uint8_t place = (uint8_t)y;
    for (int x = 0; x < KINECT_WIDTH; x++, place++) {
        uint8_t here = centre[x + 1], beside = mean(centre[x], centre[x + 2]), across = vertical[x + 1];
        uint8_t diagonal = mean(vertical[x], vertical[x + 2]), around = mean(beside, across);
        bool is_green = place % 2 == 0;
        planes->own[x] = is_green ? beside : here;
        planes->green[x] = is_green ? here : around;
        planes->other[x] = is_green ? across : diagonal;
    }
}

/* SSE2 cannot weave three planes, but it can four; each word then overwrites the spare byte of the last. */
static void weave_row(const uint8_t *red, const uint8_t *green, const uint8_t *blue, uint8_t *rgb)
{
    uint32_t words[KINECT_WIDTH];
    for (int x = 0; x < KINECT_WIDTH; x++)
        words[x] = htole32(red[x] | green[x] << 8 | blue[x] << 16);
#pragma GCC unroll 8
    for (int x = 0; x < KINECT_WIDTH - 1; x++)
        memcpy(rgb + 3 * x, &words[x], sizeof *words);
    memcpy(rgb + 3 * (KINECT_WIDTH - 1), &words[KINECT_WIDTH - 1], 3);
}

void kinect_decode_colour(const uint8_t *mosaic, uint8_t *rgb)
{
    for (int y = 0; y < KINECT_HEIGHT; y++) {
        struct row_planes planes;
        interpolate_row(mosaic, y, &planes);
        weave_row(y % 2 ? planes.other : planes.own, planes.green, y % 2 ? planes.own : planes.other,
                  rgb + 3 * y * KINECT_WIDTH);
    }
}
