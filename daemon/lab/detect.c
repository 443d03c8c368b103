/* kinectlab detect: the daemon's messages for a source, as JSON Lines. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "lab/commands.h"
#include "lab/pictures.h"
#include "lab/progress.h"
#include "pipeline/batch.h"
#include "pipeline/lane.h"
#include "pipeline/models.h"
#include "protocol/message_codec.h"
#include "vision/models/set.h"
#include "vision/teach/lesson_check.h"

struct detection_run {
    const char *folder, *explained_label;
    double min_score;
    enum cpu_level level;
    struct detector *explainer;
    struct progress progress;
    struct picture picture;
    int64_t pictured_frames;
};

static int print_message(const struct kinectd_message *message, struct error *error)
{
    char *json = message_encode(message);
    bool written = puts(json) >= 0 && fflush(stdout) == 0;
    int status = written ? 0 : FAIL(error, EIO, "cannot write the output: %s", strerror(errno));
    free(json);
    return status;
}

/* The detectors of a frame share one picture, on which the best detections lie uppermost. */
static int draw_message(struct detection_run *run, const struct batch_result *result, struct error *error)
{
    if (run->pictured_frames < result->frames_done)
        picture_begin(&run->picture, result->frame);
    run->pictured_frames = result->frames_done;
    for (int i = result->message->count - 1; i >= 0; i--)
        picture_draw_detection(&run->picture, &result->message->detections[i]);
    if (!result->last_of_frame)
        return 0;
    return picture_save(&run->picture, run->folder, result->frame->number, "detections", error);
}

static int count_found(const struct kinectd_message *message, const char *label)
{
    int found = 0;
    for (int i = 0; i < message->count; i++)
        found += strcmp(message->detections[i].label, label) == 0;
    return found;
}

static void blame_size(const struct detection_run *run, const struct object_model *model,
                       const struct frame *frame, struct explanation *explanation)
{
    const double percent = 100;
    struct size_fit fit;
    if (!lesson_blame_size(model, frame, run->min_score, run->level, &fit))
        return;
    struct kinectd_box2d box = fit.detection.box2d;
    snprintf(
        explanation->reason, sizeof explanation->reason,
        "its size is wrong: the mesh is about %.0f%% too %s for the thing in box %d,%d,%d,%d, which would "
        "score %.2f; check the mesh's scale and the depth's",
        percent * fabsf(fit.factor - 1), fit.factor > 1 ? "large" : "small", box.x, box.y, box.width,
        box.height, fit.detection.score);
}

static void print_explanation(const struct kinectd_message *message, const char *label,
                              const struct explanation *explanation)
{
    const struct kinectd_detection *candidate = &explanation->candidate;
    char *where = explanation->has_candidate
                      ? memory_format(" (score %.2f, box %d,%d,%d,%d)", candidate->score, candidate->box2d.x,
                                      candidate->box2d.y, candidate->box2d.width, candidate->box2d.height)
                      : memory_format("%s", "");
    log_line(LOG_INFO, "frame %" PRId64 ", %s: %d of %s found; rejected at stage %s: %s%s",
             message->capture.frame, message_detectors[message->detector], count_found(message, label), label,
             explanation->stage, explanation->reason, where);
    free(where);
}

static int save_stages(const struct detection_run *run, const struct batch_result *result,
                       const struct explanation *explanation, struct error *error)
{
    struct picture picture = {0};
    int status = 0;
    for (enum object_picture stage = 0; status == 0 && stage < OBJECT_PICTURE_COUNT; stage++) {
        picture_begin(&picture, result->frame);
        const char *name = object_detector_paint(detector_last_search(run->explainer), stage,
                                                 run->explained_label, picture.rgb);
        status = picture_save(&picture, run->folder, result->frame->number, name, error);
    }
    if (status == 0 && explanation->has_candidate) {
        picture_begin(&picture, result->frame);
        picture_draw_detection(&picture, &explanation->candidate);
        status = picture_save(&picture, run->folder, result->frame->number, "rejected", error);
    }
    free(picture.rgb);
    return status;
}

/* In video, the search that gave the message may have covered only a part of the frame, or none. */
static void search_whole_frame(const struct detection_run *run, const struct batch_result *result)
{
    struct kinectd_message *messages = NEW(struct kinectd_message, KINECTD_DETECTOR_COUNT);
    struct detector_models models = lane_models(result->models);
    struct detector_options options = *result->options;
    options.detectors = 1 << KINECTD_OBJECTS;
    options.stills = true;
    detector_run(run->explainer, result->frame, &models, &options, messages);
    free(messages);
}

static int explain(const struct detection_run *run, const struct batch_result *result, struct error *error)
{
    const struct model_entry *entry = model_set_find(result->models, run->explained_label);
    if (!entry || entry->kind != MODEL_OBJECT || !entry->active)
        return FAIL(error, ENOENT, "--explain: '%.80s' is not among the taught objects that are searched for",
                    run->explained_label);
    if (result->message->detector != KINECTD_OBJECTS)
        return 0;
    search_whole_frame(run, result);
    struct explanation explanation;
    object_detector_explain(detector_last_search(run->explainer), run->explained_label, run->min_score,
                            &explanation);
    const struct object_set *set = result->models->objects;
    const struct object_model *model = set->models[object_set_find(set, run->explained_label)];
    if (model->from_mesh && count_found(result->message, run->explained_label) == 0)
        blame_size(run, model, result->frame, &explanation);
    print_explanation(result->message, run->explained_label, &explanation);
    return run->folder ? save_stages(run, result, &explanation, error) : 0;
}

static int on_result(void *context, const struct batch_result *result, struct error *error)
{
    struct detection_run *run = context;
    progress_clear(&run->progress);
    int status = run->explained_label ? explain(run, result, error) : 0;
    if (status == 0 && run->folder)
        status = draw_message(run, result, error);
    if (status == 0)
        status = print_message(result->message, error);
    run->progress.total = result->frame_count;
    progress_update(&run->progress, result->frames_done);
    return status;
}

int lab_detect(int argc, char **argv, struct error *error)
{
    struct detection_run run = {0};
    const char *source = NULL;
    const struct command_option options[] = {
        {"pictures", "DIR", "draw each frame's detections into this folder", .text = &run.folder},
        {"explain", "LABEL", "say why this object is missed; with --pictures, draw each stage",
         .text = &run.explained_label},
        {0},
    };
    struct command_line line = {"kinectlab detect SOURCE [OPTIONS]",
                                "Prints the daemon's messages for every frame of a source, as JSON Lines.",
                                options,
                                {&source}};
    struct settings *settings;
    int status = settings_from_command_line(&line, SETTINGS_DETECTION | SETTINGS_SOURCE, &source, argc, argv,
                                            &settings, error);
    if (status < 0)
        return status;
    run.min_score = settings->tuning.min_score;
    run.level = settings->kernels;
    run.explainer = run.explained_label ? detector_create(run.level, NULL) : NULL;
    run.progress = progress_start("detecting", 0);
    status = batch_run(settings, on_result, &run, error);
    progress_clear(&run.progress);
    detector_destroy(run.explainer);
    free(run.picture.rgb);
    free(settings);
    return status;
}
