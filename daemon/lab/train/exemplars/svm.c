/* Minimises |w|^2 / 2 + C * sum of max(0, 1 - y w . x). Dual coordinate descent visits the examples in random
 * order:
 *
 *     alpha <- clamp(alpha + (1 - y w . x) / |x|^2, 0, C),   w = sum of alpha y x.
 *
 * Negatives with a small alpha are then dropped, to make room for the next round of hard-negative mining. */
#include "lab/train/exemplars/svm.h"

#include <string.h>

#include "base/memory.h"

enum {
    PASSES = 4,
    KEPT_NEGATIVES = SVM_MOST_NEGATIVES * 3 / 4,
    LARGEST_WEIGHT = 15, /* finer steps add nothing but size */
    LANES = 16,
};

/* Features are scaled so that a window's squared length is about 1, whatever its size. */
#define SQUARED_LENGTH_PER_BLOCK 2500.0F
#define BIAS_FEATURE 1.0F
#define COST 3.0F /* of a window within the margin */

struct example {
    int8_t *features;
    float label, alpha, squared_length;
};

struct svm {
    int size, count, positive_count;
    float unit; /* of a feature */
    float *weights, bias;
    struct example examples[SVM_MOST_POSITIVES + SVM_MOST_NEGATIVES];
};

struct svm *svm_create(int block_count)
{
    struct svm *svm = NEW(struct svm, 1);
    svm->size = block_count * PRODUCT_BLOCK_BYTES;
    svm->unit = 1 / sqrtf(SQUARED_LENGTH_PER_BLOCK * block_count);
    svm->weights = NEW(float, svm->size);
    return svm;
}

void svm_destroy(struct svm *svm)
{
    if (!svm)
        return;
    for (int i = 0; i < svm->count; i++)
        free(svm->examples[i].features);
    free(svm->weights);
    free(svm);
}

void svm_add(struct svm *svm, const struct cell_bytes *window, bool is_positive)
{
    if (is_positive ? svm->positive_count == SVM_MOST_POSITIVES
                    : svm->count - svm->positive_count == SVM_MOST_NEGATIVES)
        return;
    const uint8_t *restrict bytes = (const uint8_t *)window;
    int8_t *restrict features = NEW(int8_t, svm->size);
    int32_t squares = 0;
    for (int i = 0, size = svm->size; i < size; i++) {
        features[i] = (int8_t)(bytes[i] - CHANNEL_ZERO);
        squares += features[i] * features[i];
    }
    svm->examples[svm->count++] = (struct example){features, is_positive ? 1 : -1, 0,
                                                   squares * square(svm->unit) + square(BIAS_FEATURE)};
    svm->positive_count += is_positive;
}

static float score(const struct svm *svm, const struct example *example)
{
    float sums[LANES] = {0}, sum = 0;
    for (int first = 0; first < svm->size; first += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += svm->weights[first + lane] * example->features[first + lane];
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum * svm->unit + svm->bias * BIAS_FEATURE;
}

static void set_alpha(struct svm *svm, struct example *example, float alpha)
{
    float change = (alpha - example->alpha) * example->label, step = change * svm->unit;
    if (change == 0)
        return;
    float *restrict weights = svm->weights;
    const int8_t *restrict features = example->features;
    for (int i = 0, size = svm->size; i < size; i++)
        weights[i] += step * features[i];
    svm->bias += change * BIAS_FEATURE;
    example->alpha = alpha;
}

static void drop_easy_negatives(struct svm *svm)
{
    for (;;) {
        struct example *easiest = NULL;
        for (struct example *example = svm->examples; example < svm->examples + svm->count; example++)
            if (example->label < 0 && (!easiest || example->alpha < easiest->alpha))
                easiest = example;
        if (!easiest || (easiest->alpha > 0 && svm->count - svm->positive_count <= KEPT_NEGATIVES))
            return;
        set_alpha(svm, easiest, 0);
        free(easiest->features);
        *easiest = svm->examples[--svm->count];
    }
}

static void quantise(const struct svm *svm, struct exemplar *exemplar)
{
    float largest = 1e-6F;
    for (int i = 0; i < svm->size; i++)
        largest = max_float(largest, fabsf(svm->weights[i]));
    int32_t sum = 0;
    for (int i = 0; i < svm->size; i++) {
        exemplar->weights[i] = (int8_t)round_int(svm->weights[i] * (LARGEST_WEIGHT / largest));
        sum += exemplar->weights[i];
    }
    exemplar->shape.scale = largest / LARGEST_WEIGHT * svm->unit;
    exemplar->shape.bias = svm->bias * BIAS_FEATURE - exemplar->shape.scale * CHANNEL_ZERO * sum;
}

void svm_solve(struct svm *svm, struct random *random, struct exemplar *exemplar)
{
    for (int pass = 0; pass < PASSES; pass++)
        for (int left = svm->count; left > 0; left--) {
            struct example *chosen = &svm->examples[random_below(random, left)], example = *chosen;
            float alpha = example.alpha + (1 - example.label * score(svm, &example)) / example.squared_length;
            set_alpha(svm, &example, clamp_float(alpha, 0, COST));
            *chosen = svm->examples[left - 1];
            svm->examples[left - 1] = example;
        }
    quantise(svm, exemplar);
    drop_easy_negatives(svm);
}
