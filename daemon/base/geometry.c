#include "base/geometry.h"

struct mat3 mat3_transpose(struct mat3 m)
{
    const struct vec3 *r = m.row;
    return (struct mat3){{{r[0].x, r[1].x, r[2].x}, {r[0].y, r[1].y, r[2].y}, {r[0].z, r[1].z, r[2].z}}};
}

struct mat3 mat3_multiply(struct mat3 a, struct mat3 b)
{
    struct mat3 columns = mat3_transpose(b), product;
    for (int i = 0; i < 3; i++)
        product.row[i] = mat3_apply(&columns, a.row[i]);
    return product;
}

struct mat3 mat3_rotation(struct vec3 axis_rad)
{
    float half_rad = vec3_length(axis_rad) / 2;
    struct vec3 part = vec3_scale(vec3_unit(axis_rad), sinf(half_rad));
    return mat3_from_quaternion((double[]){part.x, part.y, part.z, cosf(half_rad)});
}

struct mat3 mat3_rotation_between(struct vec3 from, struct vec3 to)
{
    const float opposite = 1e-6F;
    struct vec3 axis = vec3_cross(from, to);
    float one_plus_cosine = 1 + vec3_dot(from, to);
    if (one_plus_cosine < opposite) /* any axis across them serves */
        axis = vec3_cross(from, fabsf(from.x) < fabsf(from.y) ? vec3(1, 0, 0) : vec3(0, 1, 0));
    return mat3_from_quaternion((double[]){axis.x, axis.y, axis.z, one_plus_cosine});
}

float mat3_angle_between_rad(struct mat3 a, struct mat3 b)
{
    double turn[4];
    mat3_to_quaternion(mat3_multiply(a, mat3_transpose(b)), turn);
    return 2 * arc_tangent(vec3_length(vec3_from_array(turn)), (float)turn[3]);
}

struct vec3 mat3_turn_between_rad(struct mat3 from, struct mat3 to)
{
    double quaternion[4];
    mat3_to_quaternion(mat3_multiply(to, mat3_transpose(from)), quaternion);
    struct vec3 axis = vec3_from_array(quaternion);
    float angle_rad = 2 * arc_tangent(vec3_length(axis), fabs(quaternion[3]));
    return vec3_scale(vec3_unit(axis), quaternion[3] < 0 ? -angle_rad : angle_rad);
}

struct mat3 mat3_turned(struct mat3 rotation, struct vec3 axis_rad)
{
    double quaternion[4];
    mat3_to_quaternion(mat3_multiply(mat3_rotation(axis_rad), rotation), quaternion);
    return mat3_from_quaternion(quaternion);
}

struct mat3 mat3_from_quaternion(const double quaternion[4])
{
    double x = quaternion[0], y = quaternion[1], z = quaternion[2], w = quaternion[3];
    double s = 2 / (x * x + y * y + z * z + w * w);
    return (struct mat3){{
        vec3_from_array((double[]){1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)}),
        vec3_from_array((double[]){s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)}),
        vec3_from_array((double[]){s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)}),
    }};
}

void mat3_to_quaternion(struct mat3 rotation, double quaternion[4])
{
    /* Each row is the quaternion times four times one of its parts; the largest part divides best. */
    const struct vec3 *r = rotation.row;
    const double scaled[4][4] = {
        {1 + r[0].x - r[1].y - r[2].z, r[0].y + r[1].x, r[0].z + r[2].x, r[2].y - r[1].z},
        {r[0].y + r[1].x, 1 - r[0].x + r[1].y - r[2].z, r[1].z + r[2].y, r[0].z - r[2].x},
        {r[0].z + r[2].x, r[1].z + r[2].y, 1 - r[0].x - r[1].y + r[2].z, r[1].x - r[0].y},
        {r[2].y - r[1].z, r[0].z - r[2].x, r[1].x - r[0].y, 1 + r[0].x + r[1].y + r[2].z},
    };
    int best = 0;
    for (int i = 1; i < 4; i++)
        if (scaled[i][i] > scaled[best][best])
            best = i;
    const double *q = scaled[best];
    double length = copysign(sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]), q[3]);
    for (int i = 0; i < 4; i++)
        quaternion[i] = q[i] / length;
}

struct pose pose_compose(struct pose second, struct pose first)
{
    return (struct pose){mat3_multiply(second.rotation, first.rotation), pose_apply(&second, first.position)};
}

struct pose pose_invert(struct pose pose)
{
    struct mat3 back = mat3_transpose(pose.rotation);
    return (struct pose){back, vec3_scale(mat3_apply(&back, pose.position), -1)};
}

struct pose pose_interpolate(struct pose from, struct pose to, float share)
{
    struct vec3 turn_rad = mat3_turn_between_rad(from.rotation, to.rotation);
    return (struct pose){mat3_turned(from.rotation, vec3_scale(turn_rad, share)),
                         vec3_add(from.position, vec3_scale(vec3_sub(to.position, from.position), share))};
}

struct pose pose_from_message(const struct kinectd_pose *pose)
{
    return (struct pose){mat3_from_quaternion(pose->orientation), vec3_from_array(pose->position)};
}

struct kinectd_pose pose_to_message(struct pose pose)
{
    struct kinectd_pose message;
    vec3_to_array(pose.position, message.position);
    mat3_to_quaternion(pose.rotation, message.orientation);
    return message;
}

struct kinectd_box3d box3d_at(struct pose pose, struct vec3 size_m)
{
    struct kinectd_box3d box;
    vec3_to_array(pose.position, box.center);
    vec3_to_array(size_m, box.size);
    mat3_to_quaternion(pose.rotation, box.orientation);
    return box;
}

float box2d_overlap(struct kinectd_box2d a, struct kinectd_box2d b)
{
    int width = min_int(a.x + a.width, b.x + b.width) - max_int(a.x, b.x);
    int height = min_int(a.y + a.height, b.y + b.height) - max_int(a.y, b.y);
    if (width <= 0 || height <= 0)
        return 0;
    return (float)(width * height) / (float)(a.width * a.height + b.width * b.height - width * height);
}

bool poses_are_near(struct pose a, struct pose b, float most_m, float most_rad)
{
    struct vec3 gap = vec3_sub(a.position, b.position);
    return vec3_dot(gap, gap) < square(most_m) && mat3_angle_between_rad(a.rotation, b.rotation) < most_rad;
}
