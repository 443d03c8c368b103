/* Linked with kinectlab's main, for bench_limits.py. It takes the place of the reference kernels, so that
 * `--kernels reference --threads 1` counts the work that they are given, and prints the counts at exit. */
#include <stdio.h>

#include "vision/furniture/products.h"
#include "vision/objects/match/match_kernels.h"

struct match_kernels counting_match __asm__("match_kernels_reference");
struct products_kernels counting_products __asm__("products_kernels_reference");
static const struct match_kernels *match;
static const struct products_kernels *products;

static struct {
    long long templates, key_products, coarse_points, fine_points, window_products, network_products;
} counts;

static void count_templates(const struct rolled_patch *rolled, const struct root_template *root,
                            unsigned modalities, int32_t costs[PATCH_ROLLS])
{
    counts.templates++;
    match->match_rolls(rolled, root, modalities, costs);
}

static void count_keys(const uint8_t *key, int quad_count, const struct key_row *blocks, int block_count,
                       struct key_row *best)
{
    counts.key_products += (long long)sizeof *blocks * quad_count * block_count;
    match->nearest_keys(key, quad_count, blocks, block_count, best);
}

static void count_points(int count)
{
    *(count < VIEW_POINTS ? &counts.coarse_points : &counts.fine_points) += count;
}

static void count_alignment(const struct align_step *step, struct align_sums *sums)
{
    count_points(step->point_count);
    match->align_sums(step, sums);
}

static void count_tally(const struct tally_task *task, struct tally *tally)
{
    count_points(task->point_count);
    match->tally_view(task, tally);
}

static void count_windows(const uint8_t *const windows[PRODUCT_WINDOWS], const int32_t *offsets,
                          const int8_t *weights, int block_count, int32_t scores[PRODUCT_WINDOWS])
{
    counts.window_products += (long long)PRODUCT_WINDOWS * PRODUCT_BLOCK_BYTES * block_count;
    products->score_windows(windows, offsets, weights, block_count, scores);
}

static void count_multiply(struct row_pairs pairs, const float *from, int from_width, const float *weights,
                           float *to, int to_width)
{
    counts.network_products += (long long)pairs.count * from_width * to_width;
    products->multiply(pairs, from, from_width, weights, to, to_width);
}

__attribute__((constructor)) static void start_counting(void)
{
    match = match_kernels_for(cpu_best_level());
    counting_match = *match;
    counting_match.match_rolls = count_templates;
    counting_match.nearest_keys = count_keys;
    counting_match.align_sums = count_alignment;
    counting_match.tally_view = count_tally;
    products = products_kernels_for(cpu_best_level());
    counting_products = *products;
    counting_products.score_windows = count_windows;
    counting_products.multiply = count_multiply;
}

__attribute__((destructor)) static void print_counts(void)
{
    printf("{\"level\": \"%s\", \"templates\": %lld, \"key_products\": %lld, \"coarse_points\": %lld, "
           "\"fine_points\": %lld, \"window_products\": %lld, \"network_products\": %lld}\n",
           cpu_level_name(cpu_best_level()), counts.templates, counts.key_products, counts.coarse_points,
           counts.fine_points, counts.window_products, counts.network_products);
}
