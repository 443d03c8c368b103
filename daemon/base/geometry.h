/* Points, rotations and rigid motions. */
#pragma once

#include "base/numbers.h"
#include "protocol/detection.h"

struct vec3 {
    float x, y, z;
};

struct mat3 {
    struct vec3 row[3];
};

/* Takes a point p to rotation * p + position. */
struct pose {
    struct mat3 rotation;
    struct vec3 position;
};

/* The points p with dot(normal, p) + offset_m = 0. The normal has length 1 and faces the camera. */
struct plane {
    struct vec3 normal;
    float offset_m;
};

#define MAT3_IDENTITY ((struct mat3){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}})
#define POSE_IDENTITY ((struct pose){.rotation = MAT3_IDENTITY})

static inline struct vec3 vec3(float x, float y, float z)
{
    return (struct vec3){x, y, z};
}

static inline struct vec3 vec3_add(struct vec3 a, struct vec3 b)
{
    return vec3(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline struct vec3 vec3_sub(struct vec3 a, struct vec3 b)
{
    return vec3(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline struct vec3 vec3_scale(struct vec3 a, float factor)
{
    return vec3(a.x * factor, a.y * factor, a.z * factor);
}

static inline struct vec3 vec3_min(struct vec3 a, struct vec3 b)
{
    return vec3(min_float(a.x, b.x), min_float(a.y, b.y), min_float(a.z, b.z));
}

static inline struct vec3 vec3_max(struct vec3 a, struct vec3 b)
{
    return vec3(max_float(a.x, b.x), max_float(a.y, b.y), max_float(a.z, b.z));
}

static inline float vec3_dot(struct vec3 a, struct vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vec3 vec3_cross(struct vec3 a, struct vec3 b)
{
    return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline float vec3_length(struct vec3 a)
{
    return sqrtf(vec3_dot(a, a));
}

/* The zero vector stays zero. */
static inline struct vec3 vec3_unit(struct vec3 a)
{
    float length = vec3_length(a);
    return length > 0 ? vec3_scale(a, 1 / length) : a;
}

static inline struct vec3 mat3_apply(const struct mat3 *m, struct vec3 a)
{
    return vec3(vec3_dot(m->row[0], a), vec3_dot(m->row[1], a), vec3_dot(m->row[2], a));
}

static inline struct vec3 pose_apply(const struct pose *pose, struct vec3 point)
{
    return vec3_add(mat3_apply(&pose->rotation, point), pose->position);
}

static inline float plane_height_m(const struct plane *plane, struct vec3 point)
{
    return vec3_dot(plane->normal, point) + plane->offset_m;
}

static inline struct vec3 vec3_from_array(const double array[3])
{
    return vec3((float)array[0], (float)array[1], (float)array[2]);
}

static inline void vec3_to_array(struct vec3 a, double array[3])
{
    array[0] = a.x;
    array[1] = a.y;
    array[2] = a.z;
}

struct mat3 mat3_transpose(struct mat3 m);
struct mat3 mat3_multiply(struct mat3 a, struct mat3 b);

/* A turn about `axis_rad`, by its length. */
struct mat3 mat3_rotation(struct vec3 axis_rad);

/* The shortest turn that takes one unit vector to another. */
struct mat3 mat3_rotation_between(struct vec3 from, struct vec3 to);

float mat3_angle_between_rad(struct mat3 a, struct mat3 b);

/* The axis of the turn from one orientation to another, times its angle. */
struct vec3 mat3_turn_between_rad(struct mat3 from, struct mat3 to);

/* `rotation` and then the turn. Unlike a product, it can be repeated without rounding building up into a
 * skew. */
struct mat3 mat3_turned(struct mat3 rotation, struct vec3 axis_rad);

/* Quaternions are x, y, z, w. */
struct mat3 mat3_from_quaternion(const double quaternion[4]);
void mat3_to_quaternion(struct mat3 rotation, double quaternion[4]);

/* `second` after `first`. */
struct pose pose_compose(struct pose second, struct pose first);
struct pose pose_invert(struct pose pose);

/* `from` at a share of 0 and `to` at 1, along a straight line and about one axis. Other shares extrapolate.
 */
struct pose pose_interpolate(struct pose from, struct pose to, float share);

bool poses_are_near(struct pose a, struct pose b, float most_m, float most_rad);
struct pose pose_from_message(const struct kinectd_pose *pose);
struct kinectd_pose pose_to_message(struct pose pose);

/* A box of this size, centred on the pose's origin and along its axes. */
struct kinectd_box3d box3d_at(struct pose pose, struct vec3 size_m);

float box2d_overlap(struct kinectd_box2d a, struct kinectd_box2d b); /* intersection over union */
