/* Three passes: note where furniture is seen and choose the exemplars; collect each one's positives from the
 * same views; mine hard negatives in real rooms, for all exemplars at once. */
#include "formats/bytes.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/train/exemplars/shapes.h"
#include "lab/train/exemplars/svm.h"
#include "lab/train/run.h"

enum {
    TRAINING_VIEWS_TO_ONE = 8, /* the network's views to each of these */
    LEAST_VIEWS = 40,
    MOST_VIEWS = 2500,
    VIEWS_PER_MINED_ROOM = 4,
    FIRST_BATCH_ROOMS = 4,
    LARGEST_BATCH_ROOMS = 48,
    LEAST_POSITIVE_CELLS = 20,
};

#define OFF_FLOOR_M 0.15F
#define MOST_NEGATIVE_OVERLAP 0.1F

struct class_work {
    struct byte_buffer positives;
    size_t collected;
    struct svm *svms[FURNITURE_MOST_EXEMPLARS];
};

struct work {
    const struct training_run *run;
    struct furniture_model *model;
    struct sample *sample;
    struct window_search *window_search;
    struct class_work classes[FURNITURE_MOST_CLASSES];
    int view_count, rooms_mined;
    struct progress progress;
};

static void draw_view(struct work *work, int number)
{
    struct random random = random_for(work->run->seed, USE_EXEMPLARS, number);
    sample_for_training(work->sample, work->run->background, &random);
}

static void fill_volume(struct work *work)
{
    volume_fill(&work->window_search->volume, work->window_search->kernels, &work->model->basis,
                work->sample->cells);
}

static void note_positives(struct work *work, int number)
{
    const struct sample *sample = work->sample;
    draw_view(work, number);
    for (int i = 0; i < sample->room.instances.count; i++) {
        const struct instance *instance = &sample->room.instances.items[i];
        if (instance->class_id > work->model->class_count ||
            sample->instance_cells[i] < LEAST_POSITIVE_CELLS || fabsf(instance->box.bottom) > OFF_FLOOR_M)
            continue;
        struct positive positive = {number, instance->box, 0,
                                    NEW(struct cell_place, sample->instance_cells[i]), 0};
        for (int cell = 0; cell < sample->cells->count; cell++)
            if (sample->truths[cell].instance == i)
                positive.cells[positive.cell_count++] = sample->cells->places[cell];
        *BUFFER_APPEND(&work->classes[instance->class_id - 1].positives, struct positive) = positive;
    }
}

static void choose_exemplars(struct work *work, int index)
{
    struct class_work *own = &work->classes[index];
    struct furniture_class *class = &work->model->classes[index];
    struct random random = random_for(work->run->seed, USE_CLUSTERS, index);
    exemplars_shape(BUFFER_ITEMS(&own->positives, struct positive),
                    BUFFER_COUNT(&own->positives, struct positive), &random, class);
    for (int i = 0; i < class->exemplar_count; i++)
        own->svms[i] = svm_create(class->exemplars[i].shape.block_count);
}

static void collect_positives(struct work *work, int number)
{
    const struct volume *volume = &work->window_search->volume;
    draw_view(work, number);
    fill_volume(work);
    for (int index = 0; index < work->model->class_count; index++) {
        struct class_work *own = &work->classes[index];
        for (; own->collected < BUFFER_COUNT(&own->positives, struct positive); own->collected++) {
            const struct positive *positive = &BUFFER_ITEMS(&own->positives, struct positive)[own->collected];
            if (positive->view_number != number)
                break;
            const struct exemplar *exemplar = &work->model->classes[index].exemplars[positive->exemplar];
            int x, y;
            exemplar_place(&exemplar->shape, positive, &x, &y);
            struct window window = {exemplar, x - volume->left, y - volume->back, 0, 0};
            if (window.x < 0 || window.y < 0 || window.x + exemplar->shape.width > volume->width ||
                window.y + exemplar->shape.length > volume->length)
                continue;
            window_search_gather(work->window_search, &window);
            svm_add(own->svms[positive->exemplar], work->window_search->gathered, true);
        }
    }
}

static bool is_on_class(const struct work *work, const struct window *window, int class_id)
{
    const struct instances *instances = &work->sample->room.instances;
    struct upright_box box = window_box(&work->window_search->volume, window);
    for (int i = 0; i < instances->count; i++)
        if (instances->items[i].class_id == class_id &&
            upright_iou(&instances->items[i].box, &box) > MOST_NEGATIVE_OVERLAP)
            return true;
    return false;
}

/* Each exemplar takes the room's hardest window that is not on an instance of its class. */
static void mine_room(struct work *work)
{
    const struct background *background = work->run->background;
    struct window_search *window_search = work->window_search;
    struct random random = random_for(work->run->seed, USE_EXEMPLARS, work->view_count + work->rooms_mined++);
    sample_from_room(work->sample, background->rooms[random_below(&random, background->training_count)]);
    fill_volume(work);
    for (int index = 0; index < work->model->class_count; index++)
        for (int i = 0; i < work->model->classes[index].exemplar_count; i++) {
            int count = window_search_scan(window_search, &work->model->classes[index].exemplars[i],
                                           WINDOW_LEAST_SCORE);
            const struct window *hardest = NULL;
            for (const struct window *window = window_search->passed; window < window_search->passed + count;
                 window++)
                if ((!hardest || window->score > hardest->score) && !is_on_class(work, window, index + 1))
                    hardest = window;
            if (!hardest)
                continue;
            window_search_gather(window_search, hardest);
            svm_add(work->classes[index].svms[i], window_search->gathered, false);
        }
}

static void solve(void *context, int task, int worker)
{
    (void)worker;
    struct work *work = context;
    int index = task / FURNITURE_MOST_EXEMPLARS, exemplar = task % FURNITURE_MOST_EXEMPLARS;
    struct random random = random_for(work->run->seed + work->rooms_mined, USE_CLUSTERS, task);
    if (work->classes[index].svms[exemplar])
        svm_solve(work->classes[index].svms[exemplar], &random,
                  &work->model->classes[index].exemplars[exemplar]);
}

/* Early solutions change fast, so the first batches are small. */
static void mine(struct work *work, int room_count)
{
    for (int batch = FIRST_BATCH_ROOMS; !interrupt_arrived();
         batch = min_int(2 * batch, LARGEST_BATCH_ROOMS)) {
        workers_run(work->run->workers, work->model->class_count * FURNITURE_MOST_EXEMPLARS, solve, work);
        if (work->rooms_mined == room_count)
            return;
        for (int i = 0; i < batch && work->rooms_mined < room_count; i++)
            mine_room(work);
        progress_update(&work->progress, 2 * work->view_count + work->rooms_mined);
    }
}

static void clear_class(struct class_work *own)
{
    for (size_t i = 0; i < BUFFER_COUNT(&own->positives, struct positive); i++)
        free(BUFFER_ITEMS(&own->positives, struct positive)[i].cells);
    free(own->positives.bytes);
    for (int i = 0; i < FURNITURE_MOST_EXEMPLARS; i++)
        svm_destroy(own->svms[i]);
}

void train_exemplars(const struct training_run *run, struct furniture_model *model)
{
    int view_count = clamp_int(run->views / TRAINING_VIEWS_TO_ONE, LEAST_VIEWS, MOST_VIEWS);
    int room_count = view_count / VIEWS_PER_MINED_ROOM;
    struct work work = {.run = run,
                        .model = model,
                        .sample = sample_create(run->catalogue),
                        .window_search = window_search_create(run->level),
                        .view_count = view_count,
                        .progress = progress_start("Training exemplars", 2 * view_count + room_count)};
    for (int number = 0; number < view_count && !interrupt_arrived(); number++) {
        note_positives(&work, number);
        progress_update(&work.progress, number);
    }
    for (int index = 0; index < model->class_count; index++)
        choose_exemplars(&work, index);
    for (int number = 0; number < view_count && !interrupt_arrived(); number++) {
        collect_positives(&work, number);
        progress_update(&work.progress, view_count + number);
    }
    mine(&work, room_count);
    progress_clear(&work.progress);
    for (int index = 0; index < model->class_count; index++)
        clear_class(&work.classes[index]);
    window_search_destroy(work.window_search);
    sample_destroy(work.sample);
}
