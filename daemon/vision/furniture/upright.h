/* The room's frame, and boxes that stand upright in it.
 * x is to the right, y ahead along the walls and z up, in metres from the floor beneath the camera. */
#pragma once

#include "vision/sensor/ground.h"

/* Training also stretches and mirrors rooms, so these two need not be rigid. */
struct room_frame {
    struct pose from_camera, to_camera;
    bool has_floor;
};

struct upright_box {
    float x, y, bottom, top;
    float depth_m, width_m; /* along the way that it faces, and across */
    float yaw_rad;          /* of that way, from x towards y */
};

struct room_frame room_frame_on(const struct ground *ground);

/* Stretched along its axes, which a negative factor mirrors, and then moved. */
struct room_frame room_frame_distorted(const struct room_frame *room, struct vec3 stretch, struct pose move);

/* Into another frame that has about the same up. */
struct upright_box upright_moved(const struct upright_box *box, const struct pose *change);

/* From the box's own frame, with x to its front and the origin in its middle. */
struct pose upright_pose(const struct upright_box *box);
struct vec3 upright_size_m(const struct upright_box *box);

/* The same solid, with its front 0 to 3 right angles further from x towards y. */
struct upright_box upright_with_front_turned(const struct upright_box *box, int quarter_turns);

/* Intersection over union. */
float upright_iou(const struct upright_box *a, const struct upright_box *b);

/* A box, made ready for testing many points. */
struct upright_bounds {
    struct pose to_box;
    struct vec3 half_m;
};

struct upright_bounds upright_bounds(const struct upright_box *box, float margin_m);

static inline bool upright_holds(const struct upright_bounds *bounds, struct vec3 point)
{
    struct vec3 local = pose_apply(&bounds->to_box, point);
    return fabsf(local.x) <= bounds->half_m.x && fabsf(local.y) <= bounds->half_m.y &&
           fabsf(local.z) <= bounds->half_m.z;
}
