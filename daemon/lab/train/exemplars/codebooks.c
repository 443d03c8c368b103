/* A codebook for each feature by k-means, and the principal components of the codes. */
#include <string.h>

#include "base/kmeans.h"
#include "base/memory.h"
#include "lab/train/run.h"

enum {
    SAMPLED_VIEWS = 128,
    SAMPLES = SAMPLED_VIEWS * BASIS_BATCH,
    TRIES_FOR_FURNITURE = 4,
    POWER_ROUNDS = 60
};

#define CHANNEL_SPREAD 18.0F /* the first channel's standard deviation */
#define TINY 1e-9F

struct statistics {
    float descriptors[SAMPLES][DESCRIPTOR_SIZE];
    float codes[SAMPLES][BASIS_CODES];
    int nearest[SAMPLES];
    float means[BASIS_CODES], covariance[BASIS_CODES][BASIS_CODES];
};

/* Walls and floors are most of a room, so cells of furniture are preferred. */
static void sample_cells(const struct training_run *run, struct statistics *statistics)
{
    struct sample *sample = sample_create(run->catalogue);
    for (int number = 0; number < SAMPLED_VIEWS; number++) {
        struct random random = random_for(run->seed, USE_CODEBOOKS, number);
        sample_for_training(sample, run->background, &random);
        for (int i = 0; i < BASIS_BATCH && sample->cells->count > 0; i++) {
            int cell, tries = 0;
            do
                cell = (int)random_below(&random, sample->cells->count);
            while (sample->truths[cell].class_id == NO_CLASS && ++tries < TRIES_FOR_FURNITURE);
            memcpy(statistics->descriptors[number * BASIS_BATCH + i], sample->cells->descriptors[cell],
                   sizeof(float[DESCRIPTOR_SIZE]));
        }
    }
    sample_destroy(sample);
}

static void learn_codebook(struct statistics *statistics, int feature, struct random *random,
                           struct basis *basis)
{
    const float breadth = 6; /* in mean squared distances to the nearest word */
    int start = feature_starts[feature], width = feature_starts[feature + 1] - start;
    float words[CODEBOOK_WORDS * DESCRIPTOR_SIZE];
    struct point_set points = {&statistics->descriptors[0][start], SAMPLES, width, DESCRIPTOR_SIZE};
    float spread = kmeans(points, CODEBOOK_WORDS, random, words, statistics->nearest);
    basis->sharpness[feature] = 1 / max_float(breadth * spread, 1e-3F);
    for (int word = 0; word < CODEBOOK_WORDS; word++)
        for (int i = 0; i < width; i++) {
            basis->words[start + i][feature * CODEBOOK_WORDS + word] = words[word * width + i];
            basis->word_squares[feature * CODEBOOK_WORDS + word] += square(words[word * width + i]);
        }
}

static void measure_codes(const struct products_kernels *kernels, const struct basis *basis,
                          struct statistics *statistics)
{
    uint16_t order[SAMPLES];
    for (int row = 0; row < SAMPLES; row++)
        order[row] = row;
    for (int first = 0; first < SAMPLES; first += BASIS_BATCH)
        basis_code(kernels, basis, statistics->descriptors[0], order + first, BASIS_BATCH,
                   statistics->codes + first);
    for (int row = 0; row < SAMPLES; row++)
        for (int i = 0; i < BASIS_CODES; i++)
            statistics->means[i] += statistics->codes[row][i] / SAMPLES;
    for (int row = 0; row < SAMPLES; row++)
        for (int i = 0; i < BASIS_CODES; i++)
            statistics->codes[row][i] = (statistics->codes[row][i] - statistics->means[i]) / sqrtf(SAMPLES);
    kernels->correlate((struct row_pairs){SAMPLES, order, order}, statistics->codes[0], BASIS_CODES,
                       statistics->codes[0], BASIS_CODES, statistics->covariance[0]);
}

/* By power iteration. Removes the component from the covariance, and returns its variance. */
static float take_component(struct statistics *statistics, struct random *random, float axis[BASIS_CODES])
{
    float variance = 0;
    for (int i = 0; i < BASIS_CODES; i++)
        axis[i] = random_normal(random);
    for (int round = 0; round < POWER_ROUNDS; round++) {
        float next[BASIS_CODES] = {0}, sum = 0;
        for (int i = 0; i < BASIS_CODES; i++) {
            for (int j = 0; j < BASIS_CODES; j++)
                next[i] += statistics->covariance[i][j] * axis[j];
            sum += square(next[i]);
        }
        variance = sqrtf(sum) + TINY;
        for (int i = 0; i < BASIS_CODES; i++)
            axis[i] = next[i] / variance;
    }
    for (int i = 0; i < BASIS_CODES; i++)
        for (int j = 0; j < BASIS_CODES; j++)
            statistics->covariance[i][j] -= variance * axis[i] * axis[j];
    return variance;
}

void train_basis(const struct training_run *run, struct basis *basis)
{
    struct statistics *statistics = NEW(struct statistics, 1);
    struct random random = random_for(run->seed, USE_CODEBOOKS, SAMPLED_VIEWS);
    memset(basis, 0, sizeof *basis);

    sample_cells(run, statistics);
    for (int feature = 0; feature < FEATURE_COUNT; feature++)
        learn_codebook(statistics, feature, &random, basis);
    measure_codes(products_kernels_for(run->level), basis, statistics);
    float first_variance = 0;
    for (int channel = 0; channel < BASIS_CHANNELS; channel++) {
        float axis[BASIS_CODES], variance = take_component(statistics, &random, axis);
        first_variance = max_float(first_variance, variance);
        /* Half whitened: weak components get a say, but not an equal one. */
        float scale = CHANNEL_SPREAD / sqrtf(sqrtf(first_variance * variance));
        for (int i = 0; i < BASIS_CODES; i++) {
            basis->projection[i][channel] = scale * axis[i];
            basis->offsets[channel] -= scale * axis[i] * statistics->means[i];
        }
    }
    free(statistics);
}
