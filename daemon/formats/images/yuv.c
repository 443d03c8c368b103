#include "formats/images/yuv.h"

#include "base/numbers.h"

#define FIXED(factor) ((int)((factor) * (1 << FRACTION_BITS)))

enum { FRACTION_BITS = 16, BLACK = 16, NO_CHROMA = 128 };

static inline uint8_t to_byte(int fixed)
{
    return (uint8_t)(clamp_int(fixed, 0, UINT8_MAX << FRACTION_BITS) >> FRACTION_BITS);
}

void yuv_row_to_rgb(struct yuv_row row, int width, uint8_t *rgb)
{
    for (int x = 0; x < width; row.u += row.chroma_step, row.v += row.chroma_step) {
        int u = *row.u - NO_CHROMA, v = *row.v - NO_CHROMA;
        int red = FIXED(1.596) * v, green = -FIXED(0.813) * v - FIXED(0.391) * u, blue = FIXED(2.018) * u;
        for (int end = min_int(x + row.chroma_span, width); x < end; x++, rgb += 3) {
            int luma = FIXED(1.164) * max_int(row.y[x * row.luma_step] - BLACK, 0) + FIXED(0.5);
            rgb[0] = to_byte(luma + red);
            rgb[1] = to_byte(luma + green);
            rgb[2] = to_byte(luma + blue);
        }
    }
}
