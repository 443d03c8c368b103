#include "formats/folders/scene_camera.h"

#include <errno.h>

#include "formats/images/frame_parts.h"
#include "formats/pose_history.h"
#include "formats/timeline.h"
#include "protocol/json.h"

static const double LEAST_DEPTH_SCALE = 1e-6, MOST_DEPTH_SCALE = 1e5;
static const double MOST_METRES_PER_STEP = 0.002, LEAST_STEPS_PER_METRE = 100;
static const float UNIT_TOLERANCE = 0.05F;

static bool is_unit(struct vec3 a)
{
    return fabsf(vec3_length(a) - 1) < UNIT_TOLERANCE;
}

/* -rotation * point * scale, in doubles. */
static void turn_back(const struct mat3 *rotation, const double point[3], double scale, double turned[3])
{
    for (int i = 0; i < 3; i++) {
        struct vec3 row = rotation->row[i];
        turned[i] = -(row.x * point[0] + row.y * point[1] + row.z * point[2]) * scale;
    }
}

/* Release 0.1.0 stored gravity with no "up": as the shortest turn from z, beside a stamp and no translation.
 */
static bool is_stored_gravity(const struct scene_camera *camera)
{
    const struct vec3 *row = camera->camera_to_world.rotation.row;
    return camera->has_stamp && !camera->has_pose && row[0].y == row[1].x && row[2].x == -row[0].z &&
           row[2].y == -row[1].z && camera->up.z < 1;
}

/* A rotation alone gives up, and with a translation it gives the camera's pose. */
static int parse_world(const cJSON *json, struct scene_camera *camera, struct error *error)
{
    double r[9], t_mm[3] = {0};
    camera->has_pose = json_member(json, "cam_t_w2c") != NULL;
    if (json_get_numbers(json, "cam_R_w2c", r, COUNT_OF(r), error) < 0 ||
        (camera->has_pose && json_get_numbers(json, "cam_t_w2c", t_mm, COUNT_OF(t_mm), error) < 0))
        return -EINVAL;
    struct mat3 rotation =
        mat3_transpose((struct mat3){{vec3_from_array(r), vec3_from_array(r + 3), vec3_from_array(r + 6)}});
    double position[3];
    turn_back(&rotation, t_mm, 1.0 / MM_PER_M, position);
    camera->camera_to_world = (struct pose){rotation, vec3_from_array(position)};
    camera->up = rotation.row[2];
    if (!is_unit(camera->up) || (camera->has_pose && !pose_matrix_is_rigid(&camera->camera_to_world)))
        return FAIL(error, EINVAL, "\"cam_R_w2c\" is not a rotation, or \"cam_t_w2c\" is absurdly far");
    camera->up_kind = is_stored_gravity(camera) ? SCENE_UP_KNOWN : SCENE_UP_CLAIMED;
    return 0;
}

static int parse_up(const cJSON *json, struct scene_camera *camera, struct error *error)
{
    double up[3];
    camera->up_kind = cJSON_IsFalse(json_member(json, "up")) ? SCENE_UP_NONE : SCENE_UP_KNOWN;
    if (camera->up_kind == SCENE_UP_NONE)
        return 0;
    if (json_get_numbers(json, "up", up, COUNT_OF(up), error) < 0)
        return -EINVAL;
    camera->up = vec3_from_array(up);
    return is_unit(camera->up) ? 0 : FAIL(error, EINVAL, "\"up\" does not have the length 1");
}

static int parse_stamp(const cJSON *stamp, struct scene_camera *camera, struct error *error)
{
    int64_t seconds, nanoseconds;
    if (json_get_int64(stamp, "sec", 0, LATEST_STAMP_S, &seconds, error) < 0 ||
        json_get_int64(stamp, "nanosec", 0, NS_PER_S - 1, &nanoseconds, error) < 0)
        return -EINVAL;
    camera->stamp_ns = seconds * NS_PER_S + nanoseconds;
    camera->has_stamp = true;
    return 0;
}

static const char *copy_name(const cJSON *json, const char *key)
{
    const char *name = cJSON_GetStringValue(json_member(json, key));
    return name ? memory_format("%s", name) : NULL;
}

int scene_camera_parse(const cJSON *json, struct scene_camera *camera, struct error *error)
{
    double k[9];
    if (json_get_numbers(json, "cam_K", k, COUNT_OF(k), error) < 0 ||
        (json_member(json, "depth_scale") &&
         json_get_number(json, "depth_scale", LEAST_DEPTH_SCALE, MOST_DEPTH_SCALE, &camera->depth_scale,
                         error) < 0))
        return -EINVAL;
    if (k[6] != 0 || k[7] != 0 || k[8] != 1)
        return FAIL(error, EINVAL, "the intrinsics in \"cam_K\" must be fx, 0, cx, 0, fy, cy, 0, 0, 1");
    camera->intrinsics = (struct camera){.fx = k[0], .fy = k[4], .cx = k[2], .cy = k[5]};
    camera->lacks_colour = cJSON_IsFalse(json_member(json, "has_colour"));
    camera->frame_id = copy_name(json, "frame_id");
    camera->world_frame_id = copy_name(json, "world_frame_id");
    if ((json_member(json, "stamp") && parse_stamp(json_member(json, "stamp"), camera, error) < 0) ||
        (json_member(json, "cam_R_w2c") && parse_world(json, camera, error) < 0))
        return -EINVAL;
    return json_member(json, "up") ? parse_up(json, camera, error) : 0;
}

void scene_camera_clear(struct scene_camera *camera)
{
    free((void *)camera->frame_id);
    free((void *)camera->world_frame_id);
}

double scene_camera_mm_per_unit(const struct scene_camera *camera)
{
    double scale = camera->depth_scale;
    return scale <= MOST_METRES_PER_STEP    ? scale * MM_PER_M
           : scale >= LEAST_STEPS_PER_METRE ? MM_PER_M / scale
                                            : scale;
}

void scene_camera_apply(const struct scene_camera *camera, struct frame *frame)
{
    frame->stamp_ns = camera->stamp_ns;
    if (camera->up_kind != SCENE_UP_NONE)
        frame_set_up(frame, camera->up);
    frame->has_pose = camera->has_pose;
    if (camera->has_pose)
        frame->camera_to_world = camera->camera_to_world;
    if (camera->frame_id)
        frame_copy_id(frame->frame_id, span_of_text(camera->frame_id));
    if (camera->world_frame_id)
        frame_copy_id(frame->world_frame_id, span_of_text(camera->world_frame_id));
}

static void add_numbers(cJSON *entry, const char *key, const double *numbers, int count)
{
    cJSON_AddItemToObject(entry, key, cJSON_CreateDoubleArray(numbers, count));
}

/* A rotation in floats is not quite the inverse of its transpose, so the translation is refined until reading
 * it gives the position back bit for bit. Tracks in a replay then equal those of the live run. */
static void find_translation(const struct pose *camera_to_world, double t_mm[3])
{
    enum { REFINEMENTS = 3 };
    struct mat3 back = mat3_transpose(camera_to_world->rotation);
    double position[3], read[3], step_mm[3];
    vec3_to_array(camera_to_world->position, position);
    t_mm[0] = t_mm[1] = t_mm[2] = 0;
    for (int round = 0; round < REFINEMENTS; round++) {
        turn_back(&camera_to_world->rotation, t_mm, 1.0 / MM_PER_M, read);
        turn_back(&back, (double[]){position[0] - read[0], position[1] - read[1], position[2] - read[2]},
                  MM_PER_M, step_mm);
        for (int i = 0; i < 3; i++)
            t_mm[i] += step_mm[i];
    }
}

/* Where only up is known, the world's heading is the one that needs the shortest turn. */
static void describe_world(cJSON *entry, const struct frame *frame)
{
    struct mat3 rotation = frame->has_pose ? mat3_transpose(frame->camera_to_world.rotation)
                                           : mat3_rotation_between(vec3(0, 0, 1), frame->up);
    double r[9], up[3], t_mm[3];
    vec3_to_array(frame->up, up);
    for (int i = 0; i < 3; i++) {
        vec3_to_array(rotation.row[i], r + 3 * i);
        r[3 * i + 2] = frame->has_pose ? r[3 * i + 2] : up[i];
    }
    add_numbers(entry, "cam_R_w2c", r, COUNT_OF(r));
    if (frame->has_pose) {
        find_translation(&frame->camera_to_world, t_mm);
        add_numbers(entry, "cam_t_w2c", t_mm, COUNT_OF(t_mm));
    }
    if (frame->has_up)
        add_numbers(entry, "up", up, COUNT_OF(up));
    else
        cJSON_AddFalseToObject(entry, "up");
}

cJSON *scene_camera_describe(const struct frame *frame)
{
    const struct camera *camera = &frame->camera;
    double k[9] = {camera->fx, 0, camera->cx, 0, camera->fy, camera->cy, 0, 0, 1};
    cJSON *entry = cJSON_CreateObject();
    add_numbers(entry, "cam_K", k, COUNT_OF(k));
    json_add_integer(entry, "depth_scale", 1);
    if (frame->has_up || frame->has_pose)
        describe_world(entry, frame);
    cJSON *stamp = cJSON_AddObjectToObject(entry, "stamp");
    json_add_integer(stamp, "sec", frame->stamp_ns / NS_PER_S);
    json_add_integer(stamp, "nanosec", frame->stamp_ns % NS_PER_S);
    if (!frame->has_colour)
        cJSON_AddFalseToObject(entry, "has_colour");
    if (frame->frame_id[0])
        json_add_text(entry, "frame_id", frame->frame_id);
    if (frame->world_frame_id[0])
        json_add_text(entry, "world_frame_id", frame->world_frame_id);
    return entry;
}
