#include <stdlib.h>
#include <string.h>

#include "vision/models/models.h"
#include "vision/models/templates/key_passes.h"
#include "vision/models/templates/match_kernels.h"
#include "vision/models/templates/patch_passes.h"

static int32_t key_rank(const uint8_t *key, const struct key_scan *scan, int block, int lane)
{
    const struct key_row *rows =
        scan->runs[block / scan->blocks_a_run] + block % scan->blocks_a_run * (scan->quad_count + 1);
    int sum = rows[scan->quad_count].lanes[lane];
    for (int i = 0; i < 4 * scan->quad_count; i++)
        sum += key[i] * ((const int8_t *)&rows[i / 4].lanes[lane])[i % 4];
    return (sum >> KEY_DROPPED_BITS) * KEY_MOST_SLOTS + block * KEY_LANES + lane;
}

static int compare_ranks(const void *first, const void *second)
{
    int32_t a = *(const int32_t *)first, b = *(const int32_t *)second;
    return (a < b) - (a > b);
}

static int nearest_keys(const uint8_t *key, const struct key_scan *scan, int most, int32_t *ranks)
{
    int32_t best[KEY_LANES];
    for (int lane = 0; lane < KEY_LANES; lane++) {
        best[lane] = INT32_MIN;
        for (int block = 0; block < scan->run_count * scan->blocks_a_run; block++)
            best[lane] = max_int(best[lane], key_rank(key, scan, block, lane));
    }
    qsort(best, KEY_LANES, sizeof *best, compare_ranks);
    int count = 0;
    for (; count < most && best[count] >= KEY_LEAST_RANK; count++)
        ranks[count] = best[count];
    return count;
}

static void roll_patch(const struct patch *patch, struct rolled_patch *rolled)
{
    for (int roll = 0; roll < PATCH_ROLLS; roll++) {
        const uint8_t *from = (const uint8_t *)patch;
        uint8_t *to = (uint8_t *)&rolled->rolls[roll];
        for (size_t i = 0; i < sizeof *patch; i++)
            to[i] = from[i - i % PATCH_ROLLS + (i + roll) % PATCH_ROLLS];
        for (int kind = 0; kind < PATCH_BITS_COUNT; kind++) {
            for (int i = 0; i < PATCH_SAMPLES; i++) {
                int bits = rolled->rolls[roll].bits[kind][i];
                rolled->near_bits[roll][kind][i] = bits | bits << 1 | bits >> 7 | bits >> 1 | bits << 7;
            }
        }
    }
}

static int bit_cost(const struct rolled_patch *rolled, int roll, const struct root_template *root, int kind,
                    int i)
{
    int bit = root->bits[kind][i];
    return BIT_COST * (((bit & ~rolled->rolls[roll].bits[kind][i]) != 0) +
                       ((bit & ~rolled->near_bits[roll][kind][i]) != 0));
}

static int sample_cost(const struct rolled_patch *rolled, int roll, const struct root_template *root,
                       unsigned modalities, int i)
{
    const struct patch *patch = &rolled->rolls[roll];
    if (root->places[i] != PLACE_ON_OBJECT)
        return root->places[i] == PLACE_OFF_OBJECT ? patch->off_cost[i] : UNKNOWN_COST;
    int cost = 0;
    for (int value = 0; value < PATCH_VALUE_COUNT; value++)
        if (modalities & (value < SHAPE_VALUE_COUNT ? MODALITY_DEPTH : MODALITY_HUE))
            cost += abs(root->values[value][i] - patch->values[value][i]);
    if (modalities & MODALITY_GRADIENT)
        cost += bit_cost(rolled, roll, root, BITS_GRADIENT, i);
    if (modalities & MODALITY_HUE)
        cost += bit_cost(rolled, roll, root, BITS_HUE, i);
    return min_int(cost, patch->on_limit[i]);
}

static int match_rolls(const struct rolled_patch *rolled, const struct root_template *root,
                       unsigned modalities, int32_t costs[PATCH_ROLLS])
{
    int best = 0;
    for (int roll = 0; roll < PATCH_ROLLS; roll++) {
        costs[roll] = 0;
        for (int i = 0; i < PATCH_SAMPLES; i++)
            costs[roll] += sample_cost(rolled, roll, root, modalities, i);
        best = costs[roll] < costs[best] ? roll : best;
    }
    return best;
}

const struct match_kernels match_kernels_reference = {nearest_keys, roll_patch, match_rolls, patch_read,
                                                      patch_key};
