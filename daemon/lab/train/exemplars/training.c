/* Three passes: note where furniture is seen and choose the exemplars; collect each one's positives from the
 * same views; mine hard negatives in real rooms, for all exemplars at once. */
#include "formats/bytes.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/train/exemplars/jumping.h"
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
    struct volume *volume; /* about one window */
    struct jumping_search *search;
    struct class_work classes[FURNITURE_MOST_CLASSES];
    int view_count, rooms_mined;
    struct progress progress;
};

static void draw_view(struct work *work, int number)
{
    struct random random = random_for(work->run->seed, USE_EXEMPLARS, number);
    sample_for_training(work->sample, work->run->background, &random);
}

static struct upright_box window_box(const struct window *window)
{
    struct upright_box box = window->exemplar->shape.box;
    struct vec3 first = cell_centre(window->x, window->y, 0);
    box.x += first.x;
    box.y += first.y;
    return box;
}

/* As verification will see it, and with the cells outside the occupation mask blanked. */
static void add_example(struct work *work, struct svm *svm, const struct window *window, bool is_positive)
{
    const struct exemplar *exemplar = window->exemplar;
    struct cell_bytes cells[EXEMPLAR_MOST_BLOCKS * BLOCK_CELLS], *out = cells;
    struct upright_box box = window_box(window);
    volume_fill(work->volume, window_region(window), &box);
    for (const struct block *block = exemplar->blocks; block < exemplar->blocks + exemplar->shape.block_count;
         block++)
        for (int cell = 0; cell < BLOCK_CELLS; cell++, out++)
            if (block->mask >> cell & 1)
                *out = volume_column(work->volume, window->x + block->x,
                                     window->y + block->y)[block->level * BLOCK_CELLS + cell];
            else
                memset(out, CHANNEL_ZERO, sizeof *out);
    svm_add(svm, cells, is_positive);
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

    draw_view(work, number);
    volume_start(work->volume, work->sample->cells, &work->model->basis);
    for (int index = 0; index < work->model->class_count; index++) {
        struct class_work *own = &work->classes[index];
        for (; own->collected < BUFFER_COUNT(&own->positives, struct positive); own->collected++) {
            const struct positive *positive = &BUFFER_ITEMS(&own->positives, struct positive)[own->collected];
            if (positive->view_number != number)
                break;
            const struct exemplar *exemplar = &work->model->classes[index].exemplars[positive->exemplar];
            struct window window = window_at(exemplar, positive->box.x, positive->box.y);
            add_example(work, own->svms[positive->exemplar], &window, true);
        }
    }
}

static bool is_on_class(const struct work *work, const struct window *window, int class_id)
{
    const struct instances *instances = &work->sample->room.instances;
    struct upright_box box = window_box(window);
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

    struct random random = random_for(work->run->seed, USE_EXEMPLARS, work->view_count + work->rooms_mined++);
    sample_from_room(work->sample, background->rooms[random_below(&random, background->training_count)]);
    volume_start(work->volume, work->sample->cells, &work->model->basis);
    volume_start(work->search->volume, work->sample->cells, &work->model->basis);
    jumping_prepare(work->search);
    for (int index = 0; index < work->model->class_count; index++)
        for (int i = 0; i < work->model->classes[index].exemplar_count; i++) {
            int count = jumping_scan(work->search, &work->model->classes[index].exemplars[i]);
            const struct window *hardest = NULL, *windows = work->search->windows;
            for (const struct window *window = windows; window < windows + count; window++)
                if (window->score > (hardest ? hardest->score : WINDOW_LEAST_SCORE) &&
                    !is_on_class(work, window, index + 1))
                    hardest = window;
            if (hardest)
                add_example(work, work->classes[index].svms[i], hardest, false);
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
                        .volume = volume_create(run->level),
                        .search = NEW(struct jumping_search, 1),
                        .view_count = view_count,
                        .progress = progress_start("Training exemplars", 2 * view_count + room_count)};
    work.search->volume = volume_create(run->level);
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
    volume_destroy(work.volume);
    volume_destroy(work.search->volume);
    free(work.search);
    sample_destroy(work.sample);
}
