/* Stochastic gradient descent on views that are each drawn once, with a linear warm-up and decay. Real rooms
 * teach classes from the start, and boxes too once there are pseudo-labels, which are made again as the
 * network improves. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/train/network/backprop.h"
#include "lab/train/network/checkpoint.h"
#include "lab/train/network/loss.h"

enum {
    SHARDS = 4, /* each has its own sums, which are added in order */
    VIEWS_PER_SHARD = 2,
    STEP_VIEWS = SHARDS * VIEWS_PER_SHARD,
    WARMUP_STEPS = 10,
    CHECKPOINT_STEPS = 150,
    RELABELLINGS = 3, /* at equal intervals, the last at the end */
};

static const float LEARNING_RATES[] = {
    [FROM_SCRATCH] = 0.016F, [FROM_OTHER_CLASSES] = 0.012F, [FROM_SAME_CLASSES] = 0.004F};

struct shard {
    struct sample *sample;
    struct kernel_map *kernel_map;
    struct activations activations, deltas;
    float *sums;
};

struct training {
    const struct training_run *run;
    const struct products_kernels *kernels;
    struct network *network;
    struct muon muon;
    float *transposed;
    struct shard shards[SHARDS];
    int step, step_count;
};

static float *new_weights(void)
{
    return memory_allocate_aligned(network_offset(NETWORK_LAYERS) * sizeof(float));
}

static void accumulate_gradient(void *context, int task, int worker)
{
    (void)worker;
    struct training *training = context;
    struct shard *shard = &training->shards[task];
    struct cells *cells = shard->sample->cells;
    for (int i = 0; i < VIEWS_PER_SHARD; i++) {
        struct random random = random_for(training->run->seed, USE_SAMPLES,
                                          training->step * STEP_VIEWS + task * VIEWS_PER_SHARD + i);
        sample_for_training(shard->sample, training->run->background, &random);
        kernel_map_build(shard->kernel_map, cells->places, cells->count);
        const float *outputs = network_forward(training->kernels, training->muon.weights, cells,
                                               shard->kernel_map, &shard->activations);
        activations_fit(&shard->deltas, shard->kernel_map);
        loss_gradient(shard->sample, outputs, shard->deltas.rows[NETWORK_LAYERS - 1]);
        network_backward(training->kernels, training->transposed, shard->kernel_map, &shard->activations,
                         &shard->deltas, shard->sums);
    }
}

static void update_layer(void *context, int task, int worker)
{
    (void)worker;
    struct training *training = context;
    int layer = task + 1, start = network_offset(layer), count = network_offset(layer + 1) - start;
    float *restrict sums = training->shards[0].sums + start;
    for (int shard = 1; shard < SHARDS; shard++) {
        float *restrict more = training->shards[shard].sums + start;
        for (int i = 0; i < count; i++) {
            sums[i] += more[i];
            more[i] = 0;
        }
    }
    float rate = LEARNING_RATES[training->run->start];
    rate *= min_float(1, (training->step + 1.0F) / WARMUP_STEPS) *
            (1 - (float)training->step / training->step_count);
    muon_step(training->kernels, &training->muon, layer, training->shards[0].sums, rate);
    memset(sums, 0, count * sizeof *sums);
}

static void relabel(struct training *training)
{
    network_quantise(training->network);
    make_pseudo_labels(training->run, training->network);
}

static void take_step(struct training *training)
{
    struct workers *workers = training->run->workers;
    network_transpose(training->muon.weights, training->transposed);
    workers_run(workers, SHARDS, accumulate_gradient, training);
    workers_run(workers, NETWORK_LAYERS - 1, update_layer, training);
    int relabellings = training->step++ * RELABELLINGS / training->step_count;
    if (training->run->background->is_labelled &&
        training->step * RELABELLINGS / training->step_count > relabellings)
        relabel(training);
}

static int take_steps(struct training *training, struct error *error)
{
    const struct training_run *run = training->run;
    uint32_t key = checkpoint_key(run, training->muon.weights);
    training->step = checkpoint_load(run, key, &training->muon);
    if (training->step > 0)
        log_line(LOG_INFO, "resuming after %d of %d views", min_int(training->step * STEP_VIEWS, run->views),
                 run->views);
    else if (run->start == FROM_SAME_CLASSES && run->background->is_labelled)
        relabel(training);
    int first = training->step, status = 0;
    struct progress progress =
        progress_start("Training the network", (training->step_count - first) * STEP_VIEWS);
    while (training->step < training->step_count && status == 0) {
        take_step(training);
        progress_update(&progress, (training->step - first) * STEP_VIEWS);
        bool must_stop = interrupt_arrived();
        if (must_stop || training->step % CHECKPOINT_STEPS == 1 || training->step == training->step_count)
            status = checkpoint_save(run, key, training->step, &training->muon, error);
        if (must_stop && status == 0)
            status = FAIL(error, EINTR, TRAINING_STOPPED);
    }
    progress_clear(&progress);
    return status;
}

int train_network(const struct training_run *run, struct network *network, struct error *error)
{
    float *weights = network->weights;
    struct training training = {.run = run,
                                .kernels = products_kernels_for(run->level),
                                .network = network,
                                .muon = {weights, new_weights()},
                                .transposed = new_weights(),
                                .step_count = round_up(run->views, STEP_VIEWS) / STEP_VIEWS};
    struct random random = random_for(run->seed, USE_WEIGHTS, 0);
    if (run->start == FROM_OTHER_CLASSES)
        network_forget_classes(weights);
    else if (run->start == FROM_SCRATCH)
        network_randomise(weights, &random);
    for (struct shard *shard = training.shards; shard < training.shards + SHARDS; shard++)
        *shard = (struct shard){.sample = sample_create(run->catalogue),
                                .kernel_map = kernel_map_create(),
                                .sums = new_weights()};
    int status = take_steps(&training, error);
    for (struct shard *shard = training.shards; shard < training.shards + SHARDS; shard++) {
        sample_destroy(shard->sample);
        kernel_map_destroy(shard->kernel_map);
        activations_clear(&shard->activations);
        activations_clear(&shard->deltas);
        free(shard->sums);
    }
    network_quantise(network);
    free(training.muon.momentum);
    free(training.transposed);
    return status;
}
