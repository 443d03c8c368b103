#include "sources/kinect/decode.h"

#include <endian.h>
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
