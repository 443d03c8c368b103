/* The overlap of two boxes is the height that they share times the area of one footprint clipped to the
 * other, by the Sutherland-Hodgman algorithm. */
#include "vision/furniture/upright.h"

#include <string.h>

/* Each of four cuts adds at most one corner to a convex outline; the rest is room for rounding. */
enum { MOST_CORNERS = 16 };

struct room_frame room_frame_on(const struct ground *ground)
{
    struct vec3 up = ground->floor.normal;
    struct pose from_camera = {{{vec3_cross(ground->ahead, up), ground->ahead, up}},
                               vec3(0, 0, ground->floor.offset_m)};
    return (struct room_frame){from_camera, pose_invert(from_camera), ground->has_level};
}

static struct pose stretching(float x, float y, float z)
{
    return (struct pose){.rotation = {{{x, 0, 0}, {0, y, 0}, {0, 0, z}}}};
}

struct room_frame room_frame_distorted(const struct room_frame *room, struct vec3 stretch, struct pose move)
{
    struct pose there = pose_compose(move, stretching(stretch.x, stretch.y, stretch.z));
    struct pose back =
        pose_compose(stretching(1 / stretch.x, 1 / stretch.y, 1 / stretch.z), pose_invert(move));
    return (struct room_frame){pose_compose(there, room->from_camera), pose_compose(room->to_camera, back),
                               room->has_floor};
}

struct upright_box upright_moved(const struct upright_box *box, const struct pose *change)
{
    struct pose pose = pose_compose(*change, upright_pose(box));
    struct mat3 axes = mat3_transpose(pose.rotation);
    float half_m = (box->top - box->bottom) / 2 * axes.row[2].z;
    return (struct upright_box){.x = pose.position.x,
                                .y = pose.position.y,
                                .bottom = pose.position.z - half_m,
                                .top = pose.position.z + half_m,
                                .depth_m = box->depth_m * vec3_length(axes.row[0]),
                                .width_m = box->width_m * vec3_length(axes.row[1]),
                                .yaw_rad = arc_tangent(axes.row[0].y, axes.row[0].x)};
}

struct pose upright_pose(const struct upright_box *box)
{
    float cosine = cosf(box->yaw_rad), sine = sinf(box->yaw_rad);
    return (struct pose){{{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}}},
                         vec3(box->x, box->y, (box->bottom + box->top) / 2)};
}

struct vec3 upright_size_m(const struct upright_box *box)
{
    return vec3(box->depth_m, box->width_m, box->top - box->bottom);
}

struct upright_box upright_with_front_turned(const struct upright_box *box, int quarter_turns)
{
    struct upright_box turned = *box;
    turned.yaw_rad += quarter_turns * (PI_F / 2);
    turned.depth_m = quarter_turns % 2 ? box->width_m : box->depth_m;
    turned.width_m = quarter_turns % 2 ? box->depth_m : box->width_m;
    return turned;
}

static float upright_volume(const struct upright_box *box)
{
    return box->depth_m * box->width_m * (box->top - box->bottom);
}

/* Keeps the part of the outline with x up to `limit`, then turns it by a right angle for the next cut. */
static int cut_and_turn(struct vec3 *corners, int count, float limit)
{
    struct vec3 kept[MOST_CORNERS];
    int kept_count = 0;
    for (int i = 0; i < count && kept_count + 2 <= MOST_CORNERS; i++) {
        struct vec3 from = corners[i], to = corners[(i + 1) % count];
        if (from.x <= limit)
            kept[kept_count++] = vec3(from.y, -from.x, 0);
        if ((from.x <= limit) != (to.x <= limit))
            kept[kept_count++] =
                vec3(from.y + (to.y - from.y) * (limit - from.x) / (to.x - from.x), -limit, 0);
    }
    memcpy(corners, kept, kept_count * sizeof *kept);
    return kept_count;
}

static float upright_shared_volume(const struct upright_box *a, const struct upright_box *b)
{
    float height_m = min_float(a->top, b->top) - max_float(a->bottom, b->bottom);
    float reach_m = (a->depth_m + a->width_m + b->depth_m + b->width_m) / 2;
    if (height_m <= 0 || square(a->x - b->x) + square(a->y - b->y) > square(reach_m))
        return 0;
    struct pose into_b = pose_compose(pose_invert(upright_pose(b)), upright_pose(a));
    struct vec3 corners[MOST_CORNERS];
    int count = 4;
    for (int i = 0; i < count; i++)
        corners[i] = pose_apply(&into_b, vec3(a->depth_m * (i == 0 || i == 3 ? 0.5F : -0.5F),
                                              a->width_m * (i < 2 ? 0.5F : -0.5F), 0));
    for (int side = 0; side < 4; side++)
        count = cut_and_turn(corners, count, (side % 2 ? b->width_m : b->depth_m) / 2);
    float twice_area = 0;
    for (int i = 0; i < count; i++)
        twice_area += vec3_cross(corners[i], corners[(i + 1) % count]).z;
    return fabsf(twice_area) / 2 * height_m;
}

float upright_iou(const struct upright_box *a, const struct upright_box *b)
{
    float shared = upright_shared_volume(a, b);
    return shared > 0 ? shared / (upright_volume(a) + upright_volume(b) - shared) : 0;
}

struct upright_bounds upright_bounds(const struct upright_box *box, float margin_m)
{
    return (struct upright_bounds){
        pose_invert(upright_pose(box)),
        vec3_add(vec3_scale(upright_size_m(box), 0.5F), vec3(margin_m, margin_m, margin_m))};
}
