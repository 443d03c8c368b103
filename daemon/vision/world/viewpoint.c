/* The pose comes from the source if it has one, and otherwise from odometry.c, which also keeps keyframes
 * while the source is in charge: they bridge its gaps, and tell a jump in its poses from a quick move.
 * Odometry is held level as in a complementary filter: each new keyframe is turned part of the way towards
 * the frame's own up, and raised part of the way towards its own height above the floor. */
#include "vision/world/viewpoint.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "vision/world/change.h"

#define DEFAULT_WORLD_FRAME_ID "kinectd_world"

#define LONGEST_FRAME_GAP_S 3.0F /* that frames alone can bridge */
#define LONGEST_COAST_S 0.3F
#define LONGEST_ASTRAY_S 3.0F /* in a place that no keyframe shows, before the world begins again */

/* A source's pose has jumped if it misses the prediction by more than a SLAM system's usual correction, plus
 * what a hand can accelerate a camera by. */
#define JUMP_M 0.12F
#define JUMP_RAD (6 * RAD_PER_DEG)
#define MOST_M_PER_S2 10.0F
#define MOST_RAD_PER_S2 20.0F

/* A small motion is passed on only if it fits the frame so much better than standing still does. A fixed
 * camera then has a fixed pose, through the noise of alignment and the pull of things that move in its view.
 */
#define SMALL_MOTION_M 0.1F
#define SMALL_MOTION_RAD (2 * RAD_PER_DEG)
#define LEAST_GAIN 0.01F
#define LEAST_GAIN_AT_REST 0.05F

#define LEVELLING_GAIN 0.3F
#define SAME_UP_COSINE 0.99F /* 8 degrees */
#define SAME_FLOOR_M 0.15F

/* Shares of the picture that differ from the last frame. Video from a Kinect in the hand is mostly under the
 * first, and unrelated stills of one table, from one place, start at 0.07. */
#define CHANGE_NOISE 0.008F
#define VIDEO_CHANGE 0.04F
#define CUT_CHANGE 0.25F

enum { RESTING_FRAMES = 2, SURE_VOTES = 8, FRAMES_BETWEEN_SEARCHES = 8 };

/* What lasts for one epoch. */
struct map {
    bool has_begun, is_of_source;
    struct pose previous; /* the pose before the last */
    float previous_s;     /* the time between the two; 0 if the speed is unknown */
    float astray_s;
    int moving_frames; /* counts down to rest */
    struct vec3 up;    /* in the world */
    int up_votes;      /* frames that agreed with it, less those that did not */
    bool has_floor;
    float floor_m; /* along `up` */
};

struct locator {
    enum cpu_level level;
    struct odometry *odometry;
    struct brightness brightness;
    struct change_meter change_meter;
    struct ground_filter ground_filter;

    bool has_last, is_video;
    struct viewpoint last;
    enum odometry_choice choice;
    int64_t stamp_ns;
    uint32_t stretch;
    unsigned frame_count;
    struct map map;
};

struct locator *locator_create(enum cpu_level level)
{
    struct locator *locator = NEW(struct locator, 1);
    locator->level = level;
    locator->odometry = odometry_create();
    return locator;
}

void locator_destroy(struct locator *locator)
{
    odometry_destroy(locator->odometry);
    free(locator);
}

static struct ground find_ground_alone(const struct frame *frame, struct vec3 mount_up, enum cpu_level level)
{
    return vec3_length(mount_up) > 0 ? ground_find_near(frame, mount_up, GROUND_MOUNT_ERROR_RAD, level)
                                     : ground_find(frame, level);
}

void locator_interrupt(struct locator *locator)
{
    locator->has_last = false;
}

struct viewpoint viewpoint_of_still(const struct frame *frame, struct vec3 mount_up, enum cpu_level level)
{
    int64_t mark_ns = clock_steady_ns();
    struct ground ground = find_ground_alone(frame, mount_up, level);
    return (struct viewpoint){
        .is_found = true, .ground = ground, .steady_ground = ground, .ground_ms = clock_lap_ms(&mark_ns)};
}

static void begin_epoch(struct locator *locator)
{
    odometry_forget(locator->odometry);
    locator->map = (struct map){0};
    locator->is_video = false;
    locator->last.epoch++;
    locator->last.odometry = KINECTD_ODOMETRY_LOST;
    locator->last.camera_to_world = POSE_IDENTITY;
    snprintf(locator->last.world_frame_id, FRAME_ID_BYTES, "%s", DEFAULT_WORLD_FRAME_ID);
}

static struct pose predict(const struct locator *locator, float elapsed_s)
{
    const struct map *map = &locator->map;
    const float most_periods = 3;
    if (map->previous_s <= 0)
        return locator->last.camera_to_world;
    float periods = min_float(min_float(elapsed_s, LONGEST_COAST_S) / map->previous_s, most_periods);
    return pose_interpolate(map->previous, locator->last.camera_to_world, 1 + periods);
}

/* A pose that leaps is believed only if the picture leapt with it. */
static bool has_jumped(const struct locator *locator, const struct odometry_input *input, float elapsed_s)
{
    const struct frame *frame = input->frame;
    struct pose expected = predict(locator, elapsed_s);
    float half_s2 = square(min_float(elapsed_s, LONGEST_COAST_S)) / 2;
    if (odometry_is_empty(locator->odometry) ||
        poses_are_near(expected, frame->camera_to_world, JUMP_M + MOST_M_PER_S2 * half_s2,
                       JUMP_RAD + MOST_RAD_PER_S2 * half_s2))
        return false;
    struct pose found = expected;
    if (odometry_track(locator->odometry, input, &found) == ODOMETRY_LOCATED &&
        poses_are_near(found, expected, JUMP_M, JUMP_RAD))
        return !poses_are_near(found, frame->camera_to_world, JUMP_M, JUMP_RAD);
    return odometry_contradicts(locator->odometry, input, frame->camera_to_world);
}

static void take_source_pose(struct locator *locator, const struct odometry_input *input, float elapsed_s,
                             struct viewpoint *viewpoint)
{
    const struct frame *frame = input->frame;
    const char *name = *frame->world_frame_id ? frame->world_frame_id : DEFAULT_WORLD_FRAME_ID;
    const struct map *map = &locator->map;
    if (map->has_begun && (!map->is_of_source || strcmp(name, locator->last.world_frame_id) != 0 ||
                           has_jumped(locator, input, elapsed_s)))
        begin_epoch(locator);
    locator->map.has_begun = locator->map.is_of_source = true;
    snprintf(locator->last.world_frame_id, FRAME_ID_BYTES, "%s", name);
    viewpoint->odometry = KINECTD_ODOMETRY_SOURCE;
    viewpoint->camera_to_world = frame->camera_to_world;
}

static void estimate_pose(struct locator *locator, const struct odometry_input *input, float elapsed_s,
                          struct viewpoint *viewpoint)
{
    struct pose last = locator->last.camera_to_world, pose = predict(locator, elapsed_s);
    enum odometry_outcome outcome = odometry_track(locator->odometry, input, &pose);
    if (outcome == ODOMETRY_LOCATED || odometry_relocalise(locator->odometry, input, &pose)) {
        viewpoint->odometry = KINECTD_ODOMETRY_DEPTH;
        bool is_still = poses_are_near(pose, last, SMALL_MOTION_M, SMALL_MOTION_RAD) &&
                        odometry_gain(locator->odometry, input, last, pose) <
                            (locator->map.moving_frames > 0 ? LEAST_GAIN : LEAST_GAIN_AT_REST);
        viewpoint->camera_to_world = is_still ? last : pose;
        locator->map.moving_frames = is_still ? max_int(locator->map.moving_frames - 1, 0) : RESTING_FRAMES;
        locator->map.astray_s = 0;
    } else if (outcome == ODOMETRY_CONTRADICTED) {
        locator->map.astray_s += elapsed_s;
    }
}

/* Once up is known in the world, the camera's pose predicts it, which spares most searches and carries it
 * over views that do not show it. The searches that remain can outvote it. */
static struct ground find_ground(struct locator *locator, const struct frame *frame, struct vec3 mount_up,
                                 const struct viewpoint *viewpoint)
{
    struct map *map = &locator->map;
    if (viewpoint->odometry == KINECTD_ODOMETRY_LOST || viewpoint->odometry == KINECTD_ODOMETRY_NONE)
        return find_ground_alone(frame, mount_up, locator->level);
    struct mat3 to_camera = mat3_transpose(viewpoint->camera_to_world.rotation);
    struct vec3 expected = mat3_apply(&to_camera, map->up);
    if (map->up_votes >= SURE_VOTES && locator->frame_count % FRAMES_BETWEEN_SEARCHES != 0)
        return ground_find_near(frame, expected, 0, locator->level);
    struct ground ground = find_ground_alone(frame, mount_up, locator->level);
    bool agrees = ground.has_up && vec3_dot(ground.floor.normal, expected) > SAME_UP_COSINE;
    if (ground.has_up)
        map->up_votes = clamp_int(map->up_votes + (agrees ? 1 : -1), 0, 2 * SURE_VOTES);
    if (ground.has_up && map->up_votes == 0) {
        map->up = mat3_apply(&viewpoint->camera_to_world.rotation, ground.floor.normal);
        map->up_votes = 1;
        map->has_floor = false;
    } else if (!agrees && map->up_votes > 1) {
        ground = ground_find_near(frame, expected, 0, locator->level);
    }
    return ground;
}

static struct pose level(struct map *map, const struct ground *ground, struct pose pose)
{
    struct vec3 up = mat3_apply(&pose.rotation, ground->floor.normal);
    if (!ground->has_up || vec3_dot(up, map->up) < SAME_UP_COSINE)
        return pose;
    pose.rotation = mat3_turned(pose.rotation, vec3_scale(vec3_cross(up, map->up), LEVELLING_GAIN));
    float floor_m = vec3_dot(pose.position, map->up) - ground->floor.offset_m;
    if (ground->has_floor && !map->has_floor) {
        map->has_floor = true;
        map->floor_m = floor_m;
    }
    if (ground->has_floor && fabsf(floor_m - map->floor_m) < SAME_FLOOR_M)
        pose.position =
            vec3_add(pose.position, vec3_scale(map->up, LEVELLING_GAIN * (map->floor_m - floor_m)));
    return pose;
}

/* A world of our own has z up, x along the room and its origin on the floor under the first camera. */
static void begin_map(struct locator *locator, const struct odometry_input *input,
                      struct viewpoint *viewpoint)
{
    const struct ground level_camera = {.floor.normal = {0, -1, 0}, .ahead = {0, 0, 1}};
    const struct ground *ground = viewpoint->ground.has_up ? &viewpoint->ground : &level_camera;
    struct vec3 up = ground->floor.normal;
    struct pose pose = {{{ground->ahead, vec3_cross(up, ground->ahead), up}}, {0, 0, ground->floor.offset_m}};
    if (locator->choice != ODOMETRY_NONE && !odometry_add_keyframe(locator->odometry, input, pose))
        return;
    locator->map = (struct map){
        .has_begun = true, .up = {0, 0, 1}, .up_votes = ground->has_up, .has_floor = ground->has_floor};
    viewpoint->odometry = locator->choice == ODOMETRY_NONE ? KINECTD_ODOMETRY_NONE : KINECTD_ODOMETRY_DEPTH;
    viewpoint->camera_to_world = pose;
}

static void find_pose(struct locator *locator, const struct odometry_input *input, float elapsed_s,
                      struct viewpoint *viewpoint)
{
    enum odometry_choice choice = locator->choice;
    viewpoint->odometry = KINECTD_ODOMETRY_LOST;
    viewpoint->camera_to_world = locator->last.camera_to_world;
    if (input->frame->has_pose && (choice == ODOMETRY_AUTO || choice == ODOMETRY_SOURCE))
        take_source_pose(locator, input, elapsed_s, viewpoint);
    else if (choice == ODOMETRY_NONE && locator->map.has_begun)
        viewpoint->odometry = KINECTD_ODOMETRY_NONE;
    else if (choice != ODOMETRY_SOURCE && !odometry_is_empty(locator->odometry))
        estimate_pose(locator, input, elapsed_s, viewpoint);
    if (locator->map.astray_s > LONGEST_ASTRAY_S)
        begin_epoch(locator);
}

static void extend_map(struct locator *locator, const struct odometry_input *input, float elapsed_s,
                       struct viewpoint *viewpoint)
{
    struct map *map = &locator->map;
    bool located =
        viewpoint->odometry == KINECTD_ODOMETRY_SOURCE || viewpoint->odometry == KINECTD_ODOMETRY_DEPTH;
    map->previous = locator->last.camera_to_world;
    map->previous_s = located && locator->last.odometry == viewpoint->odometry ? elapsed_s : 0;
    if (!map->has_begun && locator->choice != ODOMETRY_SOURCE) {
        begin_map(locator, input, viewpoint);
    } else if (located && odometry_wants_keyframe(locator->odometry, viewpoint->camera_to_world)) {
        struct pose pose = viewpoint->camera_to_world;
        odometry_add_keyframe(
            locator->odometry, input,
            viewpoint->odometry == KINECTD_ODOMETRY_DEPTH ? level(map, &viewpoint->ground, pose) : pose);
    }
}

static bool continues(const struct locator *locator, const struct frame *frame, enum odometry_choice choice,
                      float elapsed_s)
{
    bool bridged = elapsed_s <= LONGEST_FRAME_GAP_S || choice == ODOMETRY_NONE ||
                   (locator->map.is_of_source && frame->has_pose);
    return locator->has_last && choice == locator->choice && frame->stretch == locator->stretch &&
           elapsed_s >= 0 && bridged;
}

struct viewpoint locator_update(struct locator *locator, const struct frame *frame,
                                enum odometry_choice choice, struct vec3 mount_up)
{
    int64_t mark_ns = clock_steady_ns();
    float elapsed_s = (float)clock_seconds_between(locator->stamp_ns, frame->stamp_ns);
    bool is_first = !continues(locator, frame, choice, elapsed_s);
    if (is_first)
        begin_epoch(locator);
    locator->has_last = true;
    locator->choice = choice;
    locator->stamp_ns = frame->stamp_ns;
    locator->stretch = frame->stretch;
    locator->frame_count++;

    struct odometry_input input = {
        frame, brightness_measure(frame, &locator->brightness) ? &locator->brightness : NULL};
    struct viewpoint viewpoint = {.is_found = true, .has_world = true};
    find_pose(locator, &input, elapsed_s, &viewpoint);
    viewpoint.odometry_ms = clock_lap_ms(&mark_ns);
    viewpoint.ground = find_ground(locator, frame, mount_up, &viewpoint);
    viewpoint.steady_ground = ground_steady(&locator->ground_filter, frame, viewpoint.ground);
    viewpoint.ground_ms = clock_lap_ms(&mark_ns);
    extend_map(locator, &input, elapsed_s, &viewpoint);

    struct change change = change_measure(&locator->change_meter, &input, viewpoint.camera_to_world);
    viewpoint.change = locator->last.change + max_float(change.share - CHANGE_NOISE, 0);
    viewpoint.patches = locator->last.patches + change.has_patch;
    locator->is_video |= change.share < VIDEO_CHANGE && !is_first;
    viewpoint.is_continuous = locator->is_video && change.share < CUT_CHANGE;
    viewpoint.epoch = locator->last.epoch;
    memcpy(viewpoint.world_frame_id, locator->last.world_frame_id, FRAME_ID_BYTES);
    viewpoint.odometry_ms += clock_lap_ms(&mark_ns);
    locator->last = viewpoint;
    return viewpoint;
}
