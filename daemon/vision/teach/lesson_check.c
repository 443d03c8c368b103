/* A lesson is checked by running the detector on whole frames that it was cut from. A model's size is
 * checked by running it on a frame whose depth is scaled, which scales all that it shows. Added views are
 * compared with the earlier model by what a turn of an object changes little: its size and its colours. */
#include "vision/teach/lesson_check.h"

#include <errno.h>
#include <stdio.h>

#include "base/memory.h"
#include "vision/models/model.h"
#include "vision/objects/objects.h"
#include "vision/sensor/inpaint.h"

static const double LEAST_SCORE =
    DEFAULT_MIN_SCORE / 2;               /* noise alone can take one frame under the default */
static const float LEAST_OVERLAP = 0.3F; /* of a detection's box with the mask's */

/* Views are of another thing if they exceed both limits of any row. Colours are Hellinger distances. On the
 * teaching scenes, 99 in 100 pairs of views of one object are under 0.68, and 9 in 10 under a ratio of 1.5.
 */
static const struct {
    float size_ratio, colours;
} FOREIGN[] = {{2, 0.45F}, {1.4F, 0.65F}, {0, 0.85F}};
static const float UNKNOWN_COLOURS = 0.5F; /* so that size alone decides */

static const float SIZE_FACTORS[] = {1, 0.8F, 0.9F, 1.1F, 1.2F, 1.3F}; /* the search bears about 5% */

struct trial {
    struct object_detector *detector;
    struct inpainter *inpainter;
    struct object_set *set;
    struct findings findings;
};

static struct trial *trial_create(const struct object_model *model, enum cpu_level level,
                                  struct workers *workers)
{
    struct trial *trial = NEW(struct trial, 1);
    trial->detector = object_detector_create(level, workers);
    trial->inpainter = inpainter_create(level);
    trial->set = object_set_create(&model, 1);
    return trial;
}

static void trial_destroy(struct trial *trial)
{
    object_set_destroy(trial->set);
    inpainter_destroy(trial->inpainter);
    object_detector_destroy(trial->detector);
    free(trial);
}

static void trial_search(struct trial *trial, struct frame *frame)
{
    const struct object_options options = {.range = ANY_DEPTH, .modalities = MODALITY_ALL};
    inpainter_fill(trial->inpainter, &frame->camera, &frame->sensor, frame->depth_mm,
                   DEFAULT_INPAINT_REACH_PX, frame->filled_mm);
    trial->findings.stage_count = 0;
    object_detect(trial->detector, trial->set, frame, &options, NULL, 0, &trial->findings);
}

/* The best score of a detection that lies on the mask. */
static double score_in_frame(struct trial *trial, const struct lesson_frame *kept)
{
    trial_search(trial, kept->frame);
    for (int i = 0; i < trial->findings.count; i++)
        if (box2d_overlap(trial->findings.detections[i].box2d, kept->box) > LEAST_OVERLAP)
            return trial->findings.detections[i].score;
    return 0;
}

static const char *likely_cause(const struct object_model *model)
{
    const struct appearance *appearance = &model->views[0].appearance;
    if (!has_relief(appearance))
        return model->has_colour ? "it has no height that the sensor measures, so it must lie clear of other "
                                   "things, on a plain surface of another colour"
                                 : "it has no height that the sensor measures, and the frames have no colour";
    return "show it nearer, whole, and clear of other things";
}

int lesson_check_detection(const struct lesson *lesson, const struct object_model *model,
                           enum cpu_level level, struct workers *workers, struct error *warning,
                           struct error *error)
{
    if (lesson->frame_count == 0)
        return 0;
    struct trial *trial = trial_create(model, level, workers);
    double best = 0;
    for (int i = 0; i < lesson->frame_count && best < DEFAULT_MIN_SCORE; i++)
        best = fmax(best, score_in_frame(trial, &lesson->frames[i]));
    trial_destroy(trial);
    if (best >= LEAST_SCORE && best < DEFAULT_MIN_SCORE)
        snprintf(warning->text, sizeof warning->text,
                 "the object scores only %.2f in its own frames, so it will often be missed: %s", best,
                 likely_cause(model));
    if (best >= LEAST_SCORE)
        return 0;
    return FAIL(error, ENOENT, "the object is not found again in its own frames (it scores %.2f at best): %s",
                best, likely_cause(model));
}

bool lesson_blame_size(const struct object_model *model, const struct frame *frame, double min_score,
                       enum cpu_level level, struct size_fit *fit)
{
    struct trial *trial = trial_create(model, level, NULL);
    struct frame *scaled = lesson_copy_frame(frame);
    *fit = (struct size_fit){0};
    for (size_t i = 0; i < COUNT_OF(SIZE_FACTORS) && (fit->factor != 1 || fit->detection.score < min_score);
         i++) {
        for (size_t pixel = 0; pixel < camera_pixels(&frame->camera); pixel++)
            scaled->depth_mm[pixel] =
                min_int(round_int(SIZE_FACTORS[i] * (float)frame->depth_mm[pixel]), UINT16_MAX);
        trial_search(trial, scaled);
        if (trial->findings.count > 0 && trial->findings.detections[0].score > fit->detection.score)
            *fit = (struct size_fit){SIZE_FACTORS[i], trial->findings.detections[0]};
    }
    frame_release(&scaled);
    trial_destroy(trial);
    return fit->factor != 0 && fit->factor != 1 && fit->detection.score >= min_score;
}

/* The least distance between a view of one and a view of the other, under either illuminant. */
static float colour_distance(const struct object_model *a, const struct object_model *b, enum cpu_level level)
{
    float least = 1;
    for (const struct view *p = a->views; p < a->views + a->view_count; p++)
        for (const struct view *q = b->views; q < b->views + b->view_count; q++)
            for (enum illuminant light = 0; light < ILLUMINANT_COUNT; light++)
                least = min_float(least, histogram_distance(&p->appearance.colours[light].histogram,
                                                            &q->appearance.colours[light].histogram, level));
    return least;
}

void lesson_compare(const struct lesson *lesson, const struct object_model *earlier, enum cpu_level level,
                    struct workers *workers, struct error *warning)
{
    struct object_model *added;
    *warning = (struct error){""};
    if (object_model_build(lesson, level, workers, &added, &(struct error){""}) < 0)
        return;
    float length_m = added->ranked_size_m[0], earlier_m = earlier->ranked_size_m[0];
    float ratio = max_float(length_m / earlier_m, earlier_m / length_m);
    float colours =
        added->has_colour && earlier->has_colour ? colour_distance(added, earlier, level) : UNKNOWN_COLOURS;
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++)
        if (ratio > FOREIGN[i].size_ratio && colours > FOREIGN[i].colours)
            snprintf(warning->text, sizeof warning->text,
                     "the new views look nothing like '%s': they show a thing %.0f mm long, against %.0f%s",
                     earlier->label, MM_PER_M * length_m, MM_PER_M * earlier_m,
                     i > 0 ? ", in other colours" : "");
    object_model_destroy(added);
}
