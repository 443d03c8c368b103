/* The inner loops of the search: nearest keys, and a root template at every roll. */
#pragma once

#include "vision/models/templates/patch.h"

enum { KEY_LANES = 16, KEY_MOST_BLOCKS = 512 };

/* Sixteen keys across the vector lanes: 32-bit lane k of row q holds bytes 4q to 4q + 3 of key k. After the
 * rows of bytes comes a row that holds minus half of each key's squared length, so that the greatest sum of
 * products is the nearest key. */
struct key_row {
    int32_t lanes[KEY_LANES];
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
    /* For each lane, the greatest of KEY_MOST_BLOCKS * sum + block, over blocks of quad_count + 1 rows. */
    void (*nearest_keys)(const uint8_t *key, int quad_count, const struct key_row *blocks, int block_count,
                         struct key_row *best);

    void (*roll_patch)(const struct patch *patch, struct rolled_patch *rolled);

    /* The sum over the samples of their costs, at each roll. `modalities` is a set of enum modality. */
    void (*match_rolls)(const struct rolled_patch *rolled, const struct root_template *root,
                        unsigned modalities, int32_t costs[PATCH_ROLLS]);

    /* These are plain C, in the *_passes.h files, compiled for each level. The cell must be in a segment. */
    void (*patch_read)(const struct surface *surface, const int32_t *segment_ids, int cell,
                       struct patch_site *site, struct patch *patch);
    struct patch_key (*patch_key)(const struct patch_site *site, const struct patch *patch);
};

DECLARE_KERNELS(match)
