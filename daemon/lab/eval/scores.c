#include "lab/eval/scores.h"

#include <errno.h>

#include "lab/eval/overlap.h"
#include "lab/eval/pose_error.h"

#define LEAST_OVERLAP_2D 0.5
#define LEAST_OVERLAP_3D 0.25

#define OUTCOMES_IN(buffer) BUFFER_ITEMS(buffer, struct outcome), BUFFER_COUNT(buffer, struct outcome)

/* One label in one frame. */
struct matching {
    struct label_scores *scores;
    const struct true_shape *shape;
    struct sighting_run truth, found; /* of every label */
};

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

static bool has_label(const struct matching *matching, const struct sighting *sighting)
{
    return strcmp(sighting->label, matching->scores->label) == 0;
}

static bool has_pose(const struct matching *matching, const struct sighting *sighting)
{
    return sighting->has_pose && has_label(matching, sighting);
}

/* 0 unless the detection is on the label; greater for a better match. An object that was taught from views
 * has no pose, so its box decides. */
static double agreement(const struct matching *matching, const struct sighting *found,
                        const struct sighting *truth)
{
    if (found->has_pose && has_pose(matching, truth))
        return pose_error_m(matching->shape, &found->pose, &truth->pose) <
               SCORES_RIGHT_POSE * matching->shape->diameter_m;
    if (truth->has_spot)
        return overlap_spot(found, truth);
    bool in_3d = matching->scores->in_3d || !truth->has_box2d;
    double overlap = (in_3d ? overlap_3d : overlap_2d)(found, truth);
    return overlap >= (in_3d ? LEAST_OVERLAP_3D : LEAST_OVERLAP_2D) ? overlap : 0;
}

static bool is_ignored(const struct matching *matching, const struct sighting *found)
{
    for (size_t t = 0; t < matching->truth.count; t++) {
        const struct sighting *region = &matching->truth.first[t];
        if (region->ignore && (!region->only[0] || strcmp(region->only, found->label) == 0) &&
            agreement(matching, found, region) > 0)
            return true;
    }
    return false;
}

/* The label that agrees best among those not yet taken, or NULL. */
static const struct sighting *take_best(const struct matching *matching, const struct sighting *found,
                                        bool *taken)
{
    const struct sighting *best = NULL;
    double best_agreement = 0;
    for (size_t t = 0; t < matching->truth.count; t++) {
        const struct sighting *truth = &matching->truth.first[t];
        double value = !taken[t] && has_label(matching, truth) ? agreement(matching, found, truth) : 0;
        if (value > best_agreement) {
            best_agreement = value;
            best = truth;
        }
    }
    if (best)
        taken[best - matching->truth.first] = true;
    return best;
}

/* Greedy matching: the best-scored detection chooses first. */
static void match_detections(const struct matching *matching)
{
    struct label_scores *scores = matching->scores;
    bool *taken = NEW(bool, matching->truth.count);
    for (size_t t = 0; t < matching->truth.count; t++)
        scores->true_count += has_label(matching, &matching->truth.first[t]);
    for (size_t d = 0; d < matching->found.count; d++) {
        const struct sighting *found = &matching->found.first[d];
        if (!has_label(matching, found))
            continue;
        const struct sighting *truth = take_best(matching, found, taken);
        if (truth || !is_ignored(matching, found))
            *BUFFER_APPEND(&scores->outcomes, struct outcome) = (struct outcome){found->score, truth != NULL};
        if (truth && truth->instance != SIGHTING_NO_INSTANCE)
            *BUFFER_APPEND(&scores->identities, struct identity) =
                (struct identity){found->score, truth->instance, found->track};
    }
    free(taken);
}

/* A frame with N copies of the object is allowed N guesses: the best scored. */
static void measure_poses(const struct matching *matching)
{
    size_t copies = 0;
    for (size_t t = 0; t < matching->truth.count; t++)
        copies += has_pose(matching, &matching->truth.first[t]);
    matching->scores->pose_count += copies;
    for (size_t t = 0; t < matching->truth.count; t++) {
        const struct sighting *truth = &matching->truth.first[t];
        double least_m = INFINITY;
        for (size_t d = 0, tried = 0;
             has_pose(matching, truth) && d < matching->found.count && tried < copies; d++) {
            const struct sighting *found = &matching->found.first[d];
            if (has_pose(matching, found)) {
                least_m = fmin(least_m, pose_error_m(matching->shape, &found->pose, &truth->pose));
                tried++;
            }
        }
        if (least_m < INFINITY)
            *BUFFER_APPEND(&matching->scores->poses, struct pose_error) =
                (struct pose_error){least_m, least_m / matching->shape->diameter_m};
    }
}

static int compare_pose_errors(const void *a, const void *b)
{
    return compare_numbers(&((const struct pose_error *)a)->diameters,
                           &((const struct pose_error *)b)->diameters);
}

static int compare_identities(const void *first, const void *second)
{
    const struct identity *a = first, *b = second;
    if (a->instance != b->instance)
        return a->instance > b->instance ? 1 : -1;
    return (a->track > b->track) - (a->track < b->track);
}

static void sort_lists(struct label_scores *scores)
{
    ranking_sort(OUTCOMES_IN(&scores->outcomes));
    if (scores->poses.size > 0)
        qsort(scores->poses.bytes, BUFFER_COUNT(&scores->poses, struct pose_error), sizeof(struct pose_error),
              compare_pose_errors);
    if (scores->identities.size > 0)
        qsort(scores->identities.bytes, BUFFER_COUNT(&scores->identities, struct identity),
              sizeof(struct identity), compare_identities);
}

static bool any_has_pose(const struct matching *matching, struct sighting_run run)
{
    for (size_t i = 0; i < run.count; i++)
        if (has_pose(matching, &run.first[i]))
            return true;
    return false;
}

static int score_label(struct label_scores *scores, const char *scene, const struct sightings *truth,
                       const struct sightings *found, struct error *error)
{
    struct true_shape shape = {0};
    int status = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&truth->frames, int64_t); i++) {
        int64_t frame = BUFFER_ITEMS(&truth->frames, int64_t)[i];
        if (!sightings_cover(found, frame))
            continue;
        struct matching matching = {scores, &shape, sightings_in(truth, frame), sightings_in(found, frame)};
        if (!shape.mesh.vertices && any_has_pose(&matching, matching.truth) &&
            any_has_pose(&matching, matching.found) &&
            (status = true_shape_read(&shape, scene, scores->label, error)) < 0)
            break;
        match_detections(&matching);
        measure_poses(&matching);
    }
    sort_lists(scores);
    true_shape_clear(&shape);
    return status;
}

/* A label's first box decides how it is matched. What has a pose may lie any way up, so its 3D box cannot. */
static int add_label(struct scores *scores, const struct sighting *first, bool is_shown, struct error *error)
{
    size_t at = 0;
    while (at < scores->label_count && strcmp(scores->labels[at].label, first->label) < 0)
        at++;
    if (at < scores->label_count && strcmp(scores->labels[at].label, first->label) == 0)
        return 0;
    if (scores->label_count == SCORES_MAX_LABELS)
        return FAIL(error, E2BIG, "the scene and its detections have over %d labels", SCORES_MAX_LABELS);
    RESIZE(scores->labels, scores->label_count + 1);
    memmove(scores->labels + at + 1, scores->labels + at,
            (scores->label_count++ - at) * sizeof *scores->labels);
    scores->labels[at] = (struct label_scores){.in_3d = is_shown && first->has_box3d && !first->has_pose};
    memcpy(scores->labels[at].label, first->label, sizeof first->label);
    return 0;
}

int scores_compute(const char *scene, const struct sightings *truth, const struct sightings *found,
                   bool (*wanted)(const void *context, const char *label), const void *context,
                   struct scores *scores, struct error *error)
{
    *scores = (struct scores){.all.label = "all"};
    for (size_t i = 0; i < BUFFER_COUNT(&truth->frames, int64_t); i++)
        scores->frame_count += sightings_cover(found, BUFFER_ITEMS(&truth->frames, int64_t)[i]);
    if (scores->frame_count == 0)
        return FAIL(error, ENODATA, "%s has no labels to score in these frames", scene);
    int status = 0;
    const struct sightings *lists[] = {truth, found};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < BUFFER_COUNT(&lists[list]->items, struct sighting) && status == 0; i++) {
            const struct sighting *item = &BUFFER_ITEMS(&lists[list]->items, struct sighting)[i];
            if (item->label[0] && sightings_cover(truth, item->frame) &&
                sightings_cover(found, item->frame) && wanted(context, item->label))
                status = add_label(scores, item, lists[list] == truth, error);
        }
    for (size_t i = 0; i < scores->label_count && status == 0; i++) {
        struct label_scores *label = &scores->labels[i];
        status = score_label(label, scene, truth, found, error);
        scores->all.true_count += label->true_count;
        scores->all.pose_count += label->pose_count;
        buffer_put(&scores->all.outcomes, label->outcomes.bytes,
                   label->true_count ? label->outcomes.size : 0);
        buffer_put(&scores->all.poses, label->poses.bytes, label->poses.size);
    }
    sort_lists(&scores->all);
    return status;
}

static void clear_label(struct label_scores *scores)
{
    free(scores->outcomes.bytes);
    free(scores->poses.bytes);
    free(scores->identities.bytes);
}

void scores_clear(struct scores *scores)
{
    for (size_t i = 0; i < scores->label_count; i++)
        clear_label(&scores->labels[i]);
    clear_label(&scores->all);
    free(scores->labels);
    *scores = (struct scores){0};
}

static size_t most_ids(const struct label_scores *label, double threshold)
{
    const struct identity *last = NULL;
    size_t most = 0, ids = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&label->identities, struct identity); i++) {
        const struct identity *next = &BUFFER_ITEMS(&label->identities, struct identity)[i];
        if (next->score < threshold)
            continue;
        ids = last && last->instance == next->instance ? ids + (last->track != next->track) : 1;
        most = ids > most ? ids : most;
        last = next;
    }
    return most;
}

static struct score_figures figures_of(const struct label_scores *label, size_t frame_count, double threshold)
{
    const struct pose_error *errors = BUFFER_ITEMS(&label->poses, struct pose_error);
    size_t detected = BUFFER_COUNT(&label->poses, struct pose_error), right = 0;
    double *right_m = NEW(double, detected);
    for (; right < detected && errors[right].diameters < SCORES_RIGHT_POSE; right++)
        right_m[right] = errors[right].metres;
    struct operating_point quoted =
        ranking_at_wrong(OUTCOMES_IN(&label->outcomes), SCORES_FALSE_PER_FRAME * (double)frame_count);
    struct score_figures figures = {
        .published = ranking_at_threshold(OUTCOMES_IN(&label->outcomes), threshold),
        .most_ids = most_ids(label, threshold),
        .average_precision = ranking_average_precision(OUTCOMES_IN(&label->outcomes), label->true_count),
        .recall = (double)quoted.right / (double)label->true_count,
        .right_poses = right,
        .median_error_m = median_of(right_m, right)};
    free(right_m);
    return figures;
}

struct score_figures scores_figures(const struct scores *scores, const struct label_scores *label,
                                    double threshold)
{
    struct score_figures figures = figures_of(label, scores->frame_count, threshold);
    if (label != &scores->all)
        return figures;
    double precision_sum = 0, shown_count = 0;
    for (size_t i = 0; i < scores->label_count; i++) {
        struct score_figures each = figures_of(&scores->labels[i], scores->frame_count, threshold);
        bool is_shown = scores->labels[i].true_count > 0;
        precision_sum += is_shown ? each.average_precision : 0;
        shown_count += is_shown;
        figures.published.wrong += is_shown ? 0 : each.published.wrong;
        figures.most_ids = each.most_ids > figures.most_ids ? each.most_ids : figures.most_ids;
    }
    figures.average_precision = precision_sum / shown_count;
    return figures;
}

double scores_calibration_gap(const struct scores *scores)
{
    struct byte_buffer every = {0};
    for (size_t i = 0; i < scores->label_count; i++)
        buffer_put(&every, scores->labels[i].outcomes.bytes, scores->labels[i].outcomes.size);
    double gap = ranking_calibration_gap(OUTCOMES_IN(&every));
    free(every.bytes);
    return gap;
}
