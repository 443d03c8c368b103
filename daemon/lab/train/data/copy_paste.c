/* The donor is turned about the camera and scaled until the floors meet. Every ray stays a ray, so the copy
 * has no gaps and hides what it should. */
#include "lab/train/data/copy_paste.h"

#include "vision/render/shapes.h"

#define MOST_SCALING 1.18F
#define SURROUNDINGS_M 0.3F
#define ABOVE_FLOOR_M 0.07F
#define LEAST_VISIBLE_SHARE 0.7F

struct cutout {
    struct upright_bounds own, surroundings; /* in the donor's frame */

    int count;
    struct {
        uint16_t pixel, depth_mm;
        uint8_t class_id;
    } points[CELLS_MOST_PIXELS];
};

static bool is_whole_in_view(const struct room *room, const struct upright_box *box)
{
    struct pose pose = upright_pose(box);
    for (int corner = 0; corner < 4; corner++) {
        struct vec3 inside =
            vec3((corner & 1 ? 0.4F : -0.4F) * box->depth_m, (corner & 2 ? 0.4F : -0.4F) * box->width_m, 0);
        if (isnan(room_clearance_m(room, pose_apply(&pose, inside))))
            return false;
    }
    return true;
}

static bool belongs(const struct cutout *cutout, struct vec3 point, int class_id)
{
    if (!upright_holds(&cutout->surroundings, point))
        return false;
    return class_id != NO_CLASS ||
           (point.z > ABOVE_FLOOR_M &&
            upright_holds(&cutout->own, vec3(point.x, point.y, ABOVE_FLOOR_M + CELL_M)));
}

/* Keeps the points that the room would show, and returns their share. */
static float trace(const struct room *donor, const struct room *room, struct pose back, struct cutout *cutout)
{
    struct mat3 to_donor =
        pose_compose(donor->frame.to_camera, pose_compose(back, room->frame.from_camera)).rotation;
    int hidden = 0;
    cutout->count = 0;
    for (int y = 0, pixel = 0; y < room->camera.height; y++)
        for (int x = 0; x < room->camera.width; x++, pixel++) {
            struct vec3 ray = mat3_apply(&to_donor, camera_lift(&room->camera, x, y, 1));
            int source = sight_pixel(&donor->camera, ray);
            if (source == SIGHT_OUT_OF_VIEW || room->depth_mm[pixel] == NO_DEPTH)
                continue;
            float depth_mm = donor->depth_mm[source] / ray.z;
            struct vec3 point = pose_apply(&donor->frame.from_camera, vec3_scale(ray, depth_mm / MM_PER_M));
            if (!belongs(cutout, point, donor->class_ids[source]))
                continue;
            if (depth_mm >= room->depth_mm[pixel]) {
                hidden++;
                continue;
            }
            cutout->points[cutout->count].pixel = pixel;
            cutout->points[cutout->count].depth_mm = (uint16_t)depth_mm;
            cutout->points[cutout->count++].class_id = donor->class_ids[source];
        }
    return (float)cutout->count / (float)(cutout->count + hidden + 1);
}

void copy_paste(const struct room *donor, struct random *random, struct room *room)
{
    float scale = room->frame.from_camera.position.z / donor->frame.from_camera.position.z;
    if (donor->instances.count == 0 || !donor->frame.has_floor ||
        !(scale < MOST_SCALING && scale > 1 / MOST_SCALING))
        return;
    const struct upright_box *box = &donor->instances.items[random_below(random, donor->instances.count)].box;
    if (!is_whole_in_view(donor, box))
        return;
    struct pose turn =
        pose_upright(vec3(0, 0, 0), room_random_bearing_rad(room, random) - atan2f(box->y, box->x));
    struct room_frame moved = room_frame_distorted(&(struct room_frame){POSE_IDENTITY, POSE_IDENTITY, true},
                                                   vec3(scale, scale, scale), turn);
    struct cutout cutout;
    cutout.own = upright_bounds(box, 0);
    cutout.surroundings = upright_bounds(box, SURROUNDINGS_M);
    if (trace(donor, room, moved.to_camera, &cutout) < LEAST_VISIBLE_SHARE)
        return;
    for (int i = 0; i < cutout.count; i++) {
        room->depth_mm[cutout.points[i].pixel] = cutout.points[i].depth_mm;
        room->class_ids[cutout.points[i].pixel] = cutout.points[i].class_id;
    }
    for (int i = 0; i < donor->instances.count && room->instances.count < ROOM_MOST_INSTANCES; i++) {
        struct instance instance = donor->instances.items[i];
        if (!upright_holds(&cutout.surroundings, upright_pose(&instance.box).position))
            continue;
        instance.box = upright_moved(&instance.box, &moved.from_camera);
        room->instances.items[room->instances.count++] = instance;
    }
}
