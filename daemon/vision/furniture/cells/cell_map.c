/* Each cell of the map keeps the descriptor of the view that saw it best. A cell is dropped when its place is
 * seen again without it (space carving), which also removes the double surfaces that drift would leave, or
 * when it has not been seen for long.
 *
 * The network is trained with the camera near the origin, looking along y. So the grid follows the camera by
 * whole blocks of cells and by quarter turns, under which descriptors carry over exactly. Its tilt and its
 * floor are drawn slowly towards what each view measures. */
#include "vision/furniture/cells/cell_map.h"

#include <string.h>

#include "base/memory.h"
#include "vision/furniture/cells/symmetry.h"

enum {
    BLOCK_SIDE = 8,         /* in cells: the network's coarsest level */
    OLDEST_VIEWS = 90,      /* some 30 s of a camera that is carried about */
    MOST_REMEMBERED = 3000, /* about as many cells as one view has */
    MOST_DISSENT = 4,       /* views in a row that put the floor or up elsewhere; then the map starts again */
    GRID_CELLS = CELLS_ACROSS * CELLS_ACROSS * CELLS_HIGH,
};

#define CORRECTION_SHARE 0.1F
#define SAME_FLOOR_M 0.2F
#define SAME_UP_COSINE 0.99F /* 8 degrees */
#define TURNING_TANGENT 1.3F /* 52 degrees: past 45, so that the grid does not turn to and fro */
#define HIDDEN_M 0.12F       /* a cell that is this far behind what is seen cannot be judged */
#define BETTER_VIEW_UNKNOWN 0.4F

struct map_cell {
    struct cell_place place;
    int age; /* in views */
    struct vec3 mean;
    float descriptor[DESCRIPTOR_SIZE];
};

struct cell_map {
    bool is_placed, has_floor;
    int dissent;
    struct pose world_to_room;
    int count;
    struct map_cell cells[CELLS_MOST];
    uint16_t grid[GRID_CELLS]; /* 1 + the index of a cell of the view at hand; else zero */
};

struct cell_map *cell_map_create(void)
{
    return NEW(struct cell_map, 1);
}

void cell_map_destroy(struct cell_map *map)
{
    free(map);
}

void cell_map_clear(struct cell_map *map)
{
    map->is_placed = false;
    map->count = map->dissent = 0;
}

/* The motion must take the grid onto itself. Cells that leave it are dropped. */
static void move_grid(struct cell_map *map, struct pose motion)
{
    int kept = 0;
    map->world_to_room = pose_compose(motion, map->world_to_room);
    for (int i = 0; i < map->count; i++) {
        struct map_cell *cell = &map->cells[i];
        struct vec3 at = in_cell_sides(pose_apply(&motion, cell_centre(cell->place.x, cell->place.y, 0)));
        if (!(at.x >= 0 && at.y >= 0 && at.x < CELLS_ACROSS && at.y < CELLS_ACROSS))
            continue;
        cell->place = (struct cell_place){(uint8_t)at.x, (uint8_t)at.y, cell->place.z};
        cell->mean = pose_apply(&motion, cell->mean);
        map->cells[kept++] = *cell;
    }
    map->count = kept;
}

static void turn_grid(struct cell_map *map)
{
    const struct symmetry turn = symmetry_quarter_turn();
    move_grid(map, (struct pose){.rotation = {{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}}});
    for (int i = 0; i < map->count; i++) {
        struct map_cell old = map->cells[i];
        symmetry_apply(&turn, old.descriptor, map->cells[i].descriptor);
    }
}

static void follow_camera(struct cell_map *map, const struct pose *camera_to_world)
{
    const float block_m = BLOCK_SIDE * CELL_M;
    struct pose camera = pose_compose(map->world_to_room, *camera_to_world);
    struct vec3 shift =
        vec3(-block_m * rintf(camera.position.x / block_m), -block_m * rintf(camera.position.y / block_m), 0);
    if (shift.x != 0 || shift.y != 0)
        move_grid(map, (struct pose){MAT3_IDENTITY, shift});
    struct vec3 sight = mat3_apply(&camera.rotation, vec3(0, 0, 1));
    if (fabsf(sight.x) <= TURNING_TANGENT * sight.y)
        return;
    for (; fabsf(sight.x) > sight.y; sight = vec3(-sight.y, sight.x, 0))
        turn_grid(map);
}

/* Moves the room's frame a little towards the view's ground. False if the two are at odds. */
static bool level_grid(struct cell_map *map, const struct ground *ground, const struct pose *camera_to_world)
{
    struct pose camera = pose_compose(map->world_to_room, *camera_to_world);
    struct vec3 up = mat3_apply(&camera.rotation, ground->floor.normal);
    float rise_m = ground->floor.offset_m - camera.position.z;
    /* Until a floor is seen, the lowest guess stands for it. */
    if (!ground->has_floor)
        rise_m = map->has_floor ? 0 : max_float(rise_m, 0);
    if (!(up.z > SAME_UP_COSINE && fabsf(rise_m) < SAME_FLOOR_M))
        return false;
    struct pose correction = {.rotation = mat3_rotation(vec3_scale(vec3(up.y, -up.x, 0), CORRECTION_SHARE))};
    struct vec3 foot = vec3(camera.position.x, camera.position.y, 0);
    correction.position =
        vec3_sub(vec3(foot.x, foot.y, CORRECTION_SHARE * rise_m), mat3_apply(&correction.rotation, foot));
    /* Through a quaternion, so that rounding does not add up to a skew. */
    struct kinectd_pose corrected = pose_to_message(pose_compose(correction, map->world_to_room));
    map->world_to_room = pose_from_message(&corrected);
    map->has_floor |= ground->has_floor;
    return true;
}

struct room_frame cell_map_place_view(struct cell_map *map, const struct ground *ground,
                                      const struct pose *camera_to_world)
{
    if (map->is_placed) {
        map->dissent = level_grid(map, ground, camera_to_world) ? 0 : map->dissent + 1;
        if (map->dissent > (map->has_floor ? MOST_DISSENT : 0))
            cell_map_clear(map);
    }
    if (!map->is_placed) {
        map->world_to_room = pose_compose(room_frame_on(ground).from_camera, pose_invert(*camera_to_world));
        map->has_floor = ground->has_floor;
        map->is_placed = true;
    }
    follow_camera(map, camera_to_world);
    struct pose from_camera = pose_compose(map->world_to_room, *camera_to_world);
    bool is_on_level =
        ground->has_level && fabsf(ground->floor.offset_m - from_camera.position.z) < SAME_FLOOR_M;
    return (struct room_frame){from_camera, pose_invert(from_camera), map->has_floor || is_on_level};
}

static uint16_t *grid_at(struct cell_map *map, struct cell_place place)
{
    return &map->grid[(place.y * CELLS_ACROSS + place.x) * CELLS_HIGH + place.z];
}

/* How much of a cell and its surroundings lay outside the view, or had no depth. */
static float unknown_part(const float *descriptor)
{
    float sum = 0;
    for (int i = DESCRIPTOR_UNKNOWN; i < DESCRIPTOR_PLACE; i++)
        sum += descriptor[i];
    return sum;
}

static void restore(const struct map_cell *cell, struct cells *cells, int index)
{
    cells->places[index] = cell->place;
    cells->means[index] = cell->mean;
    memcpy(cells->descriptors[index], cell->descriptor, sizeof cell->descriptor);
}

void cell_map_fuse(struct cell_map *map, struct cells *cells)
{
    const int seen_count = cells->count, most = min_int(CELLS_MOST, seen_count + MOST_REMEMBERED);
    int ages[CELLS_MOST];
    for (int i = 0; i < seen_count; i++) {
        *grid_at(map, cells->places[i]) = (uint16_t)(i + 1);
        ages[i] = 0;
    }
    /* The map is in order of age, so the oldest are the ones that find no room. */
    for (const struct map_cell *old = map->cells; old < map->cells + map->count; old++) {
        int same = *grid_at(map, old->place) - 1;
        if (same >= 0) {
            if (unknown_part(old->descriptor) + BETTER_VIEW_UNKNOWN < unknown_part(cells->descriptors[same]))
                restore(old, cells, same);
        } else if (old->age < OLDEST_VIEWS && cells->count < most &&
                   !(sight_clearance_m(cells->depth, &cells->room, old->mean) > -HIDDEN_M)) {
            ages[cells->count] = old->age + 1;
            restore(old, cells, cells->count++);
        }
    }
    for (int i = 0; i < cells->count; i++) {
        *grid_at(map, cells->places[i]) = 0;
        map->cells[i] = (struct map_cell){.place = cells->places[i], .age = ages[i], .mean = cells->means[i]};
        memcpy(map->cells[i].descriptor, cells->descriptors[i], sizeof cells->descriptors[i]);
    }
    map->count = cells->count;
}
