/* Rejection sampling over a 2D occupancy grid of the floor: each piece tries random places until one is free
 * and in view. Its class's prior says how it stands, and what stands round it. */
#include "lab/train/data/furnish.h"

#include <string.h>

#include "base/memory.h"
#include "lab/train/data/degrade.h"
#include "lab/train/data/variants.h"
#include "vision/render/shapes.h"

enum { MOST_PIECES = 120, ATTEMPTS = 30, MOST_SLIDES = 40, MOST_INSTANCES_ON_TOP = 6 };

#define STEP_OVER_M 0.12F /* what is lower is no obstacle, nor is what is higher than the next */
#define HEADROOM_M 1.2F
#define SLIDE_M 0.06F
#define SQUEEZE_M 0.06F /* footprints may touch by this much */
#define NEAREST_M 0.7F
#define CLOSE_UP_SHARE 0.2F /* of the synthetic rooms: the camera stands at the first piece */
#define CLOSE_UP_GAP_M 0.25F
#define ALOOF_M 1.9F
#define FARTHEST_M 5.5F
#define LOWEST_DINING_M 0.6F
#define SEAT_SPACING_M 0.65F

struct furnisher {
    const struct catalogue *catalogue;
    int seat_class_id;
    struct renderer *renderer;

    struct random *random;
    struct room *room;
    bool is_close_up; /* until a piece is placed */
    bool blocked[CELLS_ACROSS][CELLS_ACROSS];
    int count;
    struct mesh meshes[MOST_PIECES];
    struct placed_mesh placed[MOST_PIECES];
    uint8_t class_ids[MOST_PIECES];
};

struct furnisher *furnisher_create(const struct catalogue *catalogue)
{
    struct furnisher *furnisher = NEW(struct furnisher, 1);
    furnisher->catalogue = catalogue;
    furnisher->seat_class_id = catalogue_class_id(catalogue, "chair");
    furnisher->renderer = renderer_create();
    return furnisher;
}

void furnisher_destroy(struct furnisher *furnisher)
{
    if (furnisher)
        renderer_destroy(furnisher->renderer);
    free(furnisher);
}

static bool *blocked_at(struct furnisher *furnisher, struct vec3 point)
{
    struct vec3 at = in_cell_sides(point);
    return &furnisher->blocked[clamp_int((int)at.y, 0, CELLS_ACROSS - 1)]
                              [clamp_int((int)at.x, 0, CELLS_ACROSS - 1)];
}

static void find_obstacles(struct furnisher *furnisher)
{
    const struct room *room = furnisher->room;
    memset(furnisher->blocked, 0, sizeof furnisher->blocked);
    for (int y = 0; y < room->camera.height; y += 2)
        for (int x = 0; x < room->camera.width; x++) {
            struct vec3 point = room_point(room, x, y);
            if (point.z > STEP_OVER_M && point.z < HEADROOM_M)
                *blocked_at(furnisher, point) = true;
        }
    *blocked_at(furnisher, room->frame.from_camera.position) = true;
}

/* True if any of the footprint is blocked. With `block`, blocks all of it. */
static bool sweep(struct furnisher *furnisher, const struct upright_box *box, bool block)
{
    struct pose pose = upright_pose(box);
    int rows = 1 + (int)(box->depth_m / CELL_M), columns = 1 + (int)(box->width_m / CELL_M);
    float depth_m = box->depth_m - 2 * SQUEEZE_M, width_m = box->width_m - 2 * SQUEEZE_M;
    for (int row = 0; row <= rows; row++)
        for (int column = 0; column <= columns; column++) {
            struct vec3 point =
                vec3(depth_m * ((float)row / rows - 0.5F), width_m * ((float)column / columns - 0.5F), 0);
            bool *blocked = blocked_at(furnisher, pose_apply(&pose, point));
            if (*blocked && !block)
                return true;
            *blocked |= block;
        }
    return false;
}

static struct upright_box box_around(const struct mesh *mesh)
{
    struct vec3 size_m = bounds_size(mesh_bounds(mesh));
    return (struct upright_box){.top = size_m.z, .depth_m = size_m.x, .width_m = size_m.y};
}

/* Moves a box to a point on the floor of another's frame, turned from that one's yaw. */
static void put_beside(struct upright_box *box, const struct upright_box *anchor, float x_m, float y_m,
                       float turn_rad)
{
    struct pose pose = upright_pose(anchor);
    struct vec3 centre = pose_apply(&pose, vec3(x_m, y_m, 0));
    box->x = centre.x;
    box->y = centre.y;
    box->yaw_rad = anchor->yaw_rad + turn_rad;
}

static bool back_to_wall(struct furnisher *furnisher, struct upright_box *box)
{
    for (int slide = 0; slide < MOST_SLIDES; slide++) {
        struct upright_box back = {.depth_m = 2 * SQUEEZE_M, .width_m = box->width_m};
        put_beside(&back, box, -box->depth_m / 2 - SLIDE_M, 0, 0);
        if (sweep(furnisher, &back, false))
            return true;
        put_beside(box, box, -SLIDE_M, 0, 0);
    }
    return false;
}

static bool can_be_seen(const struct room *room, const struct upright_box *box)
{
    const float hidden_m = 0.3F;
    struct pose pose = upright_pose(box);
    if (room_clearance_m(room, vec3(box->x, box->y, box->top)) < -hidden_m)
        return false;
    for (int corner = 0; corner < 4; corner++) {
        struct vec3 inside = vec3((corner & 1 ? 1 : -1) * box->depth_m / 3,
                                  (corner & 2 ? 1 : -1) * box->width_m / 3, box->top / 4);
        if (room_clearance_m(room, pose_apply(&pose, inside)) > 0)
            return true;
    }
    return false;
}

static bool find_place(struct furnisher *furnisher, float against_wall, float along_walls,
                       struct upright_box *box)
{
    const float askew_rad = 0.04F;
    struct random *random = furnisher->random;
    const struct room *room = furnisher->room;
    /* Near places are the likeliest to be free, so they are tried last. */
    float nearest_m = NEAREST_M + max_float(box->depth_m, box->width_m) / 2,
          aloof_m = random_between(random, 0, ALOOF_M);
    bool wants_wall = random_chance(random, against_wall) && !furnisher->is_close_up,
         is_aligned = random_chance(random, along_walls);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        float bearing_rad = room_random_bearing_rad(room, random);
        float range_m =
            random_between(random, nearest_m + aloof_m * (ATTEMPTS - attempt) / ATTEMPTS, FARTHEST_M);
        if (furnisher->is_close_up)
            range_m =
                min_float(box->depth_m, box->width_m) / 2 + random_between(random, CLOSE_UP_GAP_M, 1.2F);
        box->x = range_m * cosf(bearing_rad);
        box->y = range_m * sinf(bearing_rad);
        box->yaw_rad = is_aligned ? random_below(random, 4) * PI_F / 2 : random_within(random, PI_F);
        box->yaw_rad += askew_rad * random_normal(random);
        if (!can_be_seen(room, box) || sweep(furnisher, box, false))
            continue;
        if (!wants_wall || back_to_wall(furnisher, box))
            return true;
    }
    return false;
}

/* Takes over the mesh. */
static void add_piece(struct furnisher *furnisher, struct mesh mesh, const struct upright_box *box,
                      int class_id)
{
    struct instances *instances = &furnisher->room->instances;
    if (furnisher->count == MOST_PIECES || instances->count == ROOM_MOST_INSTANCES) {
        mesh_clear(&mesh);
        return;
    }
    int index = furnisher->count++;
    struct pose standing = pose_upright(vec3(box->x, box->y, box->bottom), box->yaw_rad);
    furnisher->meshes[index] = mesh;
    furnisher->placed[index] = (struct placed_mesh){&furnisher->meshes[index],
                                                    pose_compose(furnisher->room->frame.to_camera, standing)};
    furnisher->class_ids[index] = class_id;
    if (class_id != NO_CLASS)
        instances->items[instances->count++] = (struct instance){.box = *box, .class_id = class_id};
}

static struct vec3 random_size(struct random *random, struct vec3 least_m, struct vec3 most_m)
{
    float depth_m = random_between(random, least_m.x, most_m.x),
          width_m = random_between(random, least_m.y, most_m.y);
    return vec3(depth_m, width_m, random_between(random, least_m.z, most_m.z));
}

static void put_instances_on(struct furnisher *furnisher, const struct mesh *mesh,
                             const struct upright_box *box, bool is_soft)
{
    const float instances_per_m2 = 6, highest_m = 1.1F;
    struct random *random = furnisher->random;
    int most = clamp_int(round_int(instances_per_m2 * box->depth_m * box->width_m), 1, MOST_INSTANCES_ON_TOP);
    for (int left = 1 + (int)random_below(random, most); left > 0; left--) {
        /* Cushions gather at the back. */
        float x_m = box->depth_m * random_between(random, -0.35F, is_soft && left > 1 ? -0.1F : 0.35F);
        float y_m = box->width_m * random_within(random, 0.35F);
        struct upright_box instance = {.bottom = surface_height_m(mesh, x_m, y_m)};
        if (instance.bottom <= 0 || instance.bottom > highest_m)
            continue;
        put_beside(&instance, box, x_m, y_m, random_within(random, is_soft ? 0.4F : PI_F));
        struct vec3 cushion_m = random_size(random, vec3(0.15F, 0.35F, 0.1F),
                                            vec3(0.4F, min_float(0.75F, box->width_m * 0.7F), 0.38F));
        struct vec3 object_m = random_size(random, vec3(0.06F, 0.08F, 0.02F), vec3(0.3F, 0.4F, 0.5F));
        object_m.z *= random_between(random, 0.1F, 1);
        add_piece(furnisher, is_soft ? clutter_cushion(cushion_m) : clutter_piece(object_m, random),
                  &instance, NO_CLASS);
    }
}

/* Unless the place is taken. */
static void add_copy(struct furnisher *furnisher, const struct mesh *mesh, const struct upright_box *box,
                     int class_id)
{
    if (sweep(furnisher, box, false))
        return;
    struct mesh copy = {0};
    mesh_append(&copy, mesh, POSE_IDENTITY);
    sweep(furnisher, box, true);
    add_piece(furnisher, copy, box, class_id);
}

static void add_row(struct furnisher *furnisher, const struct mesh *mesh, const struct upright_box *first,
                    int class_id)
{
    const float askew_rad = 0.15F, stray_m = 0.06F;
    struct random *random = furnisher->random;
    float spacing_m = first->width_m + random_between(random, 0.02F, 0.3F);
    int count = 1 + (int)random_below(random, 4);
    for (int i = 0; i < count; i++) {
        struct upright_box box = *first;
        int place = (i / 2 + 1) * (i % 2 ? -1 : 1);
        float forward_m = stray_m * random_normal(random);
        put_beside(&box, first, forward_m, place * spacing_m, askew_rad * random_normal(random));
        add_copy(furnisher, mesh, &box, class_id);
    }
}

/* Matching chairs, pushed in or pulled out. */
static void seat_round(struct furnisher *furnisher, const struct upright_box *table)
{
    const float widest_m = 0.7F, taken_share = 0.7F, askew_rad = 0.2F;
    struct random *random = furnisher->random;
    struct mesh chair = variant_of(&furnisher->catalogue->classes[furnisher->seat_class_id - 1], random);
    for (int tries = 0; tries < 3 && box_around(&chair).width_m >= widest_m; tries++) {
        mesh_clear(&chair);
        chair = variant_of(&furnisher->catalogue->classes[furnisher->seat_class_id - 1], random);
    }
    struct upright_box box = box_around(&chair), side = *table;
    for (int turn = 0; turn < 4 && box.width_m < widest_m; turn++, side.yaw_rad += PI_F / 2) {
        float edge_m = (turn % 2 ? table->width_m : table->depth_m) / 2;
        float length_m = turn % 2 ? table->depth_m : table->width_m;
        int seats = max_int(1, (int)(length_m / SEAT_SPACING_M));
        for (int seat = 0; seat < seats; seat++) {
            float out_m = edge_m + box.depth_m * random_between(random, -0.4F, 0.45F);
            put_beside(&box, &side, out_m, length_m * ((seat + 0.5F) / seats - 0.5F),
                       PI_F + askew_rad * random_normal(random));
            if (random_chance(random, taken_share))
                add_copy(furnisher, &chair, &box, furnisher->seat_class_id);
        }
    }
    mesh_clear(&chair);
}

/* A night stand, a side cupboard or a bin, with its back in line with the furniture's. */
static void add_neighbour(struct furnisher *furnisher, const struct upright_box *anchor, float side)
{
    struct random *random = furnisher->random;
    struct vec3 size_m = random_size(random, vec3(0.25F, 0.25F, 0.3F), vec3(0.55F, 0.7F, 0.9F));
    struct upright_box box = {.top = size_m.z, .depth_m = size_m.x, .width_m = size_m.y};
    float apart_m = (anchor->width_m + size_m.y) / 2 + random_between(random, 0.03F, 0.3F);
    put_beside(&box, anchor, (size_m.x - anchor->depth_m) / 2, side * apart_m, 0);
    if (sweep(furnisher, &box, false))
        return;
    sweep(furnisher, &box, true);
    add_piece(furnisher, clutter_piece(size_m, random), &box, NO_CLASS);
}

static int choose_class(const struct catalogue *catalogue, struct random *random)
{
    float total = 0;
    int chosen = 0;
    for (int index = 0; index < catalogue->class_count; index++) {
        float frequency = class_prior_of(catalogue->classes[index].label)->frequency;
        total += frequency;
        if (random_chance(random, frequency / total))
            chosen = index;
    }
    return chosen + 1;
}

static void add_furniture(struct furnisher *furnisher)
{
    const float neighbour_share = 0.3F;
    struct random *random = furnisher->random;
    int class_id = choose_class(furnisher->catalogue, random);
    const struct catalogue_class *class = &furnisher->catalogue->classes[class_id - 1];
    const struct class_prior *class_prior = class_prior_of(class->label);
    struct mesh mesh = variant_of(class, random);
    struct upright_box box = box_around(&mesh);
    if (!find_place(furnisher, class_prior->against_wall, class_prior->along_walls, &box)) {
        mesh_clear(&mesh);
        return;
    }
    furnisher->is_close_up = false;
    if (random_chance(random, class_prior->in_rows))
        add_row(furnisher, &mesh, &box, class_id);
    if (furnisher->seat_class_id != NO_CLASS && box.top > LOWEST_DINING_M &&
        random_chance(random, class_prior->seated))
        seat_round(furnisher, &box);
    sweep(furnisher, &box, true);
    if (random_chance(random, class_prior->cluttered))
        put_instances_on(furnisher, &mesh, &box, class_prior->is_soft);
    for (int side = -1; side <= 1; side += 2)
        if (random_chance(random, neighbour_share * class_prior->against_wall))
            add_neighbour(furnisher, &box, side);
    add_piece(furnisher, mesh, &box, class_id);
}

static void add_clutter(struct furnisher *furnisher)
{
    const float large_share = 0.5F, aligned_share = 0.9F;
    struct random *random = furnisher->random;
    bool is_large = random_chance(random, large_share);
    struct vec3 size_m = is_large ? random_size(random, vec3(0.3F, 0.4F, 0.5F), vec3(0.65F, 2, 2))
                                  : random_size(random, vec3(0.15F, 0.15F, 0.15F), vec3(0.5F, 0.6F, 0.9F));
    struct upright_box box = {.top = size_m.z, .depth_m = size_m.x, .width_m = size_m.y};
    if (!find_place(furnisher, is_large ? 1 : 0.3F, aligned_share, &box))
        return;
    sweep(furnisher, &box, true);
    add_piece(furnisher, clutter_piece(size_m, random), &box, NO_CLASS);
}

/* Draws the pieces where they are nearer than what the room shows, and forgets them. */
static void draw(struct furnisher *furnisher)
{
    struct room *room = furnisher->room;
    struct rendering *rendering =
        render(furnisher->renderer, &room->camera, furnisher->placed, furnisher->count, NULL);
    degrade_rendering(rendering, furnisher->random);
    for (size_t pixel = 0; pixel < camera_pixels(&room->camera); pixel++) {
        int depth_mm = min_int((int)(rendering->depth_m[pixel] * MM_PER_M), UINT16_MAX);
        if (rendering->ids[pixel] > 0 && room->depth_mm[pixel] != NO_DEPTH &&
            depth_mm < room->depth_mm[pixel]) {
            room->depth_mm[pixel] = depth_mm;
            room->class_ids[pixel] = furnisher->class_ids[rendering->ids[pixel] - 1];
        }
    }
    while (furnisher->count > 0)
        mesh_clear(&furnisher->meshes[--furnisher->count]);
}

static void fill(struct furnisher *furnisher, int furniture_count, int clutter_count)
{
    find_obstacles(furnisher);
    for (int i = 0; i < furniture_count; i++)
        add_furniture(furnisher);
    for (int i = 0; i < clutter_count; i++)
        add_clutter(furnisher);
    if (furnisher->count > 0)
        draw(furnisher);
}

/* Most cameras are held or mounted at chest height. The rest are anywhere from a small robot to a ceiling. */
static void aim_camera(struct random *random, bool is_close_up, struct room *room)
{
    const float usual_share = 0.7F, roll_rad = 0.03F, view_over_focal = 1.15F;
    float height_m = random_chance(random, usual_share) ? random_between(random, 1, 1.65F)
                                                        : random_between(random, 0.25F, 2.5F);
    float bearing_rad = random_within(random, PI_F / 4),
          range_m = is_close_up ? random_between(random, 0.9F, 2) : random_between(random, 1.3F, 4.5F);
    struct vec3 target =
        vec3(range_m * sinf(bearing_rad), range_m * cosf(bearing_rad), random_between(random, 0.2F, 1));
    struct pose to_camera = camera_looking_at(vec3(0, 0, height_m), target,
                                              vec3_unit(vec3(roll_rad * random_normal(random), 0, 1)));
    room->frame = (struct room_frame){pose_invert(to_camera), to_camera, true};
    float focal_px = CELLS_FOCAL_PX * random_between(random, 0.75F, 1.15F);
    int width = round_int(view_over_focal * focal_px), height = width * 3 / 4;
    room->camera = (struct camera){width, height, focal_px, focal_px, width / 2.0F, height / 2.0F};
}

void furnish_new_room(struct furnisher *furnisher, struct random *random, struct room *room)
{
    const float ceiling_m = 2.7F;
    furnisher->random = random;
    furnisher->room = room;
    furnisher->is_close_up = random_chance(random, CLOSE_UP_SHARE);
    aim_camera(random, furnisher->is_close_up, room);
    room->instances.count = 0;
    memset(room->depth_mm, UINT8_MAX, sizeof room->depth_mm);
    memset(room->class_ids, NO_CLASS, sizeof room->class_ids);
    struct vec3 low = random_size(random, vec3(-4, -1, 0), vec3(-1.2F, -1, 0));
    struct vec3 high = random_size(random, vec3(1.2F, 2.6F, ceiling_m), vec3(4, 5.5F, ceiling_m));
    struct mesh walls = {0};
    shape_add_box(&walls, (struct pose){MAT3_IDENTITY, bounds_centre((struct bounds){low, high})},
                  vec3_sub(high, low), 0);
    add_piece(furnisher, walls, &(struct upright_box){0}, NO_CLASS);
    draw(furnisher);
    int furniture_count = 2 + (int)random_below(random, 5);
    fill(furnisher, furniture_count, (int)random_below(random, 4));
}

void furnish_room(struct furnisher *furnisher, struct random *random, struct room *room)
{
    furnisher->random = random;
    furnisher->room = room;
    furnisher->is_close_up = false;
    fill(furnisher, 1 + (int)random_below(random, 3), 0);
}
