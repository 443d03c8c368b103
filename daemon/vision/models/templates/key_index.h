/* Finds near keys among one model's. Keys lie in clusters of equal size, and a search reads only the clusters
 * whose centres are nearest. This rejects templates as the root filter rejects regions, the closing idea of
 * Karpathy's paper.
 *
 * An index is rows with no pointers: the centres' blocks, the keys' blocks, and each key's name. */
#pragma once

#include "base/ranking.h"
#include "vision/models/templates/match_kernels.h"

enum { CLUSTER_KEYS = 2 * KEY_LANES };

struct key_index {
    int key_count;
    int key_bytes; /* the first of each key that count: KEY_SHAPE_BYTES or KEY_BYTES */
    const struct key_row *rows;
    const struct key_row *centres; /* the first rows, or a copy of them */
};

size_t key_index_row_count(int key_count, int key_bytes);
size_t key_index_centre_row_count(int key_count, int key_bytes);

/* Lists the keys' numbers so that each CLUSTER_KEYS in turn are alike. */
void keys_cluster(const struct patch_key *keys, int count, int key_bytes, int *order);

/* Key number order[i] is named names[i]. The rows must be zeroed. */
void key_index_fill(const struct patch_key *keys, const int *order, const int *names, int count,
                    int key_bytes, struct key_row *rows);

/* A key to look for, in indexes of one length of key. */
struct key_query {
    const struct match_kernels *kernels;
    struct patch_key key;
    int square; /* of its length */
};

struct key_query key_query_of(const struct match_kernels *kernels, struct patch_key key, int key_bytes);

/* Lists up to `most` clusters, nearest first, with the distances to their centres.
 *
 * Here and below `most` is at most KEY_LANES, and each vector lane offers its best: so the nearest is found,
 * with others that are nearly the next. */
int key_index_near_clusters(const struct key_index *index, const struct key_query *query, int most,
                            struct ranked *found);

struct key_cluster {
    const struct key_index *index;
    int number;
};

struct near_key {
    int cluster; /* its place among those that were searched */
    int name;
    float distance;
};

/* Searches up to KEY_LANES clusters, which may be of several indexes. */
int key_clusters_search(const struct key_cluster *clusters, int count, const struct key_query *query,
                        int most, struct near_key *found);
