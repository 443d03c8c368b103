/* Finds near keys among many in time that grows with the root of their number: keys are clustered, and a
 * search reads only the clusters whose centres are nearest. This rejects templates as the root filter
 * rejects regions, the closing idea of Karpathy's paper. */
#pragma once

#include "vision/objects/match_kernels.h"

struct key_index;

/* Key i has `key_bytes` bytes (a multiple of 4, up to KEY_BYTES) at keys[i].bytes, and is known as names[i].
 */
struct key_index *key_index_create(const struct patch_key *keys, const int *names, int count, int key_bytes);
void key_index_destroy(struct key_index *index);

/* The names of up to `most` near keys, nearest first. Each vector lane offers only its best, so the first is
 * the nearest in the clusters that were read, and the rest are nearly the next. */
int key_index_search(const struct key_index *index, const struct match_kernels *kernels,
                     const struct patch_key *key, int found[KEY_LANES], int most);
