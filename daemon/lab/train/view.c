#include "lab/train/view.h"

#include <string.h>

#include "base/memory.h"
#include "lab/train/degrade.h"
#include "lab/train/transplant.h"

enum { TRANSPLANT_TRIES = 4 };

/* Shares of the lessons. Without labelled rooms, all that is known of a class comes from its meshes. */
#define MADE_UP_SHARE 0.42F
#define FURNISHED_SHARE 0.4F
#define TRANSPLANTED_SHARE 0.5F
#define HOLED_SHARE 0.4F
#define CROPPED_SHARE 0.25F
#define TURNED_SHARE 0.25F   /* the rest lie along the walls, as the detector turns them */
#define BARE_KEPT_SHARE 0.5F /* of the rooms that show none of the classes */

#define STRETCH 0.12F
#define HEIGHT_STRETCH 0.06F /* height tells a table from a counter */
#define TILT_RAD 0.012F
#define FLOOR_ERROR_M 0.02F
#define THING_MARGIN_M 0.15F

static const struct search_options WHOLE_RANGE = {0, INFINITY};

struct view *view_create(const struct catalogue *catalogue)
{
    struct view *view = NEW(struct view, 1);
    view->cells = cells_create();
    view->furnisher = furnisher_create(catalogue);
    return view;
}

void view_destroy(struct view *view)
{
    if (!view)
        return;
    cells_destroy(view->cells);
    furnisher_destroy(view->furnisher);
    free(view);
}

static void share_out_points(struct view *view)
{
    const struct cells *cells = view->cells;
    memset(view->truths, 0, cells->count * sizeof *view->truths);
    for (size_t pixel = 0; pixel < camera_pixels(&view->room.camera); pixel++)
        if (cells->pixel_cells[pixel] != NO_CELL)
            view->truths[cells->pixel_cells[pixel]].shares[view->room.class_ids[pixel]]++;
    for (int cell = 0; cell < cells->count; cell++) {
        struct cell_truth *truth = &view->truths[cell];
        for (int id = 0; id < OUTPUT_CLASSES; id++) {
            truth->shares[id] /= (float)cells->point_counts[cell];
            if (truth->shares[id] > truth->shares[truth->class_id])
                truth->class_id = id;
        }
    }
}

/* A cell is part of the thing of its class that it lies deepest within. */
static void assign_things(struct view *view)
{
    const struct things *things = &view->room.things;
    struct upright_bounds bounds[ROOM_MOST_THINGS];
    for (int i = 0; i < things->count; i++)
        bounds[i] = upright_bounds(&things->items[i].box, 0);
    memset(view->thing_cells, 0, sizeof view->thing_cells);
    for (int cell = 0; cell < view->cells->count; cell++) {
        struct cell_truth *truth = &view->truths[cell];
        float nearest_m = THING_MARGIN_M;
        truth->thing = NO_THING;
        for (int i = 0; i < things->count; i++) {
            if (things->items[i].class_id != truth->class_id)
                continue;
            struct vec3 local = pose_apply(&bounds[i].to_box, view->cells->means[cell]);
            float outside_m =
                max_float(fabsf(local.x) - bounds[i].half_m.x, fabsf(local.y) - bounds[i].half_m.y);
            if (outside_m < nearest_m) {
                nearest_m = outside_m;
                truth->thing = i;
            }
        }
        if (truth->thing != NO_THING)
            view->thing_cells[truth->thing]++;
    }
}

static void describe(struct view *view)
{
    view->depth = (struct thin_depth){view->room.camera, view->room.depth_mm};
    cells_describe(view->cells, &view->depth, &view->room.frame, &WHOLE_RANGE);
    share_out_points(view);
    assign_things(view);
}

void view_show(struct view *view, const struct room *room)
{
    view->room = *room;
    describe(view);
}

static void change_frame(struct room *room, struct room_frame frame)
{
    struct pose change = pose_compose(frame.from_camera, room->frame.to_camera);
    for (int i = 0; i < room->things.count; i++)
        room->things.items[i].box = upright_moved(&room->things.items[i].box, &change);
    room->frame = frame;
}

/* Finds the ground as the detector will, mistakes and all. */
static struct room_frame find_frame(struct room *room)
{
    struct frame frame = {.camera = room->camera,
                          .depth_mm = room->depth_mm,
                          .has_up = true,
                          .up = room->frame.from_camera.rotation.row[2]};
    struct ground ground = ground_find(&frame);
    return room_frame_on(&ground);
}

static struct room_frame distort(struct room_frame frame, struct random *random)
{
    struct vec3 turn_rad, stretch, shift_m;
    turn_rad.x = TILT_RAD * random_normal(random);
    turn_rad.y = TILT_RAD * random_normal(random);
    turn_rad.z = random_within(random, random_chance(random, TURNED_SHARE) ? PI_F / 4 : 4 * TILT_RAD);
    shift_m.x = random_within(random, 4 * CELL_M);
    shift_m.y = random_within(random, 4 * CELL_M);
    shift_m.z = FLOOR_ERROR_M * random_normal(random);
    stretch.x = random_chance(random, 0.5F) ? -1 : 1;
    stretch.x *= 1 + random_within(random, STRETCH);
    stretch.y = 1 + random_within(random, STRETCH);
    stretch.z = 1 + random_within(random, HEIGHT_STRETCH);
    return room_frame_distorted(&frame, stretch, (struct pose){mat3_rotation(turn_rad), shift_m});
}

static const struct room *choose_room(const struct background *background, struct random *random)
{
    const struct room *room;
    do
        room = background->rooms[random_below(random, background->studied_count)];
    while (!random_chance(random, BARE_KEPT_SHARE) && !room_shows_a_class(room));
    return room;
}

void view_draw_lesson(struct view *view, const struct background *background, struct random *random)
{
    struct room *room = &view->room;
    view->is_made_up = random_chance(random, MADE_UP_SHARE);
    if (view->is_made_up) {
        furnish_new_room(view->furnisher, random, room);
    } else {
        *room = *choose_room(background, random);
        if (!background->is_labelled || random_chance(random, FURNISHED_SHARE))
            furnish_room(view->furnisher, random, room);
    }
    for (int left = random_chance(random, TRANSPLANTED_SHARE) ? TRANSPLANT_TRIES : 0; left > 0; left--)
        transplant(choose_room(background, random), random, room);
    if (random_chance(random, HOLED_SHARE))
        degrade_with_holes(room, random);
    if (random_chance(random, CROPPED_SHARE))
        degrade_by_cropping(room, random);
    change_frame(room, distort(find_frame(room), random));
    describe(view);
}

void view_draw_test(struct view *view, const struct background *background, int number, struct random *random)
{
    struct room *room = &view->room;
    int held_count = background->count - background->studied_count, pass = number / held_count;
    *room = *background->rooms[background->studied_count + number % held_count];
    if (!background->is_labelled && number % 2)
        furnish_new_room(view->furnisher, random, room);
    else if (!background->is_labelled)
        furnish_room(view->furnisher, random, room);
    if (pass / 2 % 2)
        degrade_with_holes(room, random);
    struct room_frame frame = find_frame(room);
    change_frame(room, room_frame_distorted(&frame, vec3(pass % 2 ? -1 : 1, 1, 1), POSE_IDENTITY));
    describe(view);
}
