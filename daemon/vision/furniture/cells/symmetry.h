/* What a cell's descriptor becomes when the room is mirrored or turned by a right angle. */
#pragma once

#include "vision/furniture/cells/cells.h"

/* Number i of the new descriptor is signs[i] times number sources[i] of the old. */
struct symmetry {
    uint8_t sources[DESCRIPTOR_SIZE];
    float signs[DESCRIPTOR_SIZE];
};

/* Takes x to -x. */
struct symmetry symmetry_mirror(void);

/* Takes (x, y) to (-y, x). */
struct symmetry symmetry_quarter_turn(void);

static inline void symmetry_apply(const struct symmetry *symmetry, const float *restrict descriptor,
                                  float *restrict result)
{
    for (int i = 0; i < DESCRIPTOR_SIZE; i++)
        result[i] = symmetry->signs[i] * descriptor[symmetry->sources[i]];
}
