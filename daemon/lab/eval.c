/* kinectlab eval: accuracy and time on a labelled scene. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/files.h"
#include "lab/commands.h"
#include "lab/eval/plot.h"
#include "lab/progress.h"
#include "pipeline/batch.h"
#include "protocol/message_codec.h"
#include "protocol/text.h"

enum { SHARE_DECIMALS = 3, MM_DECIMALS = 1, MS_DECIMALS = 2 };

struct evaluation {
    const char *scene, *plot_path, *detections_path;
    bool as_json;
    double threshold;
    struct progress progress;
    struct sightings truth, found;
    struct byte_buffer times_ms[KINECTD_DETECTOR_COUNT]; /* of double */
    struct scores scores;
};

/* Detections pass through their message, so that they are rounded as a subscriber would have them. */
static int on_result(void *context, const struct batch_result *result, struct error *error)
{
    struct evaluation *evaluation = context;
    char *json = message_encode(result->message);
    int status = sightings_add(&evaluation->found, span_of_text(json), error);
    free(json);
    *BUFFER_APPEND(&evaluation->times_ms[result->message->detector], double) = result->message->total_ms;
    evaluation->progress.total = result->frame_count;
    progress_update(&evaluation->progress, result->frames_done);
    return status;
}

static int detect(struct evaluation *evaluation, struct settings *settings, struct error *error)
{
    settings->tuning.min_score = 0;
    evaluation->progress = progress_start("detecting", 0);
    int status = batch_run(settings, on_result, evaluation, error);
    progress_clear(&evaluation->progress);
    sightings_sort(&evaluation->found);
    return status;
}

/* A frame that is left out would hide its misses. */
static int read_detections(struct evaluation *evaluation, struct error *error)
{
    int status = sightings_read(&evaluation->found, evaluation->detections_path, error);
    sightings_sort(&evaluation->found);
    for (size_t i = 0; i < BUFFER_COUNT(&evaluation->truth.frames, int64_t) && status == 0; i++) {
        int64_t frame = BUFFER_ITEMS(&evaluation->truth.frames, int64_t)[i];
        if (!sightings_cover(&evaluation->found, frame))
            status = FAIL(error, EINVAL, "%s has no message for frame %" PRId64, evaluation->detections_path,
                          frame);
    }
    return status;
}

static int read_truth(struct evaluation *evaluation, struct error *error)
{
    char *path = memory_format("%s/truth.jsonl", evaluation->scene);
    int status = file_exists(path)
                     ? sightings_read(&evaluation->truth, path, error)
                     : FAIL(error, ENOENT, "%s is not a labelled scene folder: it has no truth.jsonl",
                            evaluation->scene);
    size_t lines = BUFFER_COUNT(&evaluation->truth.frames, int64_t);
    sightings_sort(&evaluation->truth);
    if (status == 0 && BUFFER_COUNT(&evaluation->truth.frames, int64_t) < lines)
        status = FAIL(error, EINVAL, "%s gives a frame twice", path);
    free(path);
    return status;
}

static double median_ms(const struct evaluation *evaluation, int detector)
{
    const struct byte_buffer *times = &evaluation->times_ms[detector];
    return median_of(BUFFER_ITEMS(times, double), BUFFER_COUNT(times, double));
}

static void add_known(cJSON *parent, const char *key, double value, int decimals)
{
    if (!isnan(value))
        json_add_number(parent, key, value, decimals);
}

static double published_recall(const struct label_scores *label, const struct score_figures *figures)
{
    return (double)figures->published.right / (double)label->true_count;
}

static double false_per_frame(const struct scores *scores, const struct score_figures *figures)
{
    return (double)figures->published.wrong / (double)scores->frame_count;
}

static void add_published(cJSON *root, const struct evaluation *evaluation, const struct score_figures *all)
{
    const struct scores *scores = &evaluation->scores;
    cJSON *published = cJSON_AddObjectToObject(root, "published");
    add_known(published, "recall", published_recall(&scores->all, all), SHARE_DECIMALS);
    add_known(published, "false_a_frame", false_per_frame(scores, all), SHARE_DECIMALS);
    if (all->most_ids > 0)
        json_add_integer(published, "most_ids", (int64_t)all->most_ids);
    cJSON *found = cJSON_AddObjectToObject(published, "found");
    for (size_t i = 0; i < scores->label_count; i++) {
        const struct label_scores *label = &scores->labels[i];
        size_t right = scores_figures(scores, label, evaluation->threshold).published.right;
        char *share = memory_format("%zu/%zu", right, label->true_count);
        if (label->true_count > 0)
            json_add_text(found, label->label, share);
        free(share);
    }
    json_add_number(root, "threshold", evaluation->threshold, SHARE_DECIMALS);
    add_known(root, "recall_at_threshold", published_recall(&scores->all, all), SHARE_DECIMALS);
    add_known(root, "fp_at_threshold", false_per_frame(scores, all), SHARE_DECIMALS);
}

static void print_json(const struct evaluation *evaluation)
{
    const struct scores *scores = &evaluation->scores;
    struct score_figures all = scores_figures(scores, &scores->all, evaluation->threshold);
    cJSON *root = cJSON_CreateObject();
    add_published(root, evaluation, &all);
    json_add_integer(root, "frames", (int64_t)scores->frame_count);
    json_add_number(root, "calibration_gap", scores_calibration_gap(scores), SHARE_DECIMALS);
    cJSON *each = cJSON_AddObjectToObject(root, "ap");
    for (size_t i = 0; i < scores->label_count; i++)
        add_known(each, scores->labels[i].label,
                  scores_figures(scores, &scores->labels[i], 0).average_precision, SHARE_DECIMALS);
    add_known(root, "mean_ap", all.average_precision, SHARE_DECIMALS);
    add_known(root, "recall_at_0.1_fp", all.recall, SHARE_DECIMALS);
    if (scores->all.pose_count > 0) {
        json_add_integer(root, "right", (int64_t)all.right_poses);
        json_add_integer(root, "objects", (int64_t)scores->all.pose_count);
        json_add_number(root, "pose_recall", (double)all.right_poses / (double)scores->all.pose_count,
                        SHARE_DECIMALS);
        add_known(root, "median_error_mm", MM_PER_M * all.median_error_m, MM_DECIMALS);
    }
    cJSON *times = cJSON_AddObjectToObject(root, "median_ms");
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        add_known(times, message_detectors[detector], median_ms(evaluation, detector), MS_DECIMALS);
    char *json = json_finish(root);
    puts(json);
    free(json);
}

static void print_cell(double value, int decimals)
{
    if (isnan(value))
        printf(" %9s", "-");
    else
        printf(" %9.*f", decimals, value);
}

/* A label that the scene does not show has a row only if it was published. */
static void print_row(const struct evaluation *evaluation, const struct label_scores *label, int label_width)
{
    struct score_figures figures = scores_figures(&evaluation->scores, label, evaluation->threshold);
    if (label->true_count == 0 && figures.published.wrong == 0 && label != &evaluation->scores.all)
        return;
    printf("%s%*s", label->label, label_width - (int)text_count_characters(label->label), "");
    print_cell((double)label->true_count, 0);
    print_cell((double)figures.published.right, 0);
    print_cell((double)figures.published.wrong, 0);
    print_cell(published_recall(label, &figures), SHARE_DECIMALS);
    print_cell(figures.average_precision, SHARE_DECIMALS);
    if (evaluation->scores.all.pose_count > 0)
        print_cell(MM_PER_M * figures.median_error_m, MM_DECIMALS);
    putchar('\n');
}

static void print_headline(const struct evaluation *evaluation)
{
    const struct scores *scores = &evaluation->scores;
    struct score_figures all = scores_figures(scores, &scores->all, evaluation->threshold);
    printf("Published at score %g: %zu of %zu found", evaluation->threshold, all.published.right,
           scores->all.true_count);
    if (scores->all.true_count > 0)
        printf(" (recall %.3f)", published_recall(&scores->all, &all));
    printf(", and %.3f false a frame, in %zu frames.\n", false_per_frame(scores, &all), scores->frame_count);
    if (all.most_ids > 0)
        printf("Most track ids for one thing: %zu.\n", all.most_ids);
}

static void print_table(const struct evaluation *evaluation)
{
    const struct scores *scores = &evaluation->scores;
    int label_width = (int)strlen("label");
    for (size_t i = 0; i < scores->label_count; i++)
        label_width = max_int(label_width, (int)text_count_characters(scores->labels[i].label));
    print_headline(evaluation);
    printf("\n%-*s  labelled     found     false    recall        AP%s\n", label_width, "label",
           scores->all.pose_count > 0 ? "  error mm" : "");
    for (size_t i = 0; i < scores->label_count; i++)
        print_row(evaluation, &scores->labels[i], label_width);
    print_row(evaluation, &scores->all, label_width);
    printf("\nAP counts detections of any score. The calibration gap is %.3f.\n",
           scores_calibration_gap(scores));
    if (scores->all.pose_count > 0)
        printf("A pose is right within %g of the diameter. error: the median of the right poses.\n",
               SCORES_RIGHT_POSE);
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        if (evaluation->times_ms[detector].size > 0)
            printf("%s: a median of %.2f ms a frame.\n", message_detectors[detector],
                   median_ms(evaluation, detector));
}

static bool is_wanted(const void *settings, const char *label)
{
    return settings_want_label(settings, label);
}

static int evaluate(struct evaluation *evaluation, struct settings *settings, struct error *error)
{
    const char *plot_path = evaluation->plot_path;
    if (plot_path && !path_has_suffix(plot_path, ".svg"))
        return FAIL(error, EINVAL, "--plot writes SVG, so its name must end in .svg");
    if (plot_path && file_exists(plot_path))
        return FAIL(error, EEXIST, "%s already exists", plot_path);
    evaluation->threshold = settings->tuning.min_score;
    int status = read_truth(evaluation, error);
    if (status == 0)
        status = evaluation->detections_path ? read_detections(evaluation, error)
                                             : detect(evaluation, settings, error);
    if (status == 0)
        status = scores_compute(evaluation->scene, &evaluation->truth, &evaluation->found, is_wanted,
                                settings, &evaluation->scores, error);
    if (status < 0)
        return status;
    (evaluation->as_json ? print_json : print_table)(evaluation);
    return plot_path ? plot_scores(&evaluation->scores, plot_path, error) : 0;
}

int lab_eval(int argc, char **argv, struct error *error)
{
    struct evaluation evaluation = {0};
    const struct command_option options[] = {
        {"json", NULL, "print the figures as one JSON object", .flag = &evaluation.as_json},
        {"plot", "FILE.svg", "draw recall against false detections, and pose errors",
         .text = &evaluation.plot_path},
        {"detections", "FILE", "score these JSON Lines instead of detecting",
         .text = &evaluation.detections_path},
        {0},
    };
    const struct command_line line = {
        "kinectlab eval SCENE [OPTIONS]",
        "Measures accuracy and time on a scene folder that has labels in truth.jsonl.\n"
        "It leads with what is published at --min-score. AP counts detections of any score.",
        options,
        {&evaluation.scene}};
    struct settings *settings;
    int status = settings_from_command_line(&line, SETTINGS_DETECTION | SETTINGS_SOURCE, &evaluation.scene,
                                            argc, argv, &settings, error);
    if (status < 0)
        return status;
    status = evaluate(&evaluation, settings, error);
    scores_clear(&evaluation.scores);
    sightings_clear(&evaluation.truth);
    sightings_clear(&evaluation.found);
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        free(evaluation.times_ms[detector].bytes);
    free(settings);
    return status;
}
