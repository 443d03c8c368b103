/* Boxes for real rooms, whose pixels have classes but whose furniture has no boxes. The network, which
 * learned boxes from rendered meshes, votes with the cells that truly are of each class; each box is then
 * fitted to those cells and to the space that is seen to be empty. */
#include <string.h>

#include "lab/train/run.h"
#include "vision/furniture/box_refinement.h"

enum { LEAST_CELLS = 5 };

#define LEAST_NEW_SHARE 0.45F /* of a box's cells, that no better box holds */
#define LEAST_AREA 0.2F       /* of a cell's face */
#define CLAIMED_MARGIN_M 0.1F

struct fitting {
    const struct sample *sample;
    int class_id;
    bool claimed[CELLS_MOST];
};

/* Leaves out the thin trails of points that smeared edges make. */
static bool is_of_class(const struct fitting *fitting, int cell)
{
    float area = square(fitting->sample->cells->descriptors[cell][DESCRIPTOR_TOTAL_AREA]);
    return area * fitting->sample->truths[cell].shares[fitting->class_id] > LEAST_AREA &&
           fitting->sample->truths[cell].class_id == fitting->class_id;
}

static bool explains_new_cells(const struct fitting *fitting, const struct upright_box *box)
{
    struct upright_bounds bounds = upright_bounds(box, CLAIMED_MARGIN_M);
    int inside = 0, unclaimed = 0;
    for (int cell = 0; cell < fitting->sample->cells->count; cell++)
        if (is_of_class(fitting, cell) && upright_holds(&bounds, fitting->sample->cells->means[cell])) {
            inside++;
            unclaimed += !fitting->claimed[cell];
        }
    return unclaimed >= LEAST_CELLS && unclaimed >= LEAST_NEW_SHARE * inside;
}

static void claim(struct fitting *fitting, const struct upright_box *box)
{
    struct upright_bounds bounds = upright_bounds(box, CLAIMED_MARGIN_M);
    for (int cell = 0; cell < fitting->sample->cells->count; cell++)
        fitting->claimed[cell] |= upright_holds(&bounds, fitting->sample->cells->means[cell]);
}

static void fit_instances(const struct sample *sample, struct vote *votes, int class_count,
                          struct mean_shift *mean_shift, struct instances *instances)
{
    for (int cell = 0; cell < sample->cells->count; cell++)
        memcpy(votes[cell].probabilities, sample->truths[cell].shares, sizeof votes[cell].probabilities);
    instances->count = 0;
    for (int class_id = 1; class_id <= class_count; class_id++) {
        struct fitting fitting = {.sample = sample, .class_id = class_id};
        struct proposal proposals[MOST_PROPOSALS];
        int count = mean_shift_cluster(mean_shift, votes, sample->cells->count, class_id, NULL, 0, proposals);
        for (int i = 0; i < count && instances->count < ROOM_MOST_INSTANCES; i++) {
            if (!explains_new_cells(&fitting, &proposals[i].box))
                continue;
            struct upright_box box = refine_box(sample->cells, votes, class_id, &proposals[i].box);
            if (sample->room.frame.has_floor &&
                box.bottom > -2 * CELL_M) /* else a bed or a table was taken for the floor */
                box.bottom = min_float(0, box.top - CELL_M);
            claim(&fitting, &box);
            instances->items[instances->count++] = (struct instance){box, class_id, true};
        }
    }
}

struct job {
    const struct training_run *run;
    const float *weights;
};

static void fit_share(void *context, int task, int worker)
{
    (void)worker;
    const struct job *job = context;
    const struct training_run *run = job->run;
    struct sample *sample = sample_create(run->catalogue);
    struct vote_network *vote_network = vote_network_create(run->level);
    struct mean_shift *mean_shift = mean_shift_create();
    for (int i = task; i < run->background->count; i += workers_count(run->workers)) {
        struct room *room = run->background->rooms[i];
        if (!room_shows_a_class(room))
            continue;
        sample_from_room(sample, room);
        vote_network_run(vote_network, job->weights, sample->cells);
        fit_instances(sample, vote_network->votes, run->catalogue->class_count, mean_shift, &room->instances);
    }
    mean_shift_destroy(mean_shift);
    vote_network_destroy(vote_network);
    sample_destroy(sample);
}

void make_pseudo_labels(const struct training_run *run, const float *weights)
{
    workers_run(run->workers, workers_count(run->workers), fit_share, &(struct job){run, weights});
}
