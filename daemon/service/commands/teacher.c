#include "service/commands/teacher.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "vision/teach/showing.h"

/* Gathering ends when the object has shown no new side for this long. */
#define STILL_NS (3 * NS_PER_S)
#define GATHERING_SHARE 0.8

/* On a busy machine, that time must also have held this many frames, if the stream goes on. */
enum { STILL_FRAMES = 10 };

struct gathering {
    struct showing *showing;
    struct lesson *lesson;
    int64_t news_ns; /* of the last new view, or the start */
    int still_frames;
    struct error trouble; /* why the last frame gave no view */
};

static void study(struct gathering *gathering, const struct frame *frame)
{
    int view_count = gathering->lesson->view_count;
    if (showing_offer(gathering->showing, frame, gathering->lesson, &gathering->trouble) == 0)
        gathering->trouble.text[0] = '\0';
    gathering->still_frames++;
    if (gathering->lesson->view_count > view_count) {
        gathering->news_ns = clock_steady_ns();
        gathering->still_frames = 0;
    }
}

static bool has_seen_enough(const struct gathering *gathering)
{
    return gathering->lesson->view_count == LESSON_MAX_VIEWS ||
           (gathering->still_frames >= STILL_FRAMES && clock_steady_ns() - gathering->news_ns >= STILL_NS);
}

static int gather(struct job *job, const struct lesson_order *order, double longest_s, struct lesson *lesson,
                  struct error *error)
{
    int64_t start_ns = clock_steady_ns();
    struct gathering gathering = {
        showing_create(order->has_box ? &order->box : NULL), lesson, start_ns, 0, {"no frames are arriving"}};
    frame_slot_repeat(order->frames); /* a paused replay has only the frame at which it stands */
    int status = 0;
    for (double share = 0; share < 1 && !has_seen_enough(&gathering);) {
        struct frame_delivery delivery;
        if ((status = frame_slot_take(order->frames, clock_steady_ns() + STILL_NS, &delivery)) < 0)
            break;
        study(&gathering, delivery.frame);
        frame_release(&delivery.frame);
        share = fmin((double)(clock_steady_ns() - start_ns) / NS_PER_S / longest_s, 1);
        job_report(job, GATHERING_SHARE * share, "views: %d; %s", lesson->view_count,
                   *gathering.trouble.text ? gathering.trouble.text : "turn the object slowly to show more");
    }
    showing_destroy(gathering.showing);
    if (status == -ENODATA)
        return FAIL(error, ECANCELED, "the daemon is stopping");
    return lesson->view_count > 0 ? 0 : FAIL(error, EINVAL, "%s", gathering.trouble.text);
}

static int store(const struct lesson_order *order, const struct settings *settings, struct lesson *lesson,
                 struct error *error)
{
    struct model_set *models = configuration_models(order->configuration);
    struct model_store *store = models_create_taught_store(settings, models);
    struct workers *workers = workers_create(thread_core_count());
    int status = model_store_teach(store, lesson, order->mode, workers, NULL, error);
    workers_destroy(workers);
    model_store_destroy(store);
    model_set_release(models);
    return status;
}

static int check_in_use(struct configuration *configuration, const char *label, bool *active,
                        struct error *error)
{
    struct model_set *models = configuration_models(configuration);
    const struct model_entry *entry = model_set_find(models, label);
    *active = entry && entry->active;
    int status = entry ? 0 : FAIL(error, EIO, "the model was stored but did not load; the status says why");
    model_set_release(models);
    return status;
}

int teacher_give_lesson(struct job *job, void *context, struct error *error)
{
    struct lesson_order *order = context;
    struct settings *settings = configuration_settings(order->configuration);
    struct lesson lesson = {0};
    memcpy(lesson.label, order->label, sizeof lesson.label);
    job_report(job, 0, "looking for the object");
    bool active = false;
    int status = gather(job, order, settings->learn_s, &lesson, error);
    if (status == 0) {
        job_report(job, GATHERING_SHARE, "views: %d; building templates", lesson.view_count);
        status = store(order, settings, &lesson, error);
    }
    if (status == 0 && (status = configuration_load_models(order->configuration, error)) == 0 &&
        (status = check_in_use(order->configuration, order->label, &active, error)) == 0) {
        const char *plural = lesson.view_count == 1 ? "" : "s";
        log_line(LOG_INFO, "learnt %s from %d view%s", order->label, lesson.view_count, plural);
        job_report(job, 1, "learnt from %d view%s%s", lesson.view_count, plural,
                   active ? "" : ", but the settings 'labels' and 'detectors' leave it out of the search");
    }
    lesson_clear(&lesson);
    free(settings);
    free(order);
    return status;
}
