#include "vision/models/templates/key_index.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"

enum { CLUSTERING_ROUNDS = 4, SAMPLES_A_CLUSTER = 24 };
enum { EMPTY_LANE = -2000000 }; /* below any true sum, and small enough to multiply by KEY_MOST_BLOCKS */

/* Keys laid out for the kernel, each with its name. */
struct key_blocks {
    struct key_row *rows;
    int *names;
};

struct key_index {
    const struct match_kernels *kernels;
    int quad_count, cluster_count;
    struct key_blocks centres, leaves;
    int *first_block; /* of each cluster in `leaves`, and then the end */
};

static int blocks_for(int key_count)
{
    return round_up(key_count, KEY_LANES) / KEY_LANES;
}

static struct key_blocks allocate_blocks(int block_count, int quad_count)
{
    size_t bytes = (size_t)max_int(block_count, 1) * (quad_count + 1) * sizeof(struct key_row);
    struct key_blocks blocks = {memory_allocate_aligned(bytes), NEW(int, block_count *KEY_LANES)};
    for (int slot = 0; slot < block_count * KEY_LANES; slot++) {
        blocks.rows[slot / KEY_LANES * (quad_count + 1) + quad_count].lanes[slot % KEY_LANES] = EMPTY_LANE;
    }
    return blocks;
}

static void put_key(struct key_blocks *blocks, int quad_count, int slot, const struct patch_key *key,
                    int name)
{
    struct key_row *rows = blocks->rows + slot / KEY_LANES * (quad_count + 1);
    int squares = 0;
    for (int quad = 0; quad < quad_count; quad++)
        memcpy(&rows[quad].lanes[slot % KEY_LANES], key->bytes + 4 * quad, 4);
    for (int i = 0; i < 4 * quad_count; i++)
        squares += key->bytes[i] * key->bytes[i];
    rows[quad_count].lanes[slot % KEY_LANES] = -squares / 2;
    blocks->names[slot] = name;
}

/* The nearest key so far in each lane. */
struct lane_winners {
    int32_t nearness[KEY_LANES], slots[KEY_LANES];
};

static struct lane_winners no_winners(void)
{
    struct lane_winners winners = {0};
    for (int lane = 0; lane < KEY_LANES; lane++)
        winners.nearness[lane] = INT32_MIN;
    return winners;
}

static void search_blocks(const struct key_index *index, const struct key_blocks *blocks, int first, int end,
                          const struct patch_key *key, struct lane_winners *winners)
{
    for (; first < end; first += KEY_MOST_BLOCKS) {
        struct key_row best;
        index->kernels->nearest_keys(key->bytes, index->quad_count,
                                     blocks->rows + first * (index->quad_count + 1),
                                     min_int(end - first, KEY_MOST_BLOCKS), &best);
#pragma GCC unroll 1
        for (int lane = 0; lane < KEY_LANES; lane++) {
            /* The lane takes the block's place in the low bits, so that no two lanes tie. */
            int block = best.lanes[lane] & (KEY_MOST_BLOCKS - 1), nearness = best.lanes[lane] - block + lane;
            int slot = (first + block) * KEY_LANES + lane, better = -(nearness > winners->nearness[lane]);
            winners->slots[lane] = (slot & better) | (winners->slots[lane] & ~better);
            winners->nearness[lane] = max_int(nearness, winners->nearness[lane]);
        }
    }
}

/* Sorts by counting, which has no branches to mispredict. */
static int rank_winners(const struct key_blocks *blocks, const struct lane_winners *winners,
                        int found[KEY_LANES], int most)
{
    int count = 0;
    for (int lane = 0; lane < KEY_LANES; lane++) {
        int rank = 0;
#pragma GCC unroll 1
        for (int other = 0; other < KEY_LANES; other++)
            rank += winners->nearness[other] > winners->nearness[lane];
        found[rank] = winners->slots[lane];
        count += winners->nearness[lane] >= (EMPTY_LANE + 1) * KEY_MOST_BLOCKS;
    }
    count = min_int(count, most);
    for (int i = 0; i < count; i++)
        found[i] = blocks->names[found[i]];
    return count;
}

static int search_centres(const struct key_index *index, const struct patch_key *key, int found[KEY_LANES],
                          int most)
{
    struct lane_winners winners = no_winners();
    search_blocks(index, &index->centres, 0, blocks_for(index->cluster_count), key, &winners);
    return rank_winners(&index->centres, &winners, found, most);
}

static int nearest_cluster(const struct key_index *index, const struct patch_key *key)
{
    int nearest[KEY_LANES] = {0};
    search_centres(index, key, nearest, 1);
    return nearest[0];
}

/* One round of k-means, on a sample of the keys. */
static void move_centres(struct key_index *index, const struct patch_key *keys, int count,
                         struct random *random)
{
    int(*sums)[KEY_BYTES] = memory_allocate(index->cluster_count, sizeof *sums),
    *sizes = NEW(int, index->cluster_count);
    for (int i = 0; i < index->cluster_count * SAMPLES_A_CLUSTER; i++) {
        const struct patch_key *key = &keys[random_below(random, count)];
        int cluster = nearest_cluster(index, key);
        sizes[cluster]++;
        for (int k = 0; k < KEY_BYTES; k++)
            sums[cluster][k] += key->bytes[k];
    }
    for (int cluster = 0; cluster < index->cluster_count; cluster++) {
        struct patch_key centre = keys[random_below(random, count)]; /* an empty cluster starts again */
        for (int k = 0; k < KEY_BYTES && sizes[cluster] > 0; k++)
            centre.bytes[k] = (sums[cluster][k] + sizes[cluster] / 2) / sizes[cluster];
        put_key(&index->centres, index->quad_count, cluster, &centre, cluster);
    }
    free(sums);
    free(sizes);
}

static void fill_leaves(struct key_index *index, const struct patch_key *keys, const int *names, int count)
{
    int *clusters = NEW(int, count), *sizes = NEW(int, index->cluster_count);
    for (int i = 0; i < count; i++) {
        clusters[i] = nearest_cluster(index, &keys[i]);
        sizes[clusters[i]]++;
    }
    for (int cluster = 0; cluster < index->cluster_count; cluster++)
        index->first_block[cluster + 1] = index->first_block[cluster] + blocks_for(sizes[cluster]);
    index->leaves = allocate_blocks(index->first_block[index->cluster_count], index->quad_count);
    for (int i = 0; i < count; i++)
        put_key(&index->leaves, index->quad_count,
                index->first_block[clusters[i]] * KEY_LANES + --sizes[clusters[i]], &keys[i], names[i]);
    free(clusters);
    free(sizes);
}

struct key_index *key_index_create(const struct match_kernels *kernels, const struct patch_key *keys,
                                   const int *names, int count, int key_bytes)
{
    struct key_index *index = NEW(struct key_index, 1);
    struct random random = {0};
    index->kernels = kernels;
    index->quad_count = key_bytes / 4;
    index->cluster_count = (int)ceilf(2 * sqrtf((float)count));
    index->first_block = NEW(int, index->cluster_count + 1);
    index->centres = allocate_blocks(blocks_for(index->cluster_count), index->quad_count);
    for (int cluster = 0; cluster < index->cluster_count; cluster++)
        put_key(&index->centres, index->quad_count, cluster, &keys[random_below(&random, count)], cluster);
    for (int round = 0; round < CLUSTERING_ROUNDS; round++)
        move_centres(index, keys, count, &random);
    fill_leaves(index, keys, names, count);
    return index;
}

void key_index_destroy(struct key_index *index)
{
    if (!index)
        return;
    free(index->centres.rows);
    free(index->centres.names);
    free(index->leaves.rows);
    free(index->leaves.names);
    free(index->first_block);
    free(index);
}

int key_index_search(const struct key_index *index, const struct patch_key *key, int shares,
                     int found[KEY_MOST_FOUND])
{
    int clusters[KEY_LANES], cluster_count = search_centres(index, key, clusters, KEY_CLUSTERS_READ),
                             count = 0;
    for (int share = 0; share < min_int(shares, cluster_count); share++) {
        struct lane_winners winners = no_winners();
        for (int i = share; i < cluster_count; i += shares) {
            const int *first_block = index->first_block + clusters[i];
            search_blocks(index, &index->leaves, first_block[0], first_block[1], key, &winners);
        }
        count += rank_winners(&index->leaves, &winners, found + count, KEY_LANES);
    }
    return count;
}
