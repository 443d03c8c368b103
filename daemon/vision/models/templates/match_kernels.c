#include "vision/models/templates/match_kernels.h"

#include "base/vector.h"
#include "vision/models/models.h"
#include "vision/models/templates/key_passes.h"
#include "vision/models/templates/patch_passes.h"

static inline void rank_lanes(const uint8_t *key, const struct key_scan *scan, int quad_count,
                              struct key_row *best)
{
    static const int32_t lane_numbers[KEY_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    u8v quads[KEY_BYTES / 4];
    for (int quad = 0; quad < quad_count; quad++) {
        int32_t bytes;
        memcpy(&bytes, key + 4 * quad, sizeof bytes);
        quads[quad] = (u8v)splat_i32(bytes);
    }
    for (int lane = 0; lane < KEY_LANES; lane += LANES_32) {
        i32v greatest = splat_i32(INT32_MIN);
        for (int run = 0, block = 0; run < scan->run_count; run++) {
            const struct key_row *rows = scan->runs[run];
            for (int i = 0; i < scan->blocks_a_run; i++, block++, rows += quad_count + 1) {
                i32v sums[2] = {load_i32(rows[quad_count].lanes + lane)}; /* two chains, for latency */
#pragma GCC unroll 12
                for (int quad = 0; quad < quad_count; quad++)
                    sums[quad % 2] =
                        add_dot_quads(sums[quad % 2], quads[quad], (i8v)load_i32(rows[quad].lanes + lane));
                i32v ranks = ((sums[0] + sums[1]) >> KEY_DROPPED_BITS) * KEY_MOST_SLOTS + block * KEY_LANES;
                greatest = select_i32(ranks > greatest, ranks, greatest);
            }
        }
        store_i32(best->lanes + lane, greatest + load_i32(lane_numbers + lane));
    }
}

static int nearest_keys(const uint8_t *key, const struct key_scan *scan, int most, int32_t *ranks)
{
    struct key_row best;
    if (scan->quad_count == KEY_BYTES / 4)
        rank_lanes(key, scan, KEY_BYTES / 4, &best);
    else
        rank_lanes(key, scan, KEY_SHAPE_BYTES / 4, &best);
    int count = 0;
    for (int32_t last = INT32_MAX; count < most; ranks[count++] = last) {
        int32_t next = INT32_MIN;
#pragma GCC unroll 1
        for (int lane = 0; lane < KEY_LANES; lane++)
            next = max_int(next, best.lanes[lane] = best.lanes[lane] == last ? INT32_MIN : best.lanes[lane]);
        if (next < KEY_LEAST_RANK)
            break;
        last = next;
    }
    return count;
}

/* Each bit, and those on either side of it round the byte. */
static u8v with_neighbours(u8v bits)
{
    return bits | bits << 1 | bits >> 7 | bits >> 1 | bits << 7;
}

/* Turns every ring in `bytes` by one sample. */
static void roll_once(const uint8_t *from, uint8_t *to, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += LANES_8)
        store_u8(to + i, rotate_sixteens(load_u8(from + i)));
}

static void roll_patch(const struct patch *patch, struct rolled_patch *rolled)
{
    rolled->rolls[0] = *patch;
    for (int kind = 0; kind < PATCH_BITS_COUNT; kind++)
        for (int i = 0; i < PATCH_SAMPLES; i += LANES_8)
            store_u8(rolled->near_bits[0][kind] + i, with_neighbours(load_u8(patch->bits[kind] + i)));
    for (int roll = 1; roll < PATCH_ROLLS; roll++) {
        roll_once((uint8_t *)&rolled->rolls[roll - 1], (uint8_t *)&rolled->rolls[roll], sizeof *patch);
        roll_once((uint8_t *)rolled->near_bits[roll - 1], (uint8_t *)rolled->near_bits[roll],
                  sizeof rolled->near_bits[0]);
    }
}

/* Saturation loses nothing in these sums: each ends under a limit of less than 255. */
static inline u8v add_value_costs(u8v cost, const struct patch *patch, const struct root_template *root,
                                  int i, int first, int end)
{
    for (int value = first; value < end; value++) {
        u8v seen = load_u8(patch->values[value] + i), taught = load_u8(root->values[value] + i);
        cost = add_saturated_u8(cost, max_u8(seen, taught) - min_u8(seen, taught));
    }
    return cost;
}

static inline u8v add_bit_costs(u8v cost, const struct rolled_patch *rolled, int roll,
                                const struct root_template *root, int i, int kind)
{
    u8v bit = load_u8(root->bits[kind] + i), worth = (u8v)(bit != 0) & BIT_COST;
    u8v unmatched = (u8v)((bit & load_u8(rolled->rolls[roll].bits[kind] + i)) == 0) & worth;
    u8v far = (u8v)((bit & load_u8(rolled->near_bits[roll][kind] + i)) == 0) & worth;
    return add_saturated_u8(cost, unmatched + far);
}

static inline u8v sample_costs(const struct rolled_patch *rolled, int roll, const struct root_template *root,
                               unsigned modalities, int i)
{
    const struct patch *patch = &rolled->rolls[roll];
    u8v cost = {0}, places = load_u8(root->places + i);
    if (modalities & MODALITY_DEPTH)
        cost = add_value_costs(cost, patch, root, i, 0, SHAPE_VALUE_COUNT);
    if (modalities & MODALITY_GRADIENT)
        cost = add_bit_costs(cost, rolled, roll, root, i, BITS_GRADIENT);
    if (modalities & MODALITY_HUE) {
        cost = add_value_costs(cost, patch, root, i, SHAPE_VALUE_COUNT, PATCH_VALUE_COUNT);
        cost = add_bit_costs(cost, rolled, roll, root, i, BITS_HUE);
    }
    u8v elsewhere =
        select_u8(places == PLACE_OFF_OBJECT, load_u8(patch->off_cost + i), splat_u8(UNKNOWN_COST));
    return select_u8(places == PLACE_ON_OBJECT, min_u8(cost, load_u8(patch->on_limit + i)), elsewhere);
}

/* Four rolls share each 64-bit lane, since a roll's cost fits in 16 bits: one sum across serves all four. */
static inline void match_rolls_on(const struct rolled_patch *rolled, const struct root_template *root,
                                  unsigned modalities, int32_t *restrict costs)
{
    for (int first = 0; first < PATCH_ROLLS; first += 4) {
        u64v packed = {0};
        for (int i = 0; i < PATCH_SAMPLES; i += LANES_8)
            for (int k = 0; k < 4; k++)
                packed += sum_octets(sample_costs(rolled, first + k, root, modalities, i)) << 16 * k;
        uint64_t sums = 0;
        for (int lane = 0; lane < LANES_64; lane++)
            sums += packed[lane];
        for (int k = 0; k < 4; k++)
            costs[first + k] = (uint16_t)(sums >> 16 * k);
    }
}

/* The usual sets of modalities get loops without tests. */
static int match_rolls(const struct rolled_patch *rolled, const struct root_template *root,
                       unsigned modalities, int32_t costs[PATCH_ROLLS])
{
    if (modalities == MODALITY_ALL)
        match_rolls_on(rolled, root, MODALITY_ALL, costs);
    else if (modalities == MODALITY_DEPTH)
        match_rolls_on(rolled, root, MODALITY_DEPTH, costs);
    else
        match_rolls_on(rolled, root, modalities, costs);
    int least = INT32_MAX;
#pragma GCC unroll 1
    for (int roll = 0; roll < PATCH_ROLLS; roll++)
        least = min_int(least, costs[roll] * PATCH_ROLLS + roll);
    return least % PATCH_ROLLS;
}

const struct match_kernels KERNEL_TABLE(match) = {nearest_keys, roll_patch, match_rolls, patch_read,
                                                  patch_key};
