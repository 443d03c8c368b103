#include "vision/sensor/inpaint_kernels.h"

#include "base/numbers.h"
#include "base/vector.h"

static int find_front(const uint16_t *depth, int stride, int first, int width, uint8_t *waiting,
                      int32_t *front)
{
    const uint64_t one_bit_a_lane = UINT64_C(0x5555555555555555);
    int count = 0;
    for (int x = 0; x < width; x += LANES_16) {
        const uint16_t *at = depth + first + x;
        i16v hole = load_u16(at) == 0;
        i16v alone =
            (load_u16(at - 1) | load_u16(at + 1) | load_u16(at - stride) | load_u16(at + stride)) == 0;
        store_i16_as_u8(waiting + x, hole & alone & 1);
        for (uint64_t bits = top_bits((i8v)(hole & ~alone)) & one_bit_a_lane; bits; bits &= bits - 1) {
            int column = x + __builtin_ctzll(bits) / 2;
            if (column < width)
                front[count++] = first + column;
        }
    }
    return count;
}

/* Neighbourhoods are first copied side by side, a batch at a time: that is faster than gather instructions,
 * and the copies have left the store buffer by the time that vectors load them. */
enum { BATCH = 128, SIDES = 4, NEIGHBOURS = 8, CENTRE = NEIGHBOURS };

/* Sums stay below 2^24, so floats hold them exactly. */
static inline i32v estimate_lanes(uint16_t batch[][BATCH], int first)
{
    f32v around[NEIGHBOURS], sum = {0}, total_weight = {0};
    for (int i = 0; i < NEIGHBOURS; i++)
        around[i] = to_f32(load_u16_as_i32(batch[i] + first));
    f32v in_row = max_f32(around[0], around[1]), in_column = max_f32(around[2], around[3]);
    f32v at_corners = max_f32(max_f32(around[4], around[5]), max_f32(around[6], around[7]));
    f32v surface = select_f32(in_row > 0, in_row, select_f32(in_column > 0, in_column, at_corners));
    f32v tolerance = surface / INPAINT_SURFACE_DIVISOR;
    for (int i = 0; i < NEIGHBOURS; i++) {
        f32v full_weight = splat_f32(i < SIDES ? INPAINT_SIDE_WEIGHT : INPAINT_CORNER_WEIGHT);
        f32v weight = select_f32(abs_f32(around[i] - surface) <= tolerance, full_weight, splat_f32(0));
        sum += weight * around[i];
        total_weight += weight;
    }
    i32v own = load_u16_as_i32(batch[CENTRE] + first);
    return select_i32(own > 0, own, to_i32(sum / total_weight + 0.5F));
}

static void estimate(const uint16_t *depth, int stride, const int32_t *front, int count, uint16_t *estimates)
{
    const int offsets[] = {-1, 1, -stride, stride, -stride - 1, -stride + 1, stride - 1, stride + 1, 0};
    uint16_t batch[NEIGHBOURS + 1][BATCH] = {0};
    for (int done = 0; done < count; done += BATCH) {
        int size = min_int(count - done, BATCH);
        for (int i = 0; i < size; i++) {
            const uint16_t *at = depth + front[done + i];
            for (int k = 0; k <= CENTRE; k++)
                batch[k][i] = at[offsets[k]];
        }
        for (int i = 0; i < size; i += LANES_32)
            store_i32_as_u16(estimates + done + i, estimate_lanes(batch, i));
    }
}

const struct inpaint_kernels KERNEL_TABLE(inpaint) = {find_front, estimate};
