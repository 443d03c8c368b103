/* Finds near keys among many in time that grows with the root of their number: keys are clustered, and a
 * search reads only the clusters whose centres are nearest. This rejects templates as the root filter
 * rejects regions, the closing idea of Karpathy's paper. */
#pragma once

#include "vision/models/templates/match_kernels.h"

enum { KEY_CLUSTERS_READ = 4, KEY_MOST_FOUND = KEY_CLUSTERS_READ * KEY_LANES };

struct key_index;

/* Key i has `key_bytes` bytes (a multiple of 4, up to KEY_BYTES) at keys[i].bytes,
 * and is known as names[i]. */
struct key_index *key_index_create(const struct match_kernels *kernels, const struct patch_key *keys,
                                   const int *names, int count, int key_bytes);
void key_index_destroy(struct key_index *index);

/* The names of near keys. The nearest clusters are dealt into `shares`, and each vector lane offers its best
 * from each share: so the nearest key in those clusters is found, with others that are nearly the next. */
int key_index_search(const struct key_index *index, const struct patch_key *key, int shares,
                     int found[KEY_MOST_FOUND]);
