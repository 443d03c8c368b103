/* Every part of a descriptor is a grid of samples, a vector, a tensor or a harmonic of the yaw, so a symmetry
 * of the square only reorders its numbers and changes their signs. The layout is that of cells.c. */
#include "vision/furniture/cells/symmetry.h"

#include <stdlib.h>

/* The new x is `x_sign` times the old x or, if `swaps`, the old y. The new y is the other one. */
struct motion {
    bool swaps;
    int x_sign;
};

struct steps {
    int x, y, z;
};

static struct steps moved(struct motion motion, struct steps old)
{
    return (struct steps){motion.x_sign * (motion.swaps ? old.y : old.x), motion.swaps ? old.x : old.y,
                          old.z};
}

static void send(struct symmetry *symmetry, int start, int from, int to, int sign)
{
    symmetry->sources[start + to] = (uint8_t)(start + from);
    symmetry->signs[start + to] = (float)sign;
}

/* Two numbers that go as x and y do. With an `x_sign` of 1 they only change places. */
static void move_pair(struct symmetry *symmetry, int start, bool swaps, int x_sign)
{
    send(symmetry, start, swaps, 0, x_sign);
    send(symmetry, start, !swaps, 1, 1);
}

static void move_grids(struct symmetry *symmetry, struct motion motion)
{
    for (int i = 0; i < 27; i++) {
        struct steps to = moved(motion, (struct steps){i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1});
        int offset = 9 * to.z + 3 * to.y + to.x;
        send(symmetry, DESCRIPTOR_DENSITY, i, 13 + offset, 1);
        if (i < NORMAL_DIRECTIONS)
            send(symmetry, DESCRIPTOR_NORMALS, i, NORMAL_DIRECTIONS - abs(offset), 1);
    }
    for (int i = 0; i < 8; i++) {
        struct steps to = moved(motion, (struct steps){i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4});
        send(symmetry, DESCRIPTOR_TSDF, i, (to.x > 0) + 2 * (to.y > 0) + to.z, 1);
    }
    for (int face = 0; face < 4; face++) {
        int outwards = face % 2 ? 1 : -1;
        struct steps to = moved(motion, (struct steps){face < 2 ? outwards : 0, face < 2 ? 0 : outwards, 0});
        int to_face = 2 * (to.y != 0) + (to.x + to.y > 0);
        for (int reach = 0; reach < 2; reach++)
            send(symmetry, DESCRIPTOR_BEYOND, 2 * face + reach, 2 * to_face + reach, 1);
        send(symmetry, DESCRIPTOR_UNKNOWN + 1, face, to_face, 1);
    }
}

static struct symmetry symmetry_of(struct motion motion)
{
    struct symmetry symmetry;
    for (int i = 0; i < DESCRIPTOR_SIZE; i++)
        send(&symmetry, i, 0, 0, 1);
    move_grids(&symmetry, motion);
    move_pair(&symmetry, DESCRIPTOR_SHAPE, motion.swaps, motion.x_sign);
    move_pair(&symmetry, DESCRIPTOR_VARIANCES, motion.swaps, 1);
    send(&symmetry, DESCRIPTOR_COVARIANCES, motion.swaps, 0, 1);              /* yz */
    send(&symmetry, DESCRIPTOR_COVARIANCES, !motion.swaps, 1, motion.x_sign); /* zx */
    send(&symmetry, DESCRIPTOR_COVARIANCES, 2, 2, motion.x_sign);             /* xy */
    int twice_cosine = motion.swaps ? -1 : 1, twice_sine = motion.x_sign;
    symmetry.signs[DESCRIPTOR_AXES - 2] = (float)twice_cosine;
    symmetry.signs[DESCRIPTOR_AXES - 1] = (float)twice_sine;
    symmetry.signs[DESCRIPTOR_AXES + 1] = (float)(twice_cosine * twice_sine);
    move_pair(&symmetry, DESCRIPTOR_MEAN_NORMAL, motion.swaps, motion.x_sign);
    move_pair(&symmetry, DESCRIPTOR_SIGHT, motion.swaps, motion.x_sign);
    return symmetry;
}

struct symmetry symmetry_mirror(void)
{
    return symmetry_of((struct motion){.swaps = false, .x_sign = -1});
}

struct symmetry symmetry_quarter_turn(void)
{
    return symmetry_of((struct motion){.swaps = true, .x_sign = -1});
}
