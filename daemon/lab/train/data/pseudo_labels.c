/* Pseudo-labels: boxes for real rooms, whose pixels have classes but whose furniture has no boxes. The
 * network, which learned boxes from rendered meshes, votes with the cells that truly are of each class. The
 * votes are clustered, and each box is fitted to its cells and to free space.
 *
 * A network that learns from its own boxes drifts: smeared edges make each round's boxes larger, and trimming
 * makes them smaller. So each class's votes are scaled by the ratio of its median mesh to its median box,
 * within limits, and the boxes are made again. */
#include <string.h>

#include "base/memory.h"
#include "lab/train/run.h"
#include "vision/furniture/boxes/mean_shift.h"
#include "vision/furniture/boxes/refinement.h"

enum { LEAST_CELLS = 3, RIM_PX = 4 };

#define LEAST_NEW_SHARE 0.45F /* of a box's cells, that no better box holds */
#define LEAST_AREA 0.2F       /* of a cell's face; the trails that smeared edges leave have less */
#define CLAIMED_MARGIN_M 0.1F
#define TRAIL_WEIGHT 0.1F
#define LEAST_CELLS_PER_M2 8.0F /* of the class's usual footprint; fewer are a fragment */
#define LEAST_SCALE 0.75F
#define MOST_SCALE 1.15F

struct labelling {
    const struct training_run *run;
    const struct network *network;
    int least_cells[OUTPUT_CLASSES];
    float scales[OUTPUT_CLASSES]; /* of each class's votes */
};

static bool is_solid(const struct sample *sample, int cell)
{
    const struct cell_truth *truth = &sample->truths[cell];
    float area = square(sample->cells->descriptors[cell][DESCRIPTOR_TOTAL_AREA]);
    return area * truth->shares[truth->class_id] > LEAST_AREA;
}

/* Marks the cells of the box as claimed, if enough of them were not. */
static bool claim(const struct sample *sample, int class_id, const struct upright_box *box, int least_cells,
                  bool *claimed)
{
    struct upright_bounds bounds = upright_bounds(box, CLAIMED_MARGIN_M);
    int inside[CELLS_MOST], count = 0, unclaimed = 0;
    for (int cell = 0; cell < sample->cells->count; cell++)
        if (sample->truths[cell].class_id == class_id && is_solid(sample, cell) &&
            upright_holds(&bounds, sample->cells->means[cell])) {
            inside[count++] = cell;
            unclaimed += !claimed[cell];
        }
    if (unclaimed < least_cells || unclaimed < LEAST_NEW_SHARE * count)
        return false;
    for (int i = 0; i < count; i++)
        claimed[inside[i]] = true;
    return true;
}

static void correct_votes(const struct sample *sample, const float *scales, struct vote *votes)
{
    for (int cell = 0; cell < sample->cells->count; cell++) {
        struct vote *vote = &votes[cell];
        float scale = scales[sample->truths[cell].class_id],
              weight = is_solid(sample, cell) ? 1 : TRAIL_WEIGHT;
        for (int id = 0; id < OUTPUT_CLASSES; id++)
            vote->probabilities[id] = weight * sample->truths[cell].shares[id];
        vote->terms[TERM_X] = vote->point.x + scale * (vote->terms[TERM_X] - vote->point.x);
        vote->terms[TERM_Y] = vote->point.y + scale * (vote->terms[TERM_Y] - vote->point.y);
        vote->terms[TERM_SIZE] += logf(scale);
    }
}

/* True if the box's pixels come near the left, right or bottom end of the measured depth. */
static bool is_truncated(const struct sample *sample, int class_id, const struct upright_box *box)
{
    const struct camera *camera = &sample->room.camera;
    struct upright_bounds bounds = upright_bounds(box, CLAIMED_MARGIN_M);
    struct vec3 view_low = vec3(INFINITY, 0, 0), view_high = {0}, own_low = view_low, own_high = {0};
    for (int y = 0, pixel = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++, pixel++) {
            if (sample->room.depth_mm[pixel] == NO_DEPTH)
                continue;
            view_low = vec3_min(view_low, vec3(x, y, 0));
            view_high = vec3_max(view_high, vec3(x, y, 0));
            if (sample->room.class_ids[pixel] == class_id &&
                upright_holds(&bounds, sample->cells->points[pixel])) {
                own_low = vec3_min(own_low, vec3(x, y, 0));
                own_high = vec3_max(own_high, vec3(x, y, 0));
            }
        }
    return own_low.x < view_low.x + RIM_PX || own_high.x > view_high.x - RIM_PX ||
           own_high.y > view_high.y - RIM_PX;
}

static void label_class(const struct sample *sample, const struct vote *votes, int class_id, int least_cells,
                        struct mean_shift *mean_shift, struct instances *instances)
{
    bool claimed[CELLS_MOST] = {0};
    struct proposal proposals[MOST_PROPOSALS];
    int count = mean_shift_cluster(mean_shift, votes, sample->cells->count, class_id, proposals);
    for (int i = 0; i < count && instances->count < ROOM_MOST_INSTANCES; i++) {
        struct upright_box box = refine_box(sample->cells, votes, class_id, &proposals[i].box);
        /* A box that reaches well below the floor shows that a bed or a table was taken for it. */
        if (sample->room.frame.has_floor && box.bottom > -2 * CELL_M)
            box.bottom = min_float(0, box.top - CELL_M);
        if (claim(sample, class_id, &box, least_cells, claimed))
            instances->items[instances->count++] =
                (struct instance){box, class_id, true, is_truncated(sample, class_id, &box)};
    }
}

static void label_rooms(void *context, int task, int worker)
{
    (void)worker;
    const struct labelling *labelling = context;
    const struct training_run *run = labelling->run;
    struct sample *sample = sample_create(run->catalogue);
    struct voting *voting = voting_create(run->level);
    struct mean_shift *mean_shift = mean_shift_create();
    for (int i = task; i < run->background->count; i += workers_count(run->workers)) {
        struct room *room = run->background->rooms[i];
        if (!room_shows_a_class(room))
            continue;
        sample_from_room(sample, room);
        voting_run(voting, labelling->network, labelling->network, sample->cells);
        correct_votes(sample, labelling->scales, voting->votes);
        room->instances.count = 0;
        for (int class_id = 1; class_id <= run->catalogue->class_count; class_id++)
            label_class(sample, voting->votes, class_id, labelling->least_cells[class_id], mean_shift,
                        &room->instances);
    }
    mean_shift_destroy(mean_shift);
    voting_destroy(voting);
    sample_destroy(sample);
}

static int smaller_first(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Frees the buffer. 0 if it held no number. */
static float take_median(struct byte_buffer *buffer)
{
    size_t count = BUFFER_COUNT(buffer, float);
    if (count == 0)
        return 0;
    float *numbers = BUFFER_ITEMS(buffer, float);
    qsort(numbers, count, sizeof *numbers, smaller_first);
    float median = numbers[count / 2];
    free(numbers);
    return median;
}

static float median_mesh_m2(const struct catalogue_class *class)
{
    struct byte_buffer areas = {0};
    for (int i = 0; i < class->mesh_count; i++) {
        struct vec3 size_m = bounds_size(mesh_bounds(&class->meshes[i]));
        *BUFFER_APPEND(&areas, float) = size_m.x * size_m.y;
    }
    return take_median(&areas);
}

static float median_box_m2(const struct background *background, int class_id)
{
    struct byte_buffer areas = {0};
    for (int room = 0; room < background->count; room++) {
        const struct instances *instances = &background->rooms[room]->instances;
        for (const struct instance *one = instances->items; one < instances->items + instances->count; one++)
            if (one->class_id == class_id)
                *BUFFER_APPEND(&areas, float) = one->box.depth_m * one->box.width_m;
    }
    return take_median(&areas);
}

void make_pseudo_labels(const struct training_run *run, const struct network *network)
{
    struct labelling labelling = {.run = run, .network = network, .scales[NO_CLASS] = 1};
    float meshes_m2[OUTPUT_CLASSES] = {0};
    for (int id = 1; id <= run->catalogue->class_count; id++) {
        meshes_m2[id] = median_mesh_m2(&run->catalogue->classes[id - 1]);
        labelling.least_cells[id] = max_int(LEAST_CELLS, round_int(LEAST_CELLS_PER_M2 * meshes_m2[id]));
        labelling.scales[id] = 1;
    }
    workers_run(run->workers, workers_count(run->workers), label_rooms, &labelling);
    for (int id = 1; id <= run->catalogue->class_count; id++) {
        float box_m2 = median_box_m2(run->background, id);
        labelling.scales[id] =
            box_m2 > 0 ? clamp_float(sqrtf(meshes_m2[id] / box_m2), LEAST_SCALE, MOST_SCALE) : 1;
    }
    workers_run(run->workers, workers_count(run->workers), label_rooms, &labelling);
}
