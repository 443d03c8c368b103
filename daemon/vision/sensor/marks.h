/* Lists the few cells of a grid that pass a test. A loop that only marks each cell becomes vectors, and the
 * marks are then read 64 at a time, as the bits of a word. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Bit i is mark i. The product moves the lowest bit of each byte into the highest byte. */
static inline uint64_t pack_marks(const uint8_t marks[64])
{
    uint64_t bits = 0, eight;
    for (int first = 0; first < 64; first += 8) {
        memcpy(&eight, marks + first, sizeof eight);
        bits |= eight * UINT64_C(0x0102040810204080) >> 56 << first;
    }
    return bits;
}

/* Marks are 0 or 1. Writes the marked cells in order, and returns their count. Both arrays must be blocks of
 * base/memory.h, whose slack is overwritten. */
static inline int list_marked(uint8_t *restrict marks, int end, int32_t *restrict cells)
{
    enum { AT_ONCE = 4 }; /* written whether they are there or not, so that fewer branches are mispredicted */
    int count = 0;
    memset(marks + end, 0, 64);
    for (int first = 0; first < end; first += 64) {
        for (uint64_t bits = pack_marks(marks + first); bits;) {
            for (int i = 0; i < AT_ONCE; i++, bits &= bits - 1) {
                cells[count] = first + __builtin_ctzll(bits | UINT64_C(1) << 63);
                count += bits != 0;
            }
        }
    }
    return count;
}
