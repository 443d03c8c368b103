#include "vision/world/solid.h"

struct vec3 solid_local(const struct solid *solid, struct vec3 point)
{
    struct vec3 offset = vec3_sub(point, solid->pose.position);
    const struct vec3 *rows = solid->pose.rotation.row;
    return vec3_add(vec3_add(vec3_scale(rows[0], offset.x), vec3_scale(rows[1], offset.y)),
                    vec3_scale(rows[2], offset.z));
}

bool solid_holds(const struct solid *solid, struct vec3 point, float margin_m)
{
    struct vec3 inside = solid_local(solid, point);
    return fabsf(inside.x) < solid->size_m.x / 2 + margin_m &&
           fabsf(inside.y) < solid->size_m.y / 2 + margin_m &&
           fabsf(inside.z) < solid->size_m.z / 2 + margin_m;
}

struct kinectd_box2d solid_outline(const struct solid *solid, const struct camera *camera)
{
    const float nearest_m = 0.05F;
    struct vec3 low = {INFINITY, INFINITY, 0}, high = {-INFINITY, -INFINITY, 0},
                half = vec3_scale(solid->size_m, 0.5F);
    for (int corner = 0; corner < 8; corner++) {
        struct vec3 point =
            pose_apply(&solid->pose, vec3(corner & 1 ? half.x : -half.x, corner & 2 ? half.y : -half.y,
                                          corner & 4 ? half.z : -half.z));
        struct vec3 pixel = camera_project(camera, vec3(point.x, point.y, max_float(point.z, nearest_m)));
        pixel.z = point.z;
        low = vec3_min(low, pixel);
        high = vec3_max(high, pixel);
    }
    if (!(high.z > nearest_m))
        return (struct kinectd_box2d){0};
    int left = (int)clamp_float(low.x, 0, (float)camera->width),
        top = (int)clamp_float(low.y, 0, (float)camera->height);
    return (struct kinectd_box2d){left, top, (int)clamp_float(high.x + 1, 0, (float)camera->width) - left,
                                  (int)clamp_float(high.y + 1, 0, (float)camera->height) - top};
}

struct solid detection_solid(const struct kinectd_detection *detection)
{
    const struct kinectd_box3d *box = &detection->box3d;
    return (struct solid){{mat3_from_quaternion(box->orientation), vec3_from_array(box->center)},
                          vec3_from_array(box->size)};
}

/* Each of its four 3 by 3 blocks B becomes R B R'. */
static void turn_covariance(const struct mat3 *rotation, double covariance[36])
{
    for (int block = 0; block < 4; block++) {
        double *corner = &covariance[block / 2 * 18 + block % 2 * 3];
        struct mat3 part = {
            {vec3_from_array(corner), vec3_from_array(corner + 6), vec3_from_array(corner + 12)}};
        part = mat3_multiply(mat3_multiply(*rotation, part), mat3_transpose(*rotation));
        for (int row = 0; row < 3; row++)
            vec3_to_array(part.row[row], corner + 6 * row);
    }
}

void detection_place(struct kinectd_detection *detection, struct solid box)
{
    struct pose motion = pose_compose(box.pose, pose_invert(detection_solid(detection).pose));
    detection->box3d = box3d_at(box.pose, box.size_m);
    if (detection->has_pose)
        detection->pose = pose_to_message(pose_compose(motion, pose_from_message(&detection->pose)));
}

struct kinectd_detection detection_moved(struct kinectd_detection detection, struct pose motion)
{
    struct solid box = detection_solid(&detection);
    detection_place(&detection, (struct solid){pose_compose(motion, box.pose), box.size_m});
    if (detection.has_covariance)
        turn_covariance(&motion.rotation, detection.covariance);
    struct vec3 normal = mat3_apply(&motion.rotation, vec3_from_array(detection.support.normal));
    vec3_to_array(normal, detection.support.normal);
    detection.support.offset_m -= vec3_dot(normal, motion.position);
    return detection;
}
