/* The closing self-test, on rooms that training never saw. Logistic regression on its answers turns evidence
 * into the chance that a detection is right. */
#include "base/algebra.h"
#include "formats/bytes.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/train/course.h"
#include "vision/furniture/cascade.h"

enum {
    LESSONS_PER_VIEW = 20,
    LEAST_VIEWS = 24,
    MOST_VIEWS = 400,
    LEAST_THING_CELLS = 15, /* less of a thing is too little to report */
    UNKNOWNS =
        EVIDENCE_COUNT + 1 + FURNITURE_MOST_CLASSES, /* the weights, a shared bias and each class's own */
    NEWTON_ROUNDS = 20,
};

#define RIGHT_OVERLAP 0.25F
/* The boxes of labelled rooms are the network's own work and share its mistakes, so the odds are halved. */
#define FITTED_FLATTERY 0.7F
#define RIDGE 1.0
#define CLASS_RIDGE 4.0

struct answer {
    int class_index;
    bool is_right;
    float evidence[EVIDENCE_COUNT], log_odds;
};

/* Verdicts come best supported first, and each thing goes to the first that is on it. */
static void mark_view(const struct view *view, struct cascade *cascade, struct furniture_choice choice,
                      struct byte_buffer *answers, struct class_marks *marks)
{
    const struct things *things = &view->room.things;
    bool is_open[ROOM_MOST_THINGS];
    for (int i = 0; i < things->count; i++) {
        is_open[i] =
            things->items[i].class_id == choice.index + 1 && view->thing_cells[i] >= LEAST_THING_CELLS;
        marks->thing_count += is_open[i];
    }
    struct verdict verdicts[CASCADE_MOST_VERDICTS];
    int count = cascade_find(cascade, choice, verdicts);
    for (const struct verdict *verdict = verdicts; verdict < verdicts + count; verdict++) {
        struct answer answer = {.class_index = choice.index};
        memcpy(answer.evidence, verdict->evidence, sizeof answer.evidence);
        for (int i = 0; i < things->count && !answer.is_right; i++)
            if (is_open[i] && upright_overlap(&things->items[i].box, &verdict->box) >= RIGHT_OVERLAP) {
                answer.is_right = true;
                is_open[i] = false;
            }
        *BUFFER_APPEND(answers, struct answer) = answer;
    }
}

static void newton_step(const struct answer *answers, int count, double *unknowns)
{
    double curvature[UNKNOWNS * UNKNOWNS] = {0}, slope[UNKNOWNS];
    for (int i = 0; i < UNKNOWNS; i++) {
        curvature[i * (UNKNOWNS + 1)] = i > EVIDENCE_COUNT ? CLASS_RIDGE : RIDGE;
        slope[i] = curvature[i * (UNKNOWNS + 1)] * unknowns[i];
    }
    for (const struct answer *answer = answers; answer < answers + count; answer++) {
        float inputs[UNKNOWNS] = {0}, sum = 0;
        memcpy(inputs, answer->evidence, sizeof answer->evidence);
        inputs[EVIDENCE_COUNT] = inputs[EVIDENCE_COUNT + 1 + answer->class_index] = 1;
        for (int i = 0; i < UNKNOWNS; i++)
            sum += inputs[i] * unknowns[i];
        float chance = logistic(sum);
        for (int i = 0; i < UNKNOWNS; i++) {
            slope[i] += (chance - answer->is_right) * inputs[i];
            for (int j = 0; j <= i; j++)
                curvature[i * UNKNOWNS + j] += chance * (1 - chance) * inputs[i] * inputs[j];
        }
    }
    if (solve_symmetric(UNKNOWNS, curvature, slope))
        for (int i = 0; i < UNKNOWNS; i++)
            unknowns[i] -= slope[i];
}

static void calibrate(struct answer *answers, int count, float flattery, struct furniture_model *model)
{
    double unknowns[UNKNOWNS] = {0};
    for (int round = 0; round < NEWTON_ROUNDS; round++)
        newton_step(answers, count, unknowns);
    for (int i = 0; i < EVIDENCE_COUNT; i++)
        model->evidence_weights[i] = unknowns[i];
    for (int index = 0; index < model->class_count; index++)
        model->classes[index].bias =
            unknowns[EVIDENCE_COUNT] + unknowns[EVIDENCE_COUNT + 1 + index] - flattery;
    for (int i = 0; i < count; i++)
        answers[i].log_odds =
            cascade_log_odds((struct furniture_choice){model, answers[i].class_index}, answers[i].evidence);
}

static int likelier_first(const void *a, const void *b)
{
    const struct answer *first = a, *second = b;
    return (first->log_odds < second->log_odds) - (first->log_odds > second->log_odds);
}

static void add_up(const struct answer *answers, int count, int class_index, struct class_marks *marks)
{
    float given = 0, right = 0, per_thing = 1.0F / max_int(marks->thing_count, 1);
    for (const struct answer *answer = answers; answer < answers + count; answer++) {
        if (answer->class_index != class_index)
            continue;
        given++;
        right += answer->is_right;
        marks->average_precision += answer->is_right * right / given * per_thing;
        if (answer->log_odds >= 0) {
            marks->precision = right / given;
            marks->recall = right * per_thing;
        }
    }
}

void course_examine(const struct course *course, struct furniture_model *model, struct class_marks *marks)
{
    struct view *view = view_create(course->catalogue);
    struct cascade *cascade = cascade_create(course->level);
    struct byte_buffer buffer = {0};
    int view_count = clamp_int(course->views / LESSONS_PER_VIEW, LEAST_VIEWS, MOST_VIEWS);
    struct progress progress = progress_start("Testing", view_count);
    memset(marks, 0, model->class_count * sizeof *marks);
    for (int number = 0; number < view_count && !interrupt_arrived(); number++) {
        struct random random = random_for(course->seed, USE_EXAM, number);
        view_draw_test(view, course->background, number, &random);
        cascade_start(cascade, view->cells);
        for (int index = 0; index < model->class_count; index++)
            mark_view(view, cascade, (struct furniture_choice){model, index}, &buffer, &marks[index]);
        progress_update(&progress, number + 1);
    }
    progress_clear(&progress);
    struct answer *answers = BUFFER_ITEMS(&buffer, struct answer);
    int count = BUFFER_COUNT(&buffer, struct answer);
    if (count > 0) {
        calibrate(answers, count, course->background->is_labelled ? FITTED_FLATTERY : 0, model);
        qsort(answers, count, sizeof *answers, likelier_first);
        for (int index = 0; index < model->class_count; index++)
            add_up(answers, count, index, &marks[index]);
    }
    free(answers);
    cascade_destroy(cascade);
    view_destroy(view);
}
