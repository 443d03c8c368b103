#include "sources/simulator/stage.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "vision/render/sensor_noise.h"
#include "vision/render/shapes.h"

static const char *const scene_names[SCENE_COUNT] = {"room", "still", "turntable", "clutter",
                                                     "wall", "arm",   "wrist"};
static const struct vec3 table_top = {-0.32F, 1.0F, TABLE_HEIGHT_M}, world_up = {0, 0, 1};

/* The Kinect's horizontal field of view, at any size. */
static bool parse_size(const char *word, struct camera *camera)
{
    char *end;
    float width = strtol(word, &end, 10);
    if (*end != 'x')
        return false;
    float height = strtol(end + 1, &end, 10);
    const float too_large_px = 1e6F;
    width = clamp_float(width, 0, too_large_px);
    height = clamp_float(height, 0, too_large_px);
    float focal_px = CAMERA_KINECT.fx * width / CAMERA_KINECT.width;
    *camera = (struct camera){width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2};
    return !*end;
}

static bool parse_word(const char *word, struct stage_choice *choice)
{
    for (enum stage_scene scene = 0; scene < SCENE_COUNT; scene++)
        if (strcasecmp(word, scene_names[scene]) == 0) {
            choice->scene = scene;
            return true;
        }
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++)
        if (strcasecmp(word, prop_label(prop)) == 0) {
            choice->scene = choice->scene < SCENE_ARM ? SCENE_TURNTABLE : choice->scene;
            choice->turning = prop;
            return true;
        }
    return parse_size(word, &choice->camera);
}

int stage_parse(const char *variant, struct stage_choice *choice, struct error *error)
{
    *choice = (struct stage_choice){SCENE_ROOM, PROP_MUG, CAMERA_KINECT};
    char *words = memory_format("%s", variant ? variant : ""), *rest = NULL;
    int status = 0;
    for (char *word = strtok_r(words, ", ", &rest); word && !status; word = strtok_r(NULL, ", ", &rest))
        if (!parse_word(word, choice))
            status =
                FAIL(error, EINVAL,
                     "the simulator has no variant \"%.64s\": name a scene (room, still, turntable, clutter, "
                     "wall, arm, wrist), an object to turn (mug, carton, bottle, teapot) or a size such as "
                     "320x240",
                     word);
    free(words);
    return status;
}

static void place(struct stage *stage, enum prop prop, struct vec3 position, float yaw_deg)
{
    stage->placed[stage->count].prop = prop;
    stage->placed[stage->count++].to_world = pose_upright(position, yaw_deg * RAD_PER_DEG);
}

static void place_on_table(struct stage *stage, enum prop prop, float x_m, float y_m, float yaw_deg)
{
    place(stage, prop, vec3_add(table_top, vec3(x_m, y_m, 0)), yaw_deg);
}

static void set_table(struct stage *stage)
{
    place_on_table(stage, PROP_MUG, 0.3F, -0.14F, -80);
    place_on_table(stage, PROP_CARTON, -0.18F, 0.16F, -45);
    place_on_table(stage, PROP_BOTTLE, 0.17F, 0.18F, 0);
    place_on_table(stage, PROP_TEAPOT, 0.03F, -0.14F, -75);
}

static void crowd_table(struct stage *stage)
{
    const int columns = 5, rows = 3;
    const float spacing_x_m = 0.19F, spacing_y_m = 0.22F;
    struct random random = {1};
    for (int i = 0; i < columns * rows; i++) {
        int column = i % columns - columns / 2, row = i / columns - rows / 2;
        place_on_table(stage, (enum prop)(i % PROP_OBJECT_COUNT), column * spacing_x_m, row * spacing_y_m,
                       random_between(&random, -50, 50) + (i % 3 ? 0 : 180));
    }
}

/* A slow figure of eight, as if the sensor were held in the hand. */
static struct pose swaying_camera(float phase_rad)
{
    struct vec3 eye =
        vec3(0.11F * sinf(phase_rad), 0.05F * sinf(2 * phase_rad), 1.25F + 0.04F * sinf(3 * phase_rad));
    struct vec3 target = vec3(-0.02F * sinf(2 * phase_rad), 1.5F, 0.65F);
    return camera_looking_at(eye, target, vec3(0.03F * sinf(phase_rad), 0, 1));
}

static struct pose camera_over_table(void)
{
    return camera_looking_at(vec3_add(table_top, vec3(0, -0.75F, 0.5F)),
                             vec3_add(table_top, vec3(0, 0, 0.05F)), world_up);
}

static struct vec3 random_within(struct random *random, struct vec3 most)
{
    float x = random_between(random, -most.x, most.x), y = random_between(random, -most.y, most.y);
    return vec3(x, y, random_between(random, -most.z, most.z));
}

/* For hand-eye calibration. An unseen arm rests at one pose after another, carrying the object or the camera.
 */
static void move_arm(const struct stage_choice *choice, int64_t frame_number, struct stage *stage)
{
    const int stops = 15;
    struct random stop = {(uint64_t)(frame_number % STAGE_PERIOD_FRAMES * stops / STAGE_PERIOD_FRAMES)};
    place_on_table(stage, choice->turning, 0, 0, -60);
    if (choice->scene == SCENE_ARM) {
        struct pose *held = &stage->placed[0].to_world;
        held->rotation =
            mat3_multiply(mat3_rotation(random_within(&stop, vec3(0.7F, 0.7F, 0.7F))), held->rotation);
        held->position = vec3_add(vec3_add(table_top, vec3(0, 0.1F, 0.15F)),
                                  random_within(&stop, vec3(0.25F, 0.2F, 0.05F)));
        stage->world_to_camera = camera_over_table();
    } else {
        struct vec3 eye = vec3_add(vec3(0, -0.6F, 0.55F), random_within(&stop, vec3(0.55F, 0.1F, 0.25F)));
        struct vec3 target = vec3_add(vec3(0, 0, 0.05F), random_within(&stop, vec3(0.15F, 0.12F, 0)));
        stage->world_to_camera = camera_looking_at(vec3_add(table_top, eye), vec3_add(table_top, target),
                                                   vec3(random_between(&stop, -0.6F, 0.6F), 0, 1));
    }
    place(stage, PROP_TABLE, vec3(table_top.x, table_top.y, 0), -90);
}

void stage_set(const struct stage_choice *choice, int64_t frame_number, struct stage *stage)
{
    float turn = (float)(frame_number % STAGE_PERIOD_FRAMES) / STAGE_PERIOD_FRAMES;
    stage->count = 0;
    if (choice->scene == SCENE_WALL) {
        stage->world_to_camera = camera_looking_at(vec3(-0.2F, BACK_WALL_Y_M - 1.2F, 1.2F),
                                                   vec3(-0.2F, BACK_WALL_Y_M, 1.2F), world_up);
    } else if (choice->scene == SCENE_TURNTABLE) {
        stage->world_to_camera = camera_over_table();
        place_on_table(stage, choice->turning, 0, 0, 360 * turn - 80);
        place(stage, PROP_TABLE, vec3(table_top.x, table_top.y, 0), -90);
    } else if (choice->scene == SCENE_ARM || choice->scene == SCENE_WRIST) {
        move_arm(choice, frame_number, stage);
    } else {
        stage->world_to_camera = swaying_camera(choice->scene == SCENE_STILL ? 0 : 2 * PI_F * turn);
        (choice->scene == SCENE_CLUTTER ? crowd_table : set_table)(stage);
        place(stage, PROP_CHAIR, vec3(0.83F, 2.35F, 0), -130);
        place(stage, PROP_CHAIR, vec3(0.17F, 3.55F, 0), -70);
        place(stage, PROP_TABLE, vec3(table_top.x, table_top.y, 0), -90);
    }
    place(stage, PROP_ROOM, vec3(0, 0, 0), 0);
}

struct placed_mesh stage_placed_mesh(const struct stage *stage, const struct mesh meshes[PROP_COUNT],
                                     int index)
{
    return (struct placed_mesh){&meshes[stage->placed[index].prop],
                                pose_compose(stage->world_to_camera, stage->placed[index].to_world)};
}

const struct rendering *stage_draw(const struct stage *stage, const struct mesh meshes[PROP_COUNT],
                                   struct renderer *renderer, struct frame *frame)
{
    struct placed_mesh placed[SIMULATOR_MAX_THINGS];
    for (int i = 0; i < stage->count; i++)
        placed[i] = stage_placed_mesh(stage, meshes, i);
    const struct mat3 *to_camera = &stage->world_to_camera.rotation;
    struct lighting lamp = {mat3_apply(to_camera, vec3_unit(vec3(0.45F, -0.6F, 0.75F))), 0.58F};
    const struct rendering *rendering = render(renderer, &frame->camera, placed, stage->count, &lamp);
    sensor_measure_depth(&SENSOR_KINECT, rendering, frame->number, frame->depth_mm);
    sensor_measure_colour(rendering, frame->number, frame->rgb);
    frame->has_colour = frame->has_up = frame->has_pose = true;
    frame->up = mat3_apply(to_camera, world_up);
    frame->camera_to_world = pose_invert(stage->world_to_camera);
    return rendering;
}
