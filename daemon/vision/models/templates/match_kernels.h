/* The inner loops of the search: nearest keys, and a root template at every roll. */
#pragma once

#include "vision/models/templates/patch.h"

enum { KEY_LANES = 16 };

/* Sixteen keys across the vector lanes: 32-bit lane k of row q holds bytes 4q to 4q + 3 of key k. After the
 * rows of bytes comes a row that holds minus half of each key's squared length, so that the greatest sum of
 * products is the nearest key. */
struct key_row {
    int32_t lanes[KEY_LANES];
};

/* A key's rank is (sum >> KEY_DROPPED_BITS) * KEY_MOST_SLOTS + slot, so no two tie. It fits in 32 bits, as
 * no sum is further from 0 than KEY_EMPTY, which stands in the last row of a lane that has no key. */
enum { KEY_DROPPED_BITS = 3, KEY_MOST_SLOTS = 1 << 14, KEY_EMPTY = -(1 << 19) };
enum { KEY_LEAST_RANK = (KEY_EMPTY / (1 << KEY_DROPPED_BITS) + 1) * KEY_MOST_SLOTS };

/* Some runs of blocks, each block of quad_count + 1 rows. Slots count the lanes of all, run after run. */
struct key_scan {
    const struct key_row *const *runs;
    int run_count, blocks_a_run;
    int quad_count; /* of KEY_BYTES or KEY_SHAPE_BYTES */
};

/* A patch at each roll, with its response maps. */
struct rolled_patch {
    struct patch rolls[PATCH_ROLLS];
    uint8_t near_bits[PATCH_ROLLS][PATCH_BITS_COUNT]
                     [PATCH_SAMPLES]; /* the spread bits and their neighbours */
};

/* A template's bit costs nothing if the spread holds it, this if it holds a neighbour,
 * and twice this if not. */
enum { BIT_COST = 5 };

struct match_kernels {
    /* Takes the greatest rank in each lane, and lists up to `most` of those, greatest first. */
    int (*nearest_keys)(const uint8_t *key, const struct key_scan *scan, int most, int32_t *ranks);

    void (*roll_patch)(const struct patch *patch, struct rolled_patch *rolled);

    /* The sum over the samples of their costs, at each roll. Returns the first roll that costs least.
     * `modalities` is a set of enum modality. */
    int (*match_rolls)(const struct rolled_patch *rolled, const struct root_template *root,
                       unsigned modalities, int32_t costs[PATCH_ROLLS]);

    /* These are plain C, in the *_passes.h files, compiled for each level. The cell must be in a segment. */
    void (*patch_read)(const struct surface *surface, const int32_t *segment_ids, int cell,
                       struct patch_site *site, struct patch *patch);
    struct patch_key (*patch_key)(const struct patch_site *site, const struct patch *patch);
};

DECLARE_KERNELS(match)
