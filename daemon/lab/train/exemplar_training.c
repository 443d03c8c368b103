/* Three passes: note where furniture is seen and choose the exemplars; collect each one's positives from the
 * same views; mine hard negatives in real rooms, for all exemplars at once. */
#include "formats/bytes.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/train/course.h"
#include "lab/train/exemplar_shapes.h"
#include "lab/train/svm.h"

enum {
    LESSONS_PER_VIEW = 8, /* the network's views to each of these */
    LEAST_VIEWS = 40,
    MOST_VIEWS = 2500,
    VIEWS_PER_MINED_ROOM = 4,
    FIRST_BATCH_ROOMS = 4,
    LARGEST_BATCH_ROOMS = 48,
    LEAST_SIGHTING_CELLS = 20,
};

#define OFF_FLOOR_M 0.15F
#define MOST_NEGATIVE_OVERLAP 0.1F

struct class_work {
    struct byte_buffer sightings;
    size_t collected;
    struct svm *svms[FURNITURE_MOST_EXEMPLARS];
};

struct work {
    const struct course *course;
    struct furniture_model *model;
    struct view *view;
    struct slider *slider;
    struct class_work classes[FURNITURE_MOST_CLASSES];
    int view_count, rooms_mined;
    struct progress progress;
};

static void draw_view(struct work *work, int number)
{
    struct random random = random_for(work->course->seed, USE_EXEMPLARS, number);
    view_draw_lesson(work->view, work->course->background, &random);
}

static void fill_volume(struct work *work)
{
    volume_fill(&work->slider->volume, work->slider->kernels, &work->model->basis, work->view->cells);
}

static void note_sightings(struct work *work, int number)
{
    const struct view *view = work->view;
    draw_view(work, number);
    for (int i = 0; i < view->room.things.count; i++) {
        const struct thing *thing = &view->room.things.items[i];
        if (thing->class_id > work->model->class_count || view->thing_cells[i] < LEAST_SIGHTING_CELLS ||
            fabsf(thing->box.bottom) > OFF_FLOOR_M)
            continue;
        struct sighting sighting = {number, thing->box, 0, NEW(struct cell_place, view->thing_cells[i]), 0};
        for (int cell = 0; cell < view->cells->count; cell++)
            if (view->truths[cell].thing == i)
                sighting.cells[sighting.cell_count++] = view->cells->places[cell];
        *BUFFER_APPEND(&work->classes[thing->class_id - 1].sightings, struct sighting) = sighting;
    }
}

static void choose_exemplars(struct work *work, int index)
{
    struct class_work *own = &work->classes[index];
    struct furniture_class *class = &work->model->classes[index];
    struct random random = random_for(work->course->seed, USE_CLUSTERS, index);
    exemplars_shape(BUFFER_ITEMS(&own->sightings, struct sighting),
                    BUFFER_COUNT(&own->sightings, struct sighting), &random, class);
    for (int i = 0; i < class->exemplar_count; i++)
        own->svms[i] = svm_create(class->exemplars[i].shape.block_count);
}

static void collect_positives(struct work *work, int number)
{
    const struct volume *volume = &work->slider->volume;
    draw_view(work, number);
    fill_volume(work);
    for (int index = 0; index < work->model->class_count; index++) {
        struct class_work *own = &work->classes[index];
        for (; own->collected < BUFFER_COUNT(&own->sightings, struct sighting); own->collected++) {
            const struct sighting *sighting = &BUFFER_ITEMS(&own->sightings, struct sighting)[own->collected];
            if (sighting->view_number != number)
                break;
            const struct exemplar *exemplar = &work->model->classes[index].exemplars[sighting->exemplar];
            int x, y;
            exemplar_place(&exemplar->shape, sighting, &x, &y);
            struct window window = {exemplar, x - volume->left, y - volume->back, 0, 0};
            if (window.x < 0 || window.y < 0 || window.x + exemplar->shape.width > volume->width ||
                window.y + exemplar->shape.length > volume->length)
                continue;
            slider_gather(work->slider, &window);
            svm_add(own->svms[sighting->exemplar], work->slider->gathered, true);
        }
    }
}

static bool is_on_class(const struct work *work, const struct window *window, int class_id)
{
    const struct things *things = &work->view->room.things;
    struct upright_box box = window_box(&work->slider->volume, window);
    for (int i = 0; i < things->count; i++)
        if (things->items[i].class_id == class_id &&
            upright_overlap(&things->items[i].box, &box) > MOST_NEGATIVE_OVERLAP)
            return true;
    return false;
}

/* Each exemplar takes the room's hardest window that is not on a thing of its class. */
static void mine_room(struct work *work)
{
    const struct background *background = work->course->background;
    struct slider *slider = work->slider;
    struct random random =
        random_for(work->course->seed, USE_EXEMPLARS, work->view_count + work->rooms_mined++);
    view_show(work->view, background->rooms[random_below(&random, background->studied_count)]);
    fill_volume(work);
    for (int index = 0; index < work->model->class_count; index++)
        for (int i = 0; i < work->model->classes[index].exemplar_count; i++) {
            int count = slider_scan(slider, &work->model->classes[index].exemplars[i], WINDOW_LEAST_SCORE);
            const struct window *hardest = NULL;
            for (const struct window *window = slider->passed; window < slider->passed + count; window++)
                if ((!hardest || window->score > hardest->score) && !is_on_class(work, window, index + 1))
                    hardest = window;
            if (!hardest)
                continue;
            slider_gather(slider, hardest);
            svm_add(work->classes[index].svms[i], slider->gathered, false);
        }
}

static void solve(void *context, int task, int worker)
{
    (void)worker;
    struct work *work = context;
    int index = task / FURNITURE_MOST_EXEMPLARS, exemplar = task % FURNITURE_MOST_EXEMPLARS;
    struct random random = random_for(work->course->seed + work->rooms_mined, USE_CLUSTERS, task);
    if (work->classes[index].svms[exemplar])
        svm_solve(work->classes[index].svms[exemplar], &random,
                  &work->model->classes[index].exemplars[exemplar]);
}

/* Early solutions change fast, so the first batches are small. */
static void mine(struct work *work, int room_count)
{
    for (int batch = FIRST_BATCH_ROOMS; !interrupt_arrived();
         batch = min_int(2 * batch, LARGEST_BATCH_ROOMS)) {
        workers_run(work->course->workers, work->model->class_count * FURNITURE_MOST_EXEMPLARS, solve, work);
        if (work->rooms_mined == room_count)
            return;
        for (int i = 0; i < batch && work->rooms_mined < room_count; i++)
            mine_room(work);
        progress_update(&work->progress, 2 * work->view_count + work->rooms_mined);
    }
}

static void clear_class(struct class_work *own)
{
    for (size_t i = 0; i < BUFFER_COUNT(&own->sightings, struct sighting); i++)
        free(BUFFER_ITEMS(&own->sightings, struct sighting)[i].cells);
    free(own->sightings.bytes);
    for (int i = 0; i < FURNITURE_MOST_EXEMPLARS; i++)
        svm_destroy(own->svms[i]);
}

void course_train_exemplars(const struct course *course, struct furniture_model *model)
{
    int view_count = clamp_int(course->views / LESSONS_PER_VIEW, LEAST_VIEWS, MOST_VIEWS);
    int room_count = view_count / VIEWS_PER_MINED_ROOM;
    struct work work = {.course = course,
                        .model = model,
                        .view = view_create(course->catalogue),
                        .slider = slider_create(course->level),
                        .view_count = view_count,
                        .progress = progress_start("Training exemplars", 2 * view_count + room_count)};
    for (int number = 0; number < view_count && !interrupt_arrived(); number++) {
        note_sightings(&work, number);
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
    slider_destroy(work.slider);
    view_destroy(work.view);
}
