/* Clusters come from bisection: two-means finds the direction in which the keys differ most, and they are cut
 * across it, at a whole number of clusters. It is all in integers, so every machine builds the same index. */
#include "vision/models/templates/key_index.h"

#include <string.h>

#include "base/memory.h"

enum { CLUSTER_BLOCKS = CLUSTER_KEYS / KEY_LANES, TWO_MEANS_ROUNDS = 3 };
static const struct patch_key ORIGIN = {{0}};

static int count_clusters(int key_count)
{
    return round_up(key_count, CLUSTER_KEYS) / CLUSTER_KEYS;
}

static int count_centre_blocks(int key_count)
{
    return round_up(count_clusters(key_count), KEY_LANES) / KEY_LANES;
}

static int count_blocks(int key_count)
{
    return count_centre_blocks(key_count) + count_clusters(key_count) * CLUSTER_BLOCKS;
}

static size_t rows_in(int block_count, int key_bytes)
{
    return (size_t)block_count * (key_bytes / 4 + 1);
}

size_t key_index_row_count(int key_count, int key_bytes)
{
    return rows_in(count_blocks(key_count), key_bytes) + count_clusters(key_count);
}

size_t key_index_centre_row_count(int key_count, int key_bytes)
{
    return rows_in(count_centre_blocks(key_count), key_bytes);
}

_Static_assert(CLUSTER_KEYS * sizeof(uint16_t) == sizeof(struct key_row), "a cluster's names fill a row");

static struct patch_key mean_key(const struct patch_key *keys, const int *order, int count)
{
    int sums[KEY_BYTES] = {0};
    struct patch_key mean;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < KEY_BYTES; k++)
            sums[k] += keys[order[i]].bytes[k];
    for (int k = 0; k < KEY_BYTES; k++)
        mean.bytes[k] = (sums[k] + count / 2) / count;
    return mean;
}

static int square_gap(const struct patch_key *a, const struct patch_key *b, int key_bytes)
{
    int sum = 0;
    for (int k = 0; k < key_bytes; k++)
        sum += (a->bytes[k] - b->bytes[k]) * (a->bytes[k] - b->bytes[k]);
    return sum;
}

struct bisection {
    const struct patch_key *keys;
    int key_bytes;
    struct ranked *scratch;
};

static struct patch_key farthest_key(const struct bisection *job, const int *order, int count,
                                     struct patch_key from)
{
    struct ranked best = {INFINITY, 0};
    for (int i = 0; i < count; i++)
        ranking_insert(
            &best, 1, 1,
            (struct ranked){(float)-square_gap(&job->keys[order[i]], &from, job->key_bytes), order[i]});
    return job->keys[best.item];
}

/* Orders the keys from one mean to the other, and returns how many are nearer the first. */
static int sort_between(const struct bisection *job, const struct patch_key means[2], int *order, int count)
{
    int nearer = 0;
    for (int i = 0; i < count; i++) {
        const struct patch_key *key = &job->keys[order[i]];
        int lead = square_gap(key, &means[0], job->key_bytes) - square_gap(key, &means[1], job->key_bytes);
        job->scratch[i] = (struct ranked){(float)lead, order[i]};
        nearer += lead < 0;
    }
    qsort(job->scratch, count, sizeof *job->scratch, ranked_compare);
    for (int i = 0; i < count; i++)
        order[i] = job->scratch[i].item;
    return nearer;
}

/* Returns the length of the first part. */
static int bisect(const struct bisection *job, int *order, int count)
{
    struct patch_key means[2] = {farthest_key(job, order, count, mean_key(job->keys, order, count))};
    means[1] = farthest_key(job, order, count, means[0]);
    int cut = 0;
    for (int round = 0; round < TWO_MEANS_ROUNDS; round++) {
        int nearer = sort_between(job, means, order, count);
        cut = CLUSTER_KEYS *
              clamp_int((nearer + CLUSTER_KEYS / 2) / CLUSTER_KEYS, 1, count_clusters(count) - 1);
        means[0] = mean_key(job->keys, order, cut);
        means[1] = mean_key(job->keys, order + cut, count - cut);
    }
    return cut;
}

void keys_cluster(const struct patch_key *keys, int count, int key_bytes, int *order)
{
    struct bisection job = {keys, key_bytes, NEW(struct ranked, count)};
    int *ends = NEW(int, count_clusters(count) + 1), depth = 0; /* of the parts that are still to be cut */
    for (int i = 0; i < count; i++)
        order[i] = i;
    ends[0] = count;
    for (int first = 0; first < count; first = ends[depth--])
        for (; ends[depth] - first > CLUSTER_KEYS; depth++)
            ends[depth + 1] = first + bisect(&job, order + first, ends[depth] - first);
    free(ends);
    free(job.scratch);
}

static void put_key(struct key_row *blocks, int key_bytes, int slot, const struct patch_key *key)
{
    struct key_row *rows = blocks + rows_in(slot / KEY_LANES, key_bytes);
    for (int quad = 0; quad < key_bytes / 4; quad++)
        memcpy(&rows[quad].lanes[slot % KEY_LANES], key->bytes + 4 * quad, 4);
    rows[key_bytes / 4].lanes[slot % KEY_LANES] = -square_gap(key, &ORIGIN, key_bytes) / 2;
}

void key_index_fill(const struct patch_key *keys, const int *order, const int *names, int count,
                    int key_bytes, struct key_row *rows)
{
    struct key_row *leaves = rows + key_index_centre_row_count(count, key_bytes);
    uint16_t *slot_names = (uint16_t *)(rows + rows_in(count_blocks(count), key_bytes));
    for (int slot = 0; slot < count_blocks(count) * KEY_LANES; slot++)
        rows[rows_in(slot / KEY_LANES + 1, key_bytes) - 1].lanes[slot % KEY_LANES] = KEY_EMPTY;
    for (int first = 0; first < count; first += CLUSTER_KEYS) {
        struct patch_key centre = mean_key(keys, order + first, min_int(count - first, CLUSTER_KEYS));
        put_key(rows, key_bytes, first / CLUSTER_KEYS, &centre);
    }
    for (int slot = 0; slot < count; slot++) {
        put_key(leaves, key_bytes, slot, &keys[order[slot]]);
        slot_names[slot] = names[slot];
    }
}

struct key_query key_query_of(const struct match_kernels *kernels, struct patch_key key, int key_bytes)
{
    return (struct key_query){kernels, key, square_gap(&key, &ORIGIN, key_bytes)};
}

static int slot_of(int32_t rank)
{
    return rank & (KEY_MOST_SLOTS - 1);
}

static float distance_of(const struct key_query *query, int32_t rank)
{
    int sum = (rank - slot_of(rank)) / (KEY_MOST_SLOTS >> KEY_DROPPED_BITS);
    return sqrtf((float)max_int(query->square - 2 * sum, 0));
}

int key_index_near_clusters(const struct key_index *index, const struct key_query *query, int most,
                            struct ranked *found)
{
    int32_t ranks[KEY_LANES];
    struct key_scan scan = {&index->centres, 1, count_centre_blocks(index->key_count), index->key_bytes / 4};
    int count = query->kernels->nearest_keys(query->key.bytes, &scan, most, ranks);
    for (int i = 0; i < count; i++)
        found[i] = (struct ranked){distance_of(query, ranks[i]), slot_of(ranks[i])};
    return count;
}

static const struct key_row *cluster_rows(struct key_cluster cluster)
{
    int block = count_centre_blocks(cluster.index->key_count) + cluster.number * CLUSTER_BLOCKS;
    return cluster.index->rows + rows_in(block, cluster.index->key_bytes);
}

static const uint16_t *cluster_names(struct key_cluster cluster)
{
    const struct key_index *index = cluster.index;
    return (const uint16_t *)(index->rows + rows_in(count_blocks(index->key_count), index->key_bytes) +
                              cluster.number);
}

int key_clusters_search(const struct key_cluster *clusters, int count, const struct key_query *query,
                        int most, struct near_key *found)
{
    const struct key_row *runs[KEY_LANES];
    int32_t ranks[KEY_LANES];
    for (int i = 0; i < count; i++) {
        runs[i] = cluster_rows(clusters[i]);
        __builtin_prefetch(cluster_names(clusters[i]));
    }
    struct key_scan scan = {runs, count, CLUSTER_BLOCKS, clusters[0].index->key_bytes / 4};
    count = query->kernels->nearest_keys(query->key.bytes, &scan, most, ranks);
    for (int i = 0; i < count; i++) {
        int slot = slot_of(ranks[i]), cluster = slot / CLUSTER_KEYS;
        found[i] = (struct near_key){cluster, cluster_names(clusters[cluster])[slot % CLUSTER_KEYS],
                                     distance_of(query, ranks[i])};
    }
    return count;
}
