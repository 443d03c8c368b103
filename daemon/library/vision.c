/* The public calls. All that decides a result is behind vision/detector.h, which the daemon calls too. */
#include <errno.h>

#include "formats/models/model_store.h"
#include "library/image.h"
#include "library/rounding.h"
#include "library/selection.h"
#include "protocol/label.h"
#include "protocol/message_codec.h"
#include "vision/detector.h"
#include "vision/teach/showing.h"

enum { UNSTAMPED_HZ = 30 };

#define FARTHEST_RANGE_M 65 /* the most that depth in millimetres holds */

struct kinectd_vision {
    struct detector_options options;
    struct workers *workers;
    struct selection selection;
    struct detector *detector;
    struct frame_pool *pool;

    int64_t frame_count;
    uint32_t stretch;
    int64_t given_ns, last_ns; /* the last stamp that the caller gave, and the last that a frame got */
    int64_t frames_since_given;

    unsigned written; /* a bit for each of the messages that is of the last image */
    struct kinectd_message messages[KINECTD_DETECTOR_COUNT];
    struct kinectd_detection detections[KINECTD_DETECTOR_COUNT * KINECTD_MAX_DETECTIONS];
    struct byte_buffer json;
};

static _Thread_local struct error failure;

#define REFUSE_NULL(argument) ((argument) ? 0 : FAIL(&failure, EINVAL, #argument " is NULL"))

static const enum odometry_choice ODOMETRY_OF[] = {[KINECTD_MOTION_AUTO] = ODOMETRY_AUTO,
                                                   [KINECTD_MOTION_SOURCE] = ODOMETRY_SOURCE,
                                                   [KINECTD_MOTION_DEPTH] = ODOMETRY_DEPTH,
                                                   [KINECTD_MOTION_NONE] = ODOMETRY_NONE};

const char *kinectd_vision_error(void)
{
    return failure.text;
}

struct kinectd_vision_options kinectd_vision_defaults(void)
{
    struct detector_options usual = detector_default_options();
    return (struct kinectd_vision_options){
        .detectors = usual.detectors,
        .min_score = usual.min_score,
        .stills = usual.stills,
        .threads = 1,
        .objects_range_m = {usual.objects.range.near_m, usual.objects.range.far_m},
        .furniture_range_m = {usual.furniture_range.near_m, usual.furniture_range.far_m}};
}

static int take_range(const char *name, const double range_m[2], struct search_options *range)
{
    if (!(range_m[0] > 0 && range_m[0] < range_m[1] && range_m[1] <= FARTHEST_RANGE_M))
        return FAIL(&failure, EINVAL, "%s: %g to %g is no range of metres, above 0 and up to %d", name,
                    range_m[0], range_m[1], FARTHEST_RANGE_M);
    range->near_m = (float)range_m[0];
    range->far_m = (float)range_m[1];
    return 0;
}

static int take_options(const struct kinectd_vision_options *given, struct detector_options *options)
{
    const unsigned known = DETECTORS_OF_OBJECTS | DETECTORS_OF_FURNITURE | DETECTORS_OF_WORLD;
    if (!(given->detectors & ~DETECTORS_OF_WORLD) || given->detectors & ~known)
        return FAIL(&failure, EINVAL,
                    "detectors: it needs one of objects, furniture and unknown, and may add world");
    if (given->stills && given->detectors & DETECTORS_OF_WORLD)
        return FAIL(&failure, EINVAL, "detectors: with stills, there is no world");
    if (!(given->min_score >= 0 && given->min_score <= 1))
        return FAIL(&failure, EINVAL, "min_score is %g; it must be from 0 to 1", given->min_score);
    if (given->threads < 1 || given->threads > WORKERS_MAX)
        return FAIL(&failure, EINVAL, "threads is %d; it must be from 1 to %d", given->threads, WORKERS_MAX);
    if ((size_t)given->odometry >= COUNT_OF(ODOMETRY_OF))
        return FAIL(&failure, EINVAL, "odometry: %d is no kinectd_motion", given->odometry);
    *options = detector_default_options();
    options->detectors = given->detectors;
    options->min_score = given->min_score;
    options->stills = given->stills;
    options->odometry = ODOMETRY_OF[given->odometry];
    int status = take_range("objects_range_m", given->objects_range_m, &options->objects.range);
    return status < 0 ? status
                      : take_range("furniture_range_m", given->furniture_range_m, &options->furniture_range);
}

int kinectd_vision_create(const struct kinectd_vision_options *options, struct kinectd_vision **vision)
{
    struct kinectd_vision_options given = options ? *options : kinectd_vision_defaults();
    struct detector_options checked;
    if (REFUSE_NULL(vision))
        return -EINVAL;
    *vision = NULL;
    if (take_options(&given, &checked) < 0)
        return -EINVAL;
    struct kinectd_vision *made = NEW(struct kinectd_vision, 1);
    made->options = checked;
    made->workers = workers_create(given.threads);
    made->detector = detector_create(cpu_best_level(), made->workers);
    made->pool = frame_pool_create();
    int status =
        selection_start(&made->selection, given.detectors, given.cache_folder, made->workers, &failure);
    if (status < 0)
        kinectd_vision_destroy(made);
    else
        *vision = made;
    return status;
}

void kinectd_vision_destroy(struct kinectd_vision *vision)
{
    if (!vision)
        return;
    detector_destroy(vision->detector);
    selection_clear(&vision->selection);
    frame_pool_destroy(vision->pool);
    workers_destroy(vision->workers);
    free(vision->json.bytes);
    free(vision);
}

void kinectd_vision_reset(struct kinectd_vision *vision)
{
    vision->stretch++;
    vision->given_ns = vision->last_ns = vision->frames_since_given = 0;
}

static void place_in_time(struct kinectd_vision *vision, int64_t stamp_ns, struct frame *frame)
{
    if (stamp_ns != 0) {
        vision->stretch += stamp_ns < vision->last_ns;
        vision->given_ns = stamp_ns;
        vision->frames_since_given = 0;
    }
    frame->stamp_ns = vision->last_ns =
        vision->given_ns + vision->frames_since_given++ * NS_PER_S / UNSTAMPED_HZ;
    frame->number = vision->frame_count++;
    frame->stretch = vision->stretch;
}

int kinectd_vision_detect(struct kinectd_vision *vision, const struct kinectd_image *image,
                          struct kinectd_result *result)
{
    struct frame *frame;
    if (REFUSE_NULL(vision) || REFUSE_NULL(image) || REFUSE_NULL(result))
        return -EINVAL;
    *result = (struct kinectd_result){.detections = vision->detections};
    if (image->stamp_ns < 0 || image->stamp_ns > INT64_MAX / 2)
        return FAIL(&failure, EINVAL, "stamp_ns must be from 0 to 2^62");
    if (image_to_frame(image, vision->pool, &frame, &failure) < 0)
        return -EINVAL;
    place_in_time(vision, image->stamp_ns, frame);
    const struct model_set *set = vision->selection.set;
    model_set_trim(set);
    struct detector_models models = {set->objects, set->furniture, set->furniture_count};
    vision->written = detector_run(vision->detector, frame, &models, &vision->options, vision->messages);
    frame_release(&frame);
    for (int kind = 0; kind < KINECTD_DETECTOR_COUNT; kind++) {
        const struct kinectd_message *message = vision->written >> kind & 1 ? &vision->messages[kind] : NULL;
        result->messages[kind] = message;
        for (int i = 0; message && kind != KINECTD_WORLD && i < message->count; i++)
            vision->detections[result->count++] = detection_rounded(message->detections[i]);
    }
    return 0;
}

const char *kinectd_vision_json(struct kinectd_vision *vision)
{
    vision->json.size = 0;
    buffer_put(&vision->json, "[", 1);
    for (int kind = 0; kind < KINECTD_DETECTOR_COUNT; kind++) {
        if (!(vision->written >> kind & 1))
            continue;
        char *message = message_encode(&vision->messages[kind]);
        buffer_put(&vision->json, ",", vision->json.size > 1);
        buffer_put(&vision->json, message, strlen(message));
        free(message);
    }
    buffer_put(&vision->json, "]", sizeof "]");
    return (const char *)vision->json.bytes;
}

int kinectd_vision_add(struct kinectd_vision *vision, const char *path)
{
    if (REFUSE_NULL(vision) || REFUSE_NULL(path))
        return -EINVAL;
    return selection_add(&vision->selection, path, MODEL_GIVEN, &failure);
}

int kinectd_vision_remove(struct kinectd_vision *vision, const char *label)
{
    if (REFUSE_NULL(vision) || REFUSE_NULL(label))
        return -EINVAL;
    return selection_remove(&vision->selection, label, &failure);
}

const char *kinectd_vision_label(const struct kinectd_vision *vision, int index)
{
    const struct model_set *set = vision->selection.set;
    for (int i = 0; i < set->entry_count; i++)
        if (set->entries[i].active && index-- == 0)
            return set->entries[i].label;
    return NULL;
}

static int take_view(const struct frame *frame, const struct kinectd_lesson *given, struct lesson *lesson)
{
    const struct kinectd_box2d *box = given->box;
    if (given->mask.data && box)
        return FAIL(&failure, EINVAL, "give a mask or a box, not both");
    if (box &&
        (box->width < 1 || box->height < 1 || box->x < 0 || box->x > frame->camera.width - box->width ||
         box->y < 0 || box->y > frame->camera.height - box->height))
        return FAIL(&failure, EINVAL, "box: x, y, width and height must lie within the image");
    if (!given->mask.data) {
        struct showing *showing = showing_create(box, cpu_best_level());
        int status = showing_offer(showing, frame, lesson, &failure);
        showing_destroy(showing);
        return status;
    }
    uint8_t *mask = NEW(uint8_t, camera_pixels(&frame->camera));
    int status = image_copy_mask(given->mask, &frame->camera, mask, &failure);
    if (status == 0)
        status = lesson_add_view(lesson, frame, mask, cpu_best_level(), &failure);
    free(mask);
    return status;
}

static int store_lesson(struct kinectd_vision *vision, const struct kinectd_lesson *given,
                        struct lesson *lesson)
{
    struct selection *selection = &vision->selection;
    struct model_store *store = model_store_create(given->folder, selection->cache_folder, selection->set);
    char *path = model_store_path(store, lesson->label);
    struct error warning = {""};
    bool is_taken = file_exists(path);
    int status = is_taken && !given->add
                     ? FAIL(&failure, EEXIST, "%s already exists; set `add` to give it another view", path)
                     : model_store_teach(store, lesson, is_taken ? LESSON_ADD : LESSON_NEW, vision->workers,
                                         NULL, &warning, &failure);
    if (status == 0)
        status = selection_add(selection, path, MODEL_GIVEN, &failure);
    free(path);
    model_store_destroy(store);
    if (status < 0 || !*warning.text)
        return status;
    failure = warning;
    return 1;
}

int kinectd_vision_learn(struct kinectd_vision *vision, const struct kinectd_image *image,
                         const struct kinectd_lesson *lesson)
{
    struct lesson taken = {0};
    struct frame *frame;
    if (REFUSE_NULL(vision) || REFUSE_NULL(image) || REFUSE_NULL(lesson) || REFUSE_NULL(lesson->label) ||
        REFUSE_NULL(lesson->folder) || label_from_text(lesson->label, taken.label, &failure) < 0 ||
        image_to_frame(image, vision->pool, &frame, &failure) < 0)
        return -EINVAL;
    int status = take_view(frame, lesson, &taken);
    if (status == 0)
        status = store_lesson(vision, lesson, &taken);
    frame_release(&frame);
    lesson_clear(&taken);
    return status;
}
