#include "service/lessons/teacher.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "service/lessons/journal.h"
#include "vision/teach/showing.h"

#define GATHERING_SHARE 0.8
#define INTERRUPT_POLL_NS (50 * NS_PER_MS)

enum { OUTLINE_MOST_ROWS = 50 };

const char *const LESSON_MODE_WORDS[] = {
    [LESSON_NEW] = "new", [LESSON_ADD] = "add", [LESSON_REPLACE] = "replace"};

struct teacher {
    struct job *job;
    const struct lesson_order *order;
    struct settings *settings;
    struct lesson lesson;
    int view_count;       /* of this lesson, without those that it adds to */
    struct error trouble; /* why the last frame gave no view */
};

static bool find_row_ends(const uint8_t *mask, int width, int y, int ends[2])
{
    const uint8_t *row = mask + (size_t)y * width;
    for (ends[0] = 0; ends[0] < width && !row[ends[0]];)
        ends[0]++;
    for (ends[1] = width - 1; ends[1] > ends[0] && !row[ends[1]];)
        ends[1]--;
    return ends[0] < width;
}

/* A polygon that runs down the first pixels of the mask's rows and up the last, so that it encloses all that
 * is being learned, even in several pieces. */
static cJSON *trace_outline(const uint8_t *mask, const struct camera *camera)
{
    cJSON *outline = cJSON_CreateArray();
    int top = 0, bottom = mask ? camera->height - 1 : -1, ends[2];
    while (top <= bottom && !find_row_ends(mask, camera->width, top, ends))
        top++;
    while (bottom > top && !find_row_ends(mask, camera->width, bottom, ends))
        bottom--;
    int row_count = min_int(bottom - top + 1, OUTLINE_MOST_ROWS);
    for (int i = 0; i < 2 * row_count; i++) {
        int side = i >= row_count, row = side ? 2 * row_count - 1 - i : i;
        int y = top + row * (bottom - top) / max_int(row_count - 1, 1);
        if (find_row_ends(mask, camera->width, y, ends))
            cJSON_AddItemToArray(outline, cJSON_CreateIntArray((int[]){ends[side], y}, 2));
    }
    return outline;
}

static void study(struct teacher *teacher, struct showing *showing, const struct frame *frame)
{
    if (showing_offer(showing, frame, &teacher->lesson, &teacher->trouble) == 0)
        teacher->trouble.text[0] = '\0';
    teacher->view_count = teacher->lesson.view_count;
    /* The outline goes first, so that no status has a view without it. */
    job_set_detail(teacher->job, "outline", trace_outline(showing_mask(showing), &frame->camera));
    job_set_detail(teacher->job, "views", cJSON_CreateNumber(teacher->view_count));
}

static void report_gathering(struct teacher *teacher, double elapsed_s)
{
    const double tenths_per_s = 10;
    double whole_s = teacher->settings->learn_s, remaining_s = fmax(whole_s - elapsed_s, 0);
    job_set_detail(teacher->job, "remaining_s",
                   cJSON_CreateNumber(round(remaining_s * tenths_per_s) / tenths_per_s));
    job_report(teacher->job, GATHERING_SHARE * (1 - remaining_s / whole_s), "%s",
               *teacher->trouble.text ? teacher->trouble.text : "turn the object slowly to show more");
}

/* Until the time is up or someone says so. A replay that was paused has only the frame at which it stands,
 * and one that has ended has no more. */
static int gather(struct teacher *teacher, struct error *error)
{
    const struct lesson_order *order = teacher->order;
    struct showing *showing = showing_create(order->has_box ? &order->box : NULL, teacher->settings->kernels);
    bool was_paused = player_describe(order->player).paused, is_over = false;
    int64_t start_ns = clock_steady_ns();
    frame_slot_repeat(order->frames);
    int status = 0;
    while (!is_over && status != -ENODATA) {
        struct frame_delivery delivery;
        status = frame_slot_take(order->frames, clock_steady_ns() + INTERRUPT_POLL_NS, &delivery);
        if (status == 0) {
            study(teacher, showing, delivery.frame);
            frame_release(&delivery.frame);
        }
        double elapsed_s = (double)(clock_steady_ns() - start_ns) / NS_PER_S;
        report_gathering(teacher, elapsed_s);
        is_over = was_paused || elapsed_s >= teacher->settings->learn_s ||
                  teacher->view_count == LESSON_MAX_VIEWS || job_is_interrupted(teacher->job) ||
                  (status < 0 && player_describe(order->player).ended);
    }
    showing_destroy(showing);
    job_set_detail(teacher->job, "gathering", cJSON_CreateFalse());
    if (job_refuse_interrupts(teacher->job) == JOB_CANCEL)
        return FAIL(error, ECANCELED, "the lesson was cancelled, and nothing was stored");
    if (status == -ENODATA)
        return FAIL(error, ESHUTDOWN, "the daemon is stopping");
    return teacher->view_count > 0 ? 0 : FAIL(error, EINVAL, "%s", teacher->trouble.text);
}

static int store(struct teacher *teacher, struct error *error)
{
    job_report(teacher->job, GATHERING_SHARE, "building templates");
    struct model_set *models = configuration_models(teacher->order->configuration);
    struct model_store *taught = models_create_taught_store(teacher->settings, models);
    struct workers *workers = workers_create(thread_core_count());
    struct error warning;
    int status =
        model_store_teach(taught, &teacher->lesson, teacher->order->mode, workers, NULL, &warning, error);
    if (status == 0 && *warning.text)
        job_warn(teacher->job, "%s", warning.text);
    workers_destroy(workers);
    model_store_destroy(taught);
    model_set_release(models);
    return status;
}

static int put_to_use(struct teacher *teacher, struct error *error)
{
    const struct lesson_order *order = teacher->order;
    int status = configuration_load_models(order->configuration, NULL, NULL, error);
    if (status < 0)
        return status;
    struct model_set *models = configuration_models(order->configuration);
    const struct model_entry *entry = model_set_find(models, order->label);
    if (!entry)
        status = FAIL(error, EIO, "the model was stored but did not load; the status says why");
    else if (!entry->active)
        job_warn(teacher->job, "the settings 'labels' and 'detectors' leave it out of the search");
    model_set_release(models);
    return status;
}

int teacher_give_lesson(struct job *job, void *context, struct error *error)
{
    struct lesson_order *order = context;
    struct teacher teacher = {job, order, configuration_settings(order->configuration),
                              .trouble = {"no frames are arriving"}};
    memcpy(teacher.lesson.label, order->label, sizeof teacher.lesson.label);
    struct journal_entry entry = journal_begin(teacher.settings->state_dir, order->label);
    int status = gather(&teacher, error);
    if (status == 0)
        status = store(&teacher, error);
    journal_end(&entry, status != -ESHUTDOWN);
    if (status == 0 && (status = put_to_use(&teacher, error)) == 0) {
        int count = teacher.lesson.view_count;
        log_line(LOG_INFO, "learnt %s from %d view%s", order->label, count, count == 1 ? "" : "s");
        job_report(job, 1, "learnt from %d view%s", count, count == 1 ? "" : "s");
    }
    lesson_clear(&teacher.lesson);
    free(teacher.settings);
    free(order);
    return status;
}
