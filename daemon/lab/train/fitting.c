/* Boxes for real rooms, whose pixels have classes but whose furniture has no boxes. The network, which
 * learned boxes from rendered meshes, votes with the cells that truly are of each class; each box is then
 * fitted to those cells and to the space that is seen to be empty. */
#include <string.h>

#include "lab/train/course.h"

enum { LEAST_CELLS = 5, PROBES_ACROSS = 7, SIDES = 4 };

#define LEAST_NEW_SHARE 0.45F /* of a box's cells, that no better box holds */
#define LEAST_AREA 0.2F       /* of a cell's face */
#define VOTED_AXES_CELLS 2.0F /* what the voted yaw is worth, against upright cells */
#define CLAIMED_MARGIN_M 0.1F
#define GROWTH_SHARE 0.15F /* of a side */
#define STEP_M 0.04F
#define LEAST_KEPT_SHARE 0.5F
#define SEEN_THROUGH_M 0.12F
#define LOWEST_PROBE_M 0.2F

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

static bool is_free(const struct fitting *fitting, int cell)
{
    return is_of_class(fitting, cell) && !fitting->claimed[cell];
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

/* The bounds, in the box's frame, of the free cells that lie in it or vote for it from near by. */
static struct bounds extent_of_cells(const struct fitting *fitting, const struct vote *votes,
                                     const struct upright_box *box)
{
    struct upright_bounds own = upright_bounds(box, 0);
    struct upright_bounds near = upright_bounds(box, GROWTH_SHARE * sqrtf(box->depth_m * box->width_m));
    struct bounds extent = {own.half_m, vec3_scale(own.half_m, -1)};
    for (int cell = 0; cell < fitting->view->cells->count; cell++) {
        const struct vote *vote = &votes[cell];
        struct vec3 voted = vec3(vote->terms[TERM_X], vote->terms[TERM_Y], (box->bottom + box->top) / 2);
        if (!is_free(fitting, cell) || !upright_holds(&near, vote->point) || !upright_holds(&own, voted))
            continue;
        struct vec3 local = pose_apply(&own.to_box, vote->point);
        extent = (struct bounds){vec3_min(extent.low, local), vec3_max(extent.high, local)};
    }
    return extent;
}

/* True if most of a line through the box is seen to be empty. */
static bool is_seen_through(const struct room *room, struct vec3 middle, struct vec3 half)
{
    int clear = 0;
    for (int probe = 0; probe < PROBES_ACROSS; probe++) {
        struct vec3 point = vec3_add(middle, vec3_scale(half, (2 * probe + 1.0F) / PROBES_ACROSS - 1));
        clear += room_clearance_m(room, point) > SEEN_THROUGH_M;
    }
    return 2 * clear > PROBES_ACROSS;
}

/* True if the box's front is empty at every height. */
static bool has_empty_front(const struct room *room, const struct upright_box *box)
{
    struct pose pose = upright_pose(box);
    struct vec3 middle = pose_apply(&pose, vec3(box->depth_m / 2, 0, 0));
    struct vec3 half = mat3_apply(&pose.rotation, vec3(0, box->width_m / 2, 0));
    for (int step = 0; (middle.z = box->bottom + LOWEST_PROBE_M + step * STEP_M) < box->top; step++)
        if (!is_seen_through(room, middle, half))
            return false;
    return true;
}

static void move_front(struct upright_box *box, float out_m)
{
    box->x += out_m / 2 * cosf(box->yaw_rad);
    box->y += out_m / 2 * sinf(box->yaw_rad);
    box->depth_m += out_m;
}

/* Furniture has square sides, so four times the angles of its upright cells' normals agree. */
static void turn_to_sides(const struct fitting *fitting, struct upright_box *box)
{
    const struct cells *cells = fitting->view->cells;
    struct upright_bounds bounds = upright_bounds(box, CLAIMED_MARGIN_M);
    float cosine = VOTED_AXES_CELLS, sine = 0;
    for (int cell = 0; cell < cells->count; cell++) {
        if (!is_free(fitting, cell) || !upright_holds(&bounds, cells->means[cell]))
            continue;
        const float *normal = &cells->descriptions[cell][DESCRIPTION_MEAN_NORMAL];
        float turn_rad = 4 * (atan2f(normal[1], normal[0]) - box->yaw_rad);
        float weight = square((square(normal[0]) + square(normal[1])) / square(NORMALS_SCALE));
        cosine += weight * cosf(turn_rad);
        sine += weight * sinf(turn_rad);
    }
    box->yaw_rad += atan2f(sine, cosine) / 4;
}

static void fit_box(const struct fitting *fitting, const struct vote *votes, struct upright_box *box)
{
    const struct room *room = &fitting->view->room;
    turn_to_sides(fitting, box);
    for (int side = 0; side < SIDES; side++) {
        /* Each side in turn is the front: it moves out to the cells, or in through empty space. */
        float gap_m = box->depth_m / 2 - extent_of_cells(fitting, votes, box).high.x - STEP_M / 2;
        float least_m = max_float(box->depth_m - gap_m, LEAST_KEPT_SHARE * box->depth_m);
        if (gap_m < 0)
            move_front(box, -gap_m);
        while (box->depth_m - STEP_M > least_m && has_empty_front(room, box))
            move_front(box, -STEP_M);
        *box = (struct upright_box){
            box->x, box->y, box->bottom, box->top, box->width_m, box->depth_m, box->yaw_rad + PI_F / 2};
    }
    float seen_top = (box->bottom + box->top) / 2 + extent_of_cells(fitting, votes, box).high.z + STEP_M / 2;
    box->top = max_float(seen_top, (box->top + seen_top) / 2);
    if (room->frame.has_floor && box->bottom > -2 * CELL_M)
        box->bottom = min_float(0, box->top - CELL_M);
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
            fit_box(&fitting, votes, &winners[i].box);
            claim(&fitting, &winners[i].box);
            things->items[things->count++] = (struct thing){winners[i].box, class_id, true};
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
