#include "lab/eval/overlap.h"

#include "vision/furniture/upright.h"

#define UPRIGHT 0.94 /* the cosine of 20 degrees */

static double shared_length(double low, double length, double other_low, double other_length)
{
    return fmax(fmin(low + length, other_low + other_length) - fmax(low, other_low), 0);
}

double overlap_2d(const struct sighting *found, const struct sighting *label)
{
    const double *a = found->box2d, *b = label->box2d;
    double both = shared_length(a[0], a[2], b[0], b[2]) * shared_length(a[1], a[3], b[1], b[3]);
    return both > 0 ? both / (a[2] * a[3] + b[2] * b[3] - both) : 0;
}

static struct pose box_pose(const struct kinectd_box3d *box)
{
    return (struct pose){mat3_from_quaternion(box->orientation), vec3_from_array(box->center)};
}

/* In the box's own frame. */
static struct upright_box centred_box(const struct kinectd_box3d *box)
{
    struct vec3 size = vec3_from_array(box->size);
    return (struct upright_box){
        .bottom = -size.z / 2, .top = size.z / 2, .depth_m = size.x, .width_m = size.y};
}

double overlap_3d(const struct sighting *found, const struct sighting *label)
{
    if (!found->has_box3d || !label->has_box3d)
        return 0;
    const double *size = found->box3d.size;
    struct pose in_label = pose_compose(pose_invert(box_pose(&label->box3d)), box_pose(&found->box3d));
    if (!(fmin(size[0], fmin(size[1], size[2])) > 0 && fabsf(in_label.rotation.row[2].z) > UPRIGHT))
        return 0;
    struct upright_box true_box = centred_box(&label->box3d), box = centred_box(&found->box3d);
    box.x = in_label.position.x;
    box.y = in_label.position.y;
    box.bottom += in_label.position.z;
    box.top += in_label.position.z;
    box.yaw_rad = arc_tangent(in_label.rotation.row[1].x, in_label.rotation.row[0].x);
    return upright_iou(&box, &true_box);
}

bool overlap_spot(const struct sighting *found, const struct sighting *label)
{
    const double *a = found->box3d.center, *b = label->spot.center;
    return found->has_box3d && hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]) < label->spot.radius_m;
}
