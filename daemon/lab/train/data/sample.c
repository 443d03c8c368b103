#include "lab/train/data/sample.h"

#include <string.h>

#include "base/memory.h"
#include "lab/train/data/copy_paste.h"
#include "lab/train/data/degrade.h"

enum { PASTE_TRIES = 4 };

/* Shares of the samples. Without labelled rooms, all that is known of a class comes from its meshes. */
#define SYNTHETIC_SHARE 0.33F
#define FURNISHED_SHARE 0.4F
#define PASTED_SHARE 0.6F
#define BENT_SHARE 0.6F
#define HOLED_SHARE 0.4F
#define CROPPED_SHARE 0.25F
#define TURNED_SHARE 0.25F   /* the rest lie along the walls, as the detector turns them */
#define BARE_KEPT_SHARE 0.5F /* of the rooms that show none of the classes */

#define STRETCH 0.15F
#define HEIGHT_STRETCH 0.06F /* height tells a table from a counter */
#define TILT_RAD 0.012F
#define FLOOR_ERROR_M 0.02F
#define INSTANCE_MARGIN_M 0.15F

static const struct search_options WHOLE_RANGE = {0, INFINITY};

struct sample *sample_create(const struct catalogue *catalogue)
{
    struct sample *sample = NEW(struct sample, 1);
    sample->cells = cells_create();
    sample->furnisher = furnisher_create(catalogue);
    return sample;
}

void sample_destroy(struct sample *sample)
{
    if (!sample)
        return;
    cells_destroy(sample->cells);
    furnisher_destroy(sample->furnisher);
    free(sample);
}

static void share_out_points(struct sample *sample)
{
    const struct cells *cells = sample->cells;
    memset(sample->truths, 0, cells->count * sizeof *sample->truths);
    for (size_t pixel = 0; pixel < camera_pixels(&sample->room.camera); pixel++)
        if (cells->pixel_cells[pixel] != NO_GRID_CELL)
            sample->truths[cells->pixel_cells[pixel]].shares[sample->room.class_ids[pixel]]++;
    for (int cell = 0; cell < cells->count; cell++) {
        struct cell_truth *truth = &sample->truths[cell];
        for (int id = 0; id < OUTPUT_CLASSES; id++) {
            truth->shares[id] /= (float)cells->point_counts[cell];
            if (truth->shares[id] > truth->shares[truth->class_id])
                truth->class_id = id;
        }
    }
}

/* A cell is part of the instance of its class that it lies deepest within. */
static void assign_instances(struct sample *sample)
{
    const struct instances *instances = &sample->room.instances;
    struct upright_bounds bounds[ROOM_MOST_INSTANCES];
    for (int i = 0; i < instances->count; i++)
        bounds[i] = upright_bounds(&instances->items[i].box, 0);
    memset(sample->instance_cells, 0, sizeof sample->instance_cells);
    for (int cell = 0; cell < sample->cells->count; cell++) {
        struct cell_truth *truth = &sample->truths[cell];
        float nearest_m = INSTANCE_MARGIN_M;
        truth->instance = NO_INSTANCE;
        for (int i = 0; i < instances->count; i++) {
            if (instances->items[i].class_id != truth->class_id)
                continue;
            struct vec3 local = pose_apply(&bounds[i].to_box, sample->cells->means[cell]);
            float outside_m =
                max_float(fabsf(local.x) - bounds[i].half_m.x, fabsf(local.y) - bounds[i].half_m.y);
            if (outside_m < nearest_m) {
                nearest_m = outside_m;
                truth->instance = i;
            }
        }
        if (truth->instance != NO_INSTANCE)
            sample->instance_cells[truth->instance]++;
    }
}

static void describe(struct sample *sample)
{
    sample->depth = (struct thin_depth){sample->room.camera, sample->room.depth_mm};
    cells_describe(sample->cells, &sample->depth, &sample->room.frame, &WHOLE_RANGE);
    share_out_points(sample);
    assign_instances(sample);
}

void sample_from_room(struct sample *sample, const struct room *room)
{
    sample->room = *room;
    describe(sample);
}

static void change_frame(struct room *room, struct room_frame frame)
{
    struct pose change = pose_compose(frame.from_camera, room->frame.to_camera);
    for (int i = 0; i < room->instances.count; i++)
        room->instances.items[i].box = upright_moved(&room->instances.items[i].box, &change);
    room->frame = frame;
}

/* Finds the ground as the detector will, mistakes and all. */
static struct room_frame find_frame(struct room *room)
{
    struct frame frame = {.camera = room->camera,
                          .depth_mm = room->depth_mm,
                          .has_up = true,
                          .up = room->frame.from_camera.rotation.row[2]};
    struct ground ground = ground_find(&frame, cpu_best_level());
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
        room = background->rooms[random_below(random, background->training_count)];
    while (!random_chance(random, BARE_KEPT_SHARE) && !room_shows_a_class(room));
    return room;
}

void sample_for_training(struct sample *sample, const struct background *background, struct random *random)
{
    struct room *room = &sample->room;
    sample->is_synthetic = random_chance(random, SYNTHETIC_SHARE);
    if (sample->is_synthetic) {
        furnish_new_room(sample->furnisher, random, room);
    } else {
        *room = *choose_room(background, random);
        if (!background->is_labelled || random_chance(random, FURNISHED_SHARE))
            furnish_room(sample->furnisher, random, room);
    }
    for (int left = random_chance(random, PASTED_SHARE) ? PASTE_TRIES : 0; left > 0; left--)
        copy_paste(choose_room(background, random), random, room);
    if (!sample->is_synthetic && random_chance(random, BENT_SHARE))
        degrade_elastically(room, random);
    if (random_chance(random, HOLED_SHARE))
        degrade_with_holes(room, random);
    if (random_chance(random, CROPPED_SHARE))
        degrade_by_cropping(room, random);
    change_frame(room, distort(find_frame(room), random));
    describe(sample);
}

void sample_for_validation(struct sample *sample, const struct background *background, int number,
                           struct random *random)
{
    struct room *room = &sample->room;
    int held_count = background->count - background->training_count, pass = number / held_count;
    *room = *background->rooms[background->training_count + number % held_count];
    if (!background->is_labelled && number % 2)
        furnish_new_room(sample->furnisher, random, room);
    else if (!background->is_labelled)
        furnish_room(sample->furnisher, random, room);
    if (pass / 2 % 2)
        degrade_with_holes(room, random);
    struct room_frame frame = find_frame(room);
    change_frame(room, room_frame_distorted(&frame, vec3(pass % 2 ? -1 : 1, 1, 1), POSE_IDENTITY));
    describe(sample);
}
