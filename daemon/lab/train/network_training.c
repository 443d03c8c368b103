/* Each step learns from a few fresh views. Real rooms teach classes from the start, and boxes too once the
 * network is good enough to fit them; they are fitted again as it improves. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/train/checkpoint.h"
#include "lab/train/loss.h"

enum {
    DESKS = 4, /* each has its own sums, which are added in order */
    VIEWS_PER_DESK = 2,
    STEP_VIEWS = DESKS * VIEWS_PER_DESK,
    WARMING_STEPS = 10,
    CHECKPOINT_STEPS = 150,
    FITTINGS = 5, /* at equal intervals, the last at the end */
};

#define FRESH_RATE 0.016F
#define REFINING_RATE 0.012F

struct desk {
    struct view *view;
    struct voter *voter;
    struct activations slopes;
    float *sums;
};

struct training {
    const struct course *course;
    struct descent descent;
    float *transposed;
    struct desk desks[DESKS];
    int step, step_count;
};

static float *new_weights(void)
{
    return memory_allocate_aligned(network_offset(NETWORK_LAYERS) * sizeof(float));
}

static void study(void *context, int task, int worker)
{
    (void)worker;
    struct training *training = context;
    struct desk *desk = &training->desks[task];
    struct voter *voter = desk->voter;
    for (int i = 0; i < VIEWS_PER_DESK; i++) {
        struct random random = random_for(training->course->seed, USE_LESSONS,
                                          training->step * STEP_VIEWS + task * VIEWS_PER_DESK + i);
        view_draw_lesson(desk->view, training->course->background, &random);
        voter_run(voter, training->descent.weights, desk->view->cells);
        activations_fit(&desk->slopes, voter->lattice);
        loss_gradient(desk->view, voter->votes, desk->slopes.rows[NETWORK_LAYERS - 1]);
        descent_backward(voter->kernels, training->transposed, voter->lattice, &voter->activations,
                         &desk->slopes, desk->sums);
    }
}

static void improve_layer(void *context, int task, int worker)
{
    (void)worker;
    struct training *training = context;
    int layer = task + 1, start = network_offset(layer), count = network_offset(layer + 1) - start;
    float *restrict sums = training->desks[0].sums + start;
    for (int desk = 1; desk < DESKS; desk++) {
        float *restrict more = training->desks[desk].sums + start;
        for (int i = 0; i < count; i++) {
            sums[i] += more[i];
            more[i] = 0;
        }
    }
    float rate = training->course->is_refining ? REFINING_RATE : FRESH_RATE;
    rate *= min_float(1, (training->step + 1.0F) / WARMING_STEPS) *
            (1 - (float)training->step / training->step_count);
    descent_step(training->desks[0].voter->kernels, &training->descent, layer, training->desks[0].sums, rate);
    memset(sums, 0, count * sizeof *sums);
}

static void take_step(struct training *training)
{
    struct workers *workers = training->course->workers;
    descent_transpose(training->descent.weights, training->transposed);
    workers_run(workers, DESKS, study, training);
    workers_run(workers, NETWORK_LAYERS - 1, improve_layer, training);
    int fittings = training->step++ * FITTINGS / training->step_count;
    if (training->course->background->is_labelled &&
        training->step * FITTINGS / training->step_count > fittings)
        course_fit_boxes(training->course, training->descent.weights);
}

static int take_steps(struct training *training, struct error *error)
{
    const struct course *course = training->course;
    uint32_t key = checkpoint_key(course, training->descent.weights);
    training->step = checkpoint_load(course, key, &training->descent);
    if (training->step > 0)
        log_line(LOG_INFO, "resuming after %d of %d views",
                 min_int(training->step * STEP_VIEWS, course->views), course->views);
    int first = training->step, status = 0;
    struct progress progress =
        progress_start("Training the network", (training->step_count - first) * STEP_VIEWS);
    while (training->step < training->step_count && status == 0) {
        take_step(training);
        progress_update(&progress, (training->step - first) * STEP_VIEWS);
        bool must_stop = interrupt_arrived();
        if (must_stop || training->step % CHECKPOINT_STEPS == 1 || training->step == training->step_count)
            status = checkpoint_save(course, key, training->step, &training->descent, error);
        if (must_stop && status == 0)
            status = FAIL(error, EINTR, COURSE_STOPPED);
    }
    progress_clear(&progress);
    return status;
}

int course_train_network(const struct course *course, float *weights, struct error *error)
{
    struct training training = {.course = course,
                                .descent = {weights, new_weights()},
                                .transposed = new_weights(),
                                .step_count = round_up(course->views, STEP_VIEWS) / STEP_VIEWS};
    struct random random = random_for(course->seed, USE_WEIGHTS, 0);
    if (course->is_refining)
        descent_forget_classes(weights);
    else
        descent_randomise(weights, &random);
    for (struct desk *desk = training.desks; desk < training.desks + DESKS; desk++)
        *desk = (struct desk){.view = view_create(course->catalogue),
                              .voter = voter_create(course->level),

                              .sums = new_weights()};
    int status = take_steps(&training, error);
    for (struct desk *desk = training.desks; desk < training.desks + DESKS; desk++) {
        view_destroy(desk->view);
        voter_destroy(desk->voter);
        activations_clear(&desk->slopes);
        free(desk->sums);
    }
    free(training.descent.momentum);
    free(training.transposed);
    return status;
}
