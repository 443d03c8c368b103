#include "lab/eval/scores.h"

#include <errno.h>

#include "lab/eval/overlap.h"
#include "lab/eval/pose_judge.h"

#define LEAST_OVERLAP_2D 0.5
#define LEAST_OVERLAP_3D 0.25

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, compare_numbers);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static bool is_box_of(const struct score_sheet *sheet, const struct sighting *label)
{
    return strcmp(label->label, sheet->label) == 0 && (sheet->in_3d ? label->has_box3d : label->has_box2d);
}

/* Each detection, best first, takes the free label that it overlaps most. */
static void judge_boxes(struct score_sheet *sheet, struct sighting_run labels, struct sighting_run found)
{
    double least = sheet->in_3d ? LEAST_OVERLAP_3D : LEAST_OVERLAP_2D;
    bool *taken = NEW(bool, labels.count);
    for (size_t t = 0; t < labels.count; t++)
        sheet->box_count += is_box_of(sheet, &labels.first[t]);
    for (size_t d = 0; d < found.count; d++) {
        if (strcmp(found.first[d].label, sheet->label) != 0)
            continue;
        size_t best = 0;
        double best_overlap = 0;
        bool ignored = false;
        for (size_t t = 0; t < labels.count; t++) {
            double overlap = (sheet->in_3d ? overlap_3d : overlap_2d)(&found.first[d], &labels.first[t]);
            ignored |= labels.first[t].ignore && overlap >= least;
            if (overlap > best_overlap && !taken[t] && is_box_of(sheet, &labels.first[t])) {
                best_overlap = overlap;
                best = t;
            }
        }
        bool is_hit = best_overlap >= least;
        if (is_hit)
            taken[best] = true;
        if (is_hit || !ignored)
            *BUFFER_APPEND(&sheet->verdicts, struct box_verdict) =
                (struct box_verdict){found.first[d].score, is_hit};
    }
    free(taken);
}

static bool is_pose_of(const struct score_sheet *sheet, const struct sighting *sighting)
{
    return sighting->has_pose && strcmp(sighting->label, sheet->label) == 0;
}

/* A frame with N copies of the object is allowed N guesses: the best scored. */
static int judge_poses(struct score_sheet *sheet, struct pose_judge *judge, struct sighting_run labels,
                       struct sighting_run found, struct error *error)
{
    size_t copies = 0;
    for (size_t t = 0; t < labels.count; t++)
        copies += is_pose_of(sheet, &labels.first[t]);
    sheet->pose_count += copies;
    for (size_t t = 0; t < labels.count; t++) {
        double least_m = INFINITY;
        for (size_t d = 0, tried = 0;
             is_pose_of(sheet, &labels.first[t]) && d < found.count && tried < copies; d++) {
            if (!is_pose_of(sheet, &found.first[d]))
                continue;
            int status = pose_judge_load(judge, error);
            if (status < 0)
                return status;
            least_m = fmin(least_m, pose_judge_error_m(judge, &found.first[d].pose, &labels.first[t].pose));
            tried++;
        }
        if (least_m < INFINITY)
            *BUFFER_APPEND(&sheet->poses, struct pose_error) =
                (struct pose_error){least_m, least_m / judge->diameter_m};
    }
    return 0;
}

/* At equal scores the false ones come first, so that a tie earns nothing. */
static int compare_verdicts(const void *first, const void *second)
{
    const struct box_verdict *a = first, *b = second;
    return a->score != b->score ? compare_numbers(&b->score, &a->score) : a->is_hit - b->is_hit;
}

static int compare_pose_errors(const void *a, const void *b)
{
    return compare_numbers(&((const struct pose_error *)a)->diameters,
                           &((const struct pose_error *)b)->diameters);
}

static void rank(struct score_sheet *sheet)
{
    if (sheet->verdicts.size > 0)
        qsort(sheet->verdicts.bytes, BUFFER_COUNT(&sheet->verdicts, struct box_verdict),
              sizeof(struct box_verdict), compare_verdicts);
    if (sheet->poses.size > 0)
        qsort(sheet->poses.bytes, BUFFER_COUNT(&sheet->poses, struct pose_error), sizeof(struct pose_error),
              compare_pose_errors);
}

static int fill_sheet(struct score_sheet *sheet, const char *scene, const struct sightings *truth,
                      const struct sightings *found, struct error *error)
{
    struct pose_judge judge = {.scene = scene, .label = sheet->label};
    int status = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&truth->frames, int64_t) && status == 0; i++) {
        int64_t frame = BUFFER_ITEMS(&truth->frames, int64_t)[i];
        if (!sightings_cover(found, frame))
            continue;
        judge_boxes(sheet, sightings_in(truth, frame), sightings_in(found, frame));
        status = judge_poses(sheet, &judge, sightings_in(truth, frame), sightings_in(found, frame), error);
    }
    if (sheet->box_count == 0)
        sheet->verdicts.size = 0;
    rank(sheet);
    pose_judge_clear(&judge);
    return status;
}

/* A label's first box decides how it is judged. What has a pose may lie any way up, so its 3D box cannot. */
static int add_sheet(struct scores *scores, const struct sighting *label, struct error *error)
{
    size_t at = 0;
    while (at < scores->label_count && strcmp(scores->labels[at].label, label->label) < 0)
        at++;
    if (at < scores->label_count && strcmp(scores->labels[at].label, label->label) == 0)
        return 0;
    if (scores->label_count == SCORES_MAX_LABELS)
        return FAIL(error, E2BIG, "the scene has over %d labels", SCORES_MAX_LABELS);
    RESIZE(scores->labels, scores->label_count + 1);
    memmove(scores->labels + at + 1, scores->labels + at,
            (scores->label_count++ - at) * sizeof *scores->labels);
    scores->labels[at] = (struct score_sheet){.in_3d = label->has_box3d && !label->has_pose};
    memcpy(scores->labels[at].label, label->label, sizeof label->label);
    return 0;
}

int scores_compute(const char *scene, const struct sightings *truth, const struct sightings *found,
                   bool (*wanted)(const void *context, const char *label), const void *context,
                   struct scores *scores, struct error *error)
{
    *scores = (struct scores){.all.label = "all"};
    int status = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&truth->frames, int64_t); i++)
        scores->frame_count += sightings_cover(found, BUFFER_ITEMS(&truth->frames, int64_t)[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&truth->items, struct sighting) && status == 0; i++) {
        const struct sighting *label = &BUFFER_ITEMS(&truth->items, struct sighting)[i];
        if (label->label[0] && sightings_cover(found, label->frame) && wanted(context, label->label))
            status = add_sheet(scores, label, error);
    }
    if (scores->label_count == 0)
        return FAIL(error, ENODATA, "%s has no labels to score in these frames", scene);
    for (size_t i = 0; i < scores->label_count && status == 0; i++) {
        struct score_sheet *sheet = &scores->labels[i];
        status = fill_sheet(sheet, scene, truth, found, error);
        scores->all.box_count += sheet->box_count;
        scores->all.pose_count += sheet->pose_count;
        buffer_put(&scores->all.verdicts, sheet->verdicts.bytes, sheet->verdicts.size);
        buffer_put(&scores->all.poses, sheet->poses.bytes, sheet->poses.size);
    }
    rank(&scores->all);
    return status;
}

void scores_clear(struct scores *scores)
{
    for (size_t i = 0; i < scores->label_count; i++) {
        free(scores->labels[i].verdicts.bytes);
        free(scores->labels[i].poses.bytes);
    }
    free(scores->labels);
    free(scores->all.verdicts.bytes);
    free(scores->all.poses.bytes);
    *scores = (struct scores){0};
}

static double average_precision(const struct score_sheet *sheet)
{
    const struct box_verdict *verdicts = BUFFER_ITEMS(&sheet->verdicts, struct box_verdict);
    size_t count = BUFFER_COUNT(&sheet->verdicts, struct box_verdict);
    double hits = 0, envelope = 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        hits += verdicts[i].is_hit;
    for (size_t i = count; i-- > 0; hits -= verdicts[i].is_hit) {
        envelope = fmax(envelope, hits / (double)(i + 1));
        sum += verdicts[i].is_hit ? envelope : 0;
    }
    return sum / (double)sheet->box_count;
}

static double mean_average_precision(const struct scores *scores)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < scores->label_count; i++)
        if (scores->labels[i].box_count > 0) {
            sum += average_precision(&scores->labels[i]);
            count++;
        }
    return sum / count;
}

struct score_figures scores_figures(const struct scores *scores, const struct score_sheet *sheet,
                                    double threshold)
{
    double frames = (double)scores->frame_count, boxes = (double)sheet->box_count;
    double misses = 0, early_hits = 0, passed_hits = 0, passed_misses = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&sheet->verdicts, struct box_verdict); i++) {
        struct box_verdict verdict = BUFFER_ITEMS(&sheet->verdicts, struct box_verdict)[i];
        misses += !verdict.is_hit;
        early_hits += verdict.is_hit && misses <= SCORES_FALSE_PER_FRAME * frames;
        passed_hits += verdict.is_hit && verdict.score >= threshold;
        passed_misses += !verdict.is_hit && verdict.score >= threshold;
    }
    const struct pose_error *errors = BUFFER_ITEMS(&sheet->poses, struct pose_error);
    size_t detected = BUFFER_COUNT(&sheet->poses, struct pose_error), right = 0;
    double *right_m = NEW(double, detected);
    for (; right < detected && errors[right].diameters < SCORES_RIGHT_POSE; right++)
        right_m[right] = errors[right].metres;
    struct score_figures figures = {.average_precision = sheet == &scores->all
                                                             ? mean_average_precision(scores)
                                                             : average_precision(sheet),
                                    .recall = early_hits / boxes,
                                    .threshold_recall = passed_hits / boxes,
                                    .threshold_false_per_frame = boxes > 0 ? passed_misses / frames : NAN,
                                    .right_poses = right,
                                    .median_error_m = median_of(right_m, right)};
    free(right_m);
    return figures;
}
