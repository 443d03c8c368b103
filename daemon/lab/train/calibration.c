/* Calibration and the closing self-test, on rooms that training never saw. Logistic regression turns a
 * proposal's features into the chance that its box overlaps a true one by 0.25.
 *
 * Against a rendered box that is known exactly. A pseudo-label is itself off from the truth, and shares the
 * network's mistakes, so a box that matches one gets a soft target, which grows with their overlap. */
#include "formats/bytes.h"
#include "lab/eval/ranking.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/train/logistic_regression.h"
#include "lab/train/run.h"
#include "vision/furniture/cascade.h"

enum {
    TRAINING_VIEWS_TO_ONE = 20, /* of validation */
    LEAST_VIEWS = 24,
    MOST_VIEWS = 400,
    LEAST_INSTANCE_CELLS = 8, /* less of an instance is too little to report */
    /* The regression's columns: the features, a shared bias, and each class's own. */
    SHARED_BIAS = SCORE_FEATURE_COUNT,
    CLASS_BIASES,
    COLUMNS = CLASS_BIASES + FURNITURE_MOST_CLASSES,
};

#define RIGHT_IOU 0.25F
/* With a pseudo-label: the overlaps at which a box begins to be right, and at which it surely is. */
#define DOUBTFUL_IOU 0.2F
#define SURE_IOU 0.5F
/* The share of pseudo-labels that are right themselves. An estimate, from the detector's surest boxes against
 * SUN RGB-D's. */
#define PSEUDO_LABEL_PRECISION 0.875F
#define RIDGE 1.0
#define CLASS_RIDGE 4.0
#define THRESHOLD 0.5

struct example {
    int class_index;
    float features[SCORE_FEATURE_COUNT];
    float iou; /* with the instance that it was matched to */
    bool is_on_pseudo_label;
};

/* Boxes come best supported first, and each takes the free instance that it overlaps most. */
static void match_sample(const struct sample *sample, struct cascade *cascade, int class_index,
                         struct byte_buffer *examples, struct class_metrics *metrics)
{
    const struct instances *instances = &sample->room.instances;
    bool is_free[ROOM_MOST_INSTANCES];
    for (int i = 0; i < instances->count; i++) {
        is_free[i] = instances->items[i].class_id == class_index + 1 &&
                     sample->instance_cells[i] >= LEAST_INSTANCE_CELLS;
        metrics->instance_count += is_free[i];
    }
    struct scored_box boxes[MOST_PROPOSALS];
    int count = cascade_find(cascade, class_index, boxes);
    for (const struct scored_box *found = boxes; found < boxes + count; found++) {
        struct example example = {.class_index = class_index};
        memcpy(example.features, found->features, sizeof example.features);
        int best = 0;
        for (int i = 0; i < instances->count; i++) {
            float iou = is_free[i] ? upright_iou(&instances->items[i].box, &found->box) : 0;
            best = iou > example.iou ? i : best;
            example.iou = max_float(example.iou, iou);
        }
        example.is_on_pseudo_label = example.iou > 0 && instances->items[best].is_pseudo_label;

        if (example.iou >= RIGHT_IOU)
            is_free[best] = false;
        *BUFFER_APPEND(examples, struct example) = example;
    }
}

static float chance_of_right(const struct example *example)
{
    if (!example->is_on_pseudo_label)
        return example->iou >= RIGHT_IOU;
    return clamp_float((example->iou - DOUBTFUL_IOU) / (SURE_IOU - DOUBTFUL_IOU), 0, 1);
}

static void calibrate(const struct example *examples, int count, struct furniture_model *model)
{
    float(*inputs)[COLUMNS] = memory_allocate(count, sizeof *inputs), *targets = NEW(float, count);
    struct regression_term terms[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        terms[i] = (struct regression_term){i >= CLASS_BIASES ? CLASS_RIDGE : RIDGE, i == SCORE_EXEMPLAR};
    for (int i = 0; i < count; i++) {
        memcpy(inputs[i], examples[i].features, sizeof examples[i].features);
        inputs[i][SHARED_BIAS] = inputs[i][CLASS_BIASES + examples[i].class_index] = 1;
        targets[i] = chance_of_right(&examples[i]);
    }
    float weights[COLUMNS];
    logistic_regression_fit(&(struct regression_data){count, COLUMNS, inputs[0], targets}, terms, weights);
    memcpy(model->score_weights, weights, sizeof model->score_weights);
    for (int index = 0; index < model->class_count; index++)
        model->classes[index].bias = weights[SHARED_BIAS] + weights[CLASS_BIASES + index];
    free(inputs);
    free(targets);
}

/* Platt scaling, for the pseudo-labels that are wrong. Within the first fit they would also distort the
 * ranking. */
static void allow_for_label_noise(const struct example *examples, int count, struct furniture_model *model)
{
    float(*inputs)[2] = memory_allocate(count, sizeof *inputs), *targets = NEW(float, count), line[2];
    for (int i = 0; i < count; i++) {
        inputs[i][0] =
            cascade_log_odds((struct furniture_choice){model, examples[i].class_index}, examples[i].features);
        inputs[i][1] = 1;
        targets[i] =
            chance_of_right(&examples[i]) * (examples[i].is_on_pseudo_label ? PSEUDO_LABEL_PRECISION : 1);
    }
    const struct regression_term terms[2] = {{RIDGE, true}, {RIDGE, false}};
    logistic_regression_fit(&(struct regression_data){count, 2, inputs[0], targets}, terms, line);
    for (int i = 0; i < SCORE_FEATURE_COUNT; i++)
        model->score_weights[i] *= line[0];
    for (int index = 0; index < model->class_count; index++)
        model->classes[index].bias = line[0] * model->classes[index].bias + line[1];
    free(inputs);
    free(targets);
}

static void measure_class(const struct example *examples, int count, struct furniture_choice choice,
                          struct class_metrics *metrics)
{
    struct outcome *outcomes = NEW(struct outcome, count);
    size_t own = 0, positives = max_int(metrics->instance_count, 1);
    for (const struct example *example = examples; example < examples + count; example++)
        if (example->class_index == choice.index)
            outcomes[own++] = (struct outcome){logistic(cascade_log_odds(choice, example->features)),
                                               example->iou >= RIGHT_IOU};
    ranking_sort(outcomes, own);
    struct operating_point point = ranking_at_threshold(outcomes, own, THRESHOLD);
    metrics->average_precision = (float)ranking_average_precision(outcomes, own, positives);
    metrics->precision = point.right > 0 ? (float)point.right / (float)(point.right + point.wrong) : 0;
    metrics->recall = (float)point.right / (float)positives;
    free(outcomes);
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
        cascade_vote(cascade, sample->cells, model);
        for (int index = 0; index < model->class_count; index++)
            match_sample(sample, cascade, index, &buffer, &metrics[index]);
        progress_update(&progress, number + 1);
    }
    progress_clear(&progress);
    const struct example *examples = BUFFER_ITEMS(&buffer, struct example);
    int count = BUFFER_COUNT(&buffer, struct example);
    if (count > 0) {
        calibrate(examples, count, model);
        if (run->background->is_labelled)
            allow_for_label_noise(examples, count, model);
        for (int index = 0; index < model->class_count; index++)
            measure_class(examples, count, (struct furniture_choice){model, index}, &metrics[index]);
    }
    free(buffer.bytes);
    cascade_destroy(cascade);
    sample_destroy(sample);
}
