/* The closing self-test, on rooms that training never saw. Logistic regression on its answers turns evidence
 * into the chance that a detection is right. */
#include "base/logistic_regression.h"
#include "formats/bytes.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/train/run.h"
#include "vision/furniture/cascade.h"

enum {
    TRAINING_VIEWS_TO_ONE = 20,
    LEAST_VIEWS = 24,
    MOST_VIEWS = 400,
    LEAST_INSTANCE_CELLS = 15, /* less of an instance is too little to report */
    UNKNOWNS = SCORE_FEATURE_COUNT + 1 +
               FURNITURE_MOST_CLASSES, /* the weights, a shared bias and each class's own */

};

#define RIGHT_OVERLAP 0.25F
/* The boxes of labelled rooms are the network's own work and share its mistakes, so the odds are halved. */
#define PSEUDO_LABEL_BIAS 0.7F
#define RIDGE 1.0
#define CLASS_RIDGE 4.0

struct example {
    int class_index;
    bool is_right;
    float features[SCORE_FEATURE_COUNT], log_odds;
};

/* Verdicts come best supported first, and each instance goes to the first that is on it. */
static void match_sample(const struct sample *sample, struct cascade *cascade, struct furniture_choice choice,
                         struct byte_buffer *examples, struct class_metrics *metrics)
{
    const struct instances *instances = &sample->room.instances;
    bool is_open[ROOM_MOST_INSTANCES];
    for (int i = 0; i < instances->count; i++) {
        is_open[i] = instances->items[i].class_id == choice.index + 1 &&
                     sample->instance_cells[i] >= LEAST_INSTANCE_CELLS;
        metrics->instance_count += is_open[i];
    }
    struct scored_box scored[CASCADE_MOST_BOXES];
    int count = cascade_find(cascade, choice, scored);
    for (const struct scored_box *scored_box = scored; scored_box < scored + count; scored_box++) {
        struct example example = {.class_index = choice.index};
        memcpy(example.features, scored_box->features, sizeof example.features);
        for (int i = 0; i < instances->count && !example.is_right; i++)
            if (is_open[i] && upright_iou(&instances->items[i].box, &scored_box->box) >= RIGHT_OVERLAP) {
                example.is_right = true;
                is_open[i] = false;
            }
        *BUFFER_APPEND(examples, struct example) = example;
    }
}

static void calibrate(struct example *examples, int count, float pseudo_label_bias,
                      struct furniture_model *model)
{
    float(*inputs)[UNKNOWNS] = memory_allocate(count, sizeof *inputs), *targets = NEW(float, count),
    unknowns[UNKNOWNS];
    struct regression_term terms[UNKNOWNS];
    for (int i = 0; i < UNKNOWNS; i++)
        terms[i] = (struct regression_term){.ridge = i > SCORE_FEATURE_COUNT ? CLASS_RIDGE : RIDGE};
    for (int i = 0; i < count; i++) {
        memcpy(inputs[i], examples[i].features, sizeof examples[i].features);
        inputs[i][SCORE_FEATURE_COUNT] = inputs[i][SCORE_FEATURE_COUNT + 1 + examples[i].class_index] = 1;
        targets[i] = examples[i].is_right;
    }
    logistic_regression_fit(&(struct regression_data){count, UNKNOWNS, inputs[0], targets, NULL}, terms,
                            unknowns);
    free(inputs);
    free(targets);
    for (int i = 0; i < SCORE_FEATURE_COUNT; i++)
        model->score_weights[i] = unknowns[i];
    for (int index = 0; index < model->class_count; index++)
        model->classes[index].bias =
            unknowns[SCORE_FEATURE_COUNT] + unknowns[SCORE_FEATURE_COUNT + 1 + index] - pseudo_label_bias;
    for (int i = 0; i < count; i++)
        examples[i].log_odds =
            cascade_log_odds((struct furniture_choice){model, examples[i].class_index}, examples[i].features);
}

static int likelier_first(const void *a, const void *b)
{
    const struct example *first = a, *second = b;
    return (first->log_odds < second->log_odds) - (first->log_odds > second->log_odds);
}

static void measure_class(const struct example *examples, int count, int class_index,
                          struct class_metrics *metrics)
{
    float given = 0, right = 0, per_instance = 1.0F / max_int(metrics->instance_count, 1);
    for (const struct example *example = examples; example < examples + count; example++) {
        if (example->class_index != class_index)
            continue;
        given++;
        right += example->is_right;
        metrics->average_precision += example->is_right * right / given * per_instance;
        if (example->log_odds >= 0) {
            metrics->precision = right / given;
            metrics->recall = right * per_instance;
        }
    }
}

void calibrate_and_validate(const struct training_run *run, struct furniture_model *model,
                            struct class_metrics *metrics)
{
    struct sample *sample = sample_create(run->catalogue);
    struct cascade *cascade = cascade_create(run->level);
    struct byte_buffer buffer = {0};
    int view_count = clamp_int(run->views / TRAINING_VIEWS_TO_ONE, LEAST_VIEWS, MOST_VIEWS);
    struct progress progress = progress_start("Testing", view_count);
    memset(metrics, 0, model->class_count * sizeof *metrics);
    for (int number = 0; number < view_count && !interrupt_arrived(); number++) {
        struct random random = random_for(run->seed, USE_VALIDATION, number);
        sample_for_validation(sample, run->background, number, &random);
        cascade_start(cascade, sample->cells);
        for (int index = 0; index < model->class_count; index++)
            match_sample(sample, cascade, (struct furniture_choice){model, index}, &buffer, &metrics[index]);
        progress_update(&progress, number + 1);
    }
    progress_clear(&progress);
    struct example *examples = BUFFER_ITEMS(&buffer, struct example);
    int count = BUFFER_COUNT(&buffer, struct example);
    if (count > 0) {
        calibrate(examples, count, run->background->is_labelled ? PSEUDO_LABEL_BIAS : 0, model);
        qsort(examples, count, sizeof *examples, likelier_first);
        for (int index = 0; index < model->class_count; index++)
            measure_class(examples, count, index, &metrics[index]);
    }
    free(examples);
    cascade_destroy(cascade);
    sample_destroy(sample);
}
