/* The code is a row of numbers: how many pixels are zero, how many then are not, the difference of each of
 * those from the one before (0, -1, 1, -2 as 0, 1, 2, 3), and so on. A number is stored three bits at a time,
 * the lowest first, in nibbles whose top bit says that more follow. Eight nibbles fill a little-endian word
 * from its top. */
#include "formats/images/rvl.h"

enum { NIBBLE_BITS = 4, WORD_NIBBLES = 8, DIGIT_BITS = 3, DIGIT_MASK = 7, MORE_FOLLOW = 8, NUMBER_BITS = 30 };

struct nibble_reader {
    struct byte_cursor words;
    uint32_t word;
    int left;
};

static inline uint32_t take_number(struct nibble_reader *reader)
{
    uint32_t number = 0;
    for (int shift = 0; shift < NUMBER_BITS; shift += DIGIT_BITS) {
        if (reader->left == 0) {
            reader->word = take_u32(&reader->words);
            reader->left = WORD_NIBBLES;
        }
        uint32_t nibble = reader->word >> (WORD_NIBBLES - 1) * NIBBLE_BITS;
        reader->word <<= NIBBLE_BITS;
        reader->left--;
        number |= (nibble & DIGIT_MASK) << shift;
        if (!(nibble & MORE_FOLLOW))
            return number;
    }
    reader->words.overrun = true;
    return 0;
}

bool rvl_decode(struct span code, uint16_t *pixels, size_t count)
{
    struct nibble_reader reader = {.words.left = code};
    uint16_t value = 0;
    while (count > 0 && !reader.words.overrun) {
        size_t zeros = take_number(&reader), others = take_number(&reader);
        if (zeros + others > count)
            return false;
        count -= zeros + others;
        memset(pixels, 0, zeros * sizeof *pixels);
        for (pixels += zeros; others > 0; others--) {
            uint32_t zigzag = take_number(&reader);
            *pixels++ = value += (zigzag >> 1) ^ -(zigzag & 1);
        }
    }
    return !reader.words.overrun;
}
