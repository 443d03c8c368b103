/* One core's limits at one vector level, for bench_limits.py: the most of each kind of work in a nanosecond.
 * The arithmetic stays in registers, in enough separate chains to fill every pipe. */
#include <stdio.h>

#include "base/clock.h"
#include "base/vector.h"

enum { CHAINS = 12, ROUNDS = 100000, TRIES = 20, FRAME_BYTES = 640 * 480 * 2 };

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared
#define EACH_CHAIN(i) _Pragma("GCC unroll 12") for (int i = 0; (i) < CHAINS; (i)++)

/* The compiler must hold the vector in a register, and may assume nothing of it. */
#define OPAQUE(vector) __asm__ volatile("" : BY_REGISTER(vector))
#ifdef __x86_64__
#define BY_REGISTER "+v"
#else
#define BY_REGISTER "+w"
#endif

/* Each returns the work that it did. */
static double byte_operations(void)
{
    u8v sums[CHAINS] = {0}, step = {0};
    OPAQUE(step);
    for (int round = 0; round < ROUNDS; round++)
        EACH_CHAIN(i)
        {
            sums[i] += step;
            OPAQUE(sums[i]);
        }
    return (double)ROUNDS * CHAINS * LANES_8;
}

static double byte_products(void)
{
    i32v sums[CHAINS] = {0};
    u8v bytes = {0};
    for (int round = 0; round < ROUNDS; round++)
        EACH_CHAIN(i)
        {
            OPAQUE(bytes);
            sums[i] = add_dot_quads(sums[i], bytes, (i8v)bytes);
            OPAQUE(sums[i]);
        }
    return (double)ROUNDS * CHAINS * LANES_8;
}

static double float_operations(void)
{
    f32v sums[CHAINS] = {0}, factor = {0};
    for (int round = 0; round < ROUNDS; round++)
        EACH_CHAIN(i)
        {
            OPAQUE(factor);
            sums[i] += factor * factor;
            OPAQUE(sums[i]);
        }
    return 2.0 * ROUNDS * CHAINS * LANES_32;
}

static double bytes_moved(void)
{
    static uint8_t from[FRAME_BYTES], to[FRAME_BYTES];
    __asm__ volatile("" : : "r"(from), "r"(to) : "memory");
    memcpy(to, from, FRAME_BYTES);
    __asm__ volatile("" : : : "memory");
    memcpy(from, to, FRAME_BYTES);
    __asm__ volatile("" : : : "memory");
    return 4.0 * FRAME_BYTES;
}

static double best_rate(double (*work)(void))
{
    double best = 0;
    for (int i = 0; i < TRIES; i++) {
        int64_t start_ns = clock_steady_ns();
        double done = work(), rate = done / (double)(clock_steady_ns() - start_ns);
        best = rate > best ? rate : best;
    }
    return best;
}

int main(void)
{
    printf(
        "{\"bytes moved\": %f, \"byte operations\": %f, \"byte products\": %f, \"float operations\": %f}\n",
        best_rate(bytes_moved), best_rate(byte_operations), best_rate(byte_products),
        best_rate(float_operations));
    return 0;
}
