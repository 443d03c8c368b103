/* Boxes for real rooms, whose pixels have classes but whose furniture has no boxes. The network, which
 * learned boxes from rendered meshes, votes with the cells that truly are of each class; each box is then
 * fitted to those cells and to the space that is seen to be empty. */
#include <string.h>

#include "lab/train/course.h"
#include "vision/furniture/snug.h"

enum { LEAST_CELLS = 5 };

#define LEAST_NEW_SHARE 0.45F /* of a box's cells, that no better box holds */
#define LEAST_AREA 0.2F       /* of a cell's face */
#define CLAIMED_MARGIN_M 0.1F

struct fitting {
    const struct view *view;
    int class_id;
    bool claimed[CELLS_MOST];
};

/* Leaves out the thin trails of points that smeared edges make. */
static bool is_of_class(const struct fitting *fitting, int cell)
{
    float area = square(fitting->view->cells->descriptions[cell][DESCRIPTION_TOTAL_AREA]);
    return area * fitting->view->truths[cell].shares[fitting->class_id] > LEAST_AREA &&
           fitting->view->truths[cell].class_id == fitting->class_id;
}

static bool explains_new_cells(const struct fitting *fitting, const struct upright_box *box)
{
    struct upright_bounds bounds = upright_bounds(box, CLAIMED_MARGIN_M);
    int inside = 0, unclaimed = 0;
    for (int cell = 0; cell < fitting->view->cells->count; cell++)
        if (is_of_class(fitting, cell) && upright_holds(&bounds, fitting->view->cells->means[cell])) {
            inside++;
            unclaimed += !fitting->claimed[cell];
        }
    return unclaimed >= LEAST_CELLS && unclaimed >= LEAST_NEW_SHARE * inside;
}

static void claim(struct fitting *fitting, const struct upright_box *box)
{
    struct upright_bounds bounds = upright_bounds(box, CLAIMED_MARGIN_M);
    for (int cell = 0; cell < fitting->view->cells->count; cell++)
        fitting->claimed[cell] |= upright_holds(&bounds, fitting->view->cells->means[cell]);
}

static void fit_things(const struct view *view, struct vote *votes, int class_count,
                       struct election *election, struct things *things)
{
    for (int cell = 0; cell < view->cells->count; cell++)
        memcpy(votes[cell].beliefs, view->truths[cell].shares, sizeof votes[cell].beliefs);
    things->count = 0;
    for (int class_id = 1; class_id <= class_count; class_id++) {
        struct fitting fitting = {.view = view, .class_id = class_id};
        struct candidate winners[ELECTION_MOST_WINNERS];
        int count = election_hold(election, votes, view->cells->count, class_id, NULL, 0, winners);
        for (int i = 0; i < count && things->count < ROOM_MOST_THINGS; i++) {
            if (!explains_new_cells(&fitting, &winners[i].box))
                continue;
            struct upright_box box = snug_box(view->cells, votes, class_id, &winners[i].box);
            if (view->room.frame.has_floor &&
                box.bottom > -2 * CELL_M) /* else a bed or a table was taken for the floor */
                box.bottom = min_float(0, box.top - CELL_M);
            claim(&fitting, &box);
            things->items[things->count++] = (struct thing){box, class_id, true};
        }
    }
}

struct job {
    const struct course *course;
    const float *weights;
};

static void fit_share(void *context, int task, int worker)
{
    (void)worker;
    const struct job *job = context;
    const struct course *course = job->course;
    struct view *view = view_create(course->catalogue);
    struct voter *voter = voter_create(course->level);
    struct election *election = election_create();
    for (int i = task; i < course->background->count; i += workers_count(course->workers)) {
        struct room *room = course->background->rooms[i];
        if (!room_shows_a_class(room))
            continue;
        view_show(view, room);
        voter_run(voter, job->weights, view->cells);
        fit_things(view, voter->votes, course->catalogue->class_count, election, &room->things);
    }
    election_destroy(election);
    voter_destroy(voter);
    view_destroy(view);
}

void course_fit_boxes(const struct course *course, const float *weights)
{
    workers_run(course->workers, workers_count(course->workers), fit_share, &(struct job){course, weights});
}
