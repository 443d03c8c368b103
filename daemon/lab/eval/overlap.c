#include "lab/eval/overlap.h"

#include "base/geometry.h"

#define UPRIGHT 0.94 /* the cosine of 20 degrees */

enum { MOST_CORNERS = 4 << 4 }; /* a cut at most doubles them, even if rounding makes the outline dent */

struct outline {
    int count;
    double corners[MOST_CORNERS][2];
};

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

/* Keeps the part where sign * coordinate <= limit. */
static struct outline cut(const struct outline *whole, int axis, double sign, double limit)
{
    struct outline part = {0};
    for (int i = 0; i < whole->count; i++) {
        const double *from = whole->corners[i], *to = whole->corners[(i + 1) % whole->count];
        double from_excess = sign * from[axis] - limit, to_excess = sign * to[axis] - limit;
        if (from_excess <= 0)
            memcpy(part.corners[part.count++], from, sizeof *part.corners);
        if ((from_excess <= 0) != (to_excess <= 0)) {
            double share = from_excess / (from_excess - to_excess), *crossing = part.corners[part.count++];
            crossing[0] = from[0] + share * (to[0] - from[0]);
            crossing[1] = from[1] + share * (to[1] - from[1]);
        }
    }
    return part;
}

static double area(const struct outline *outline)
{
    double twice = 0;
    for (int i = 0; i < outline->count; i++) {
        const double *from = outline->corners[i], *to = outline->corners[(i + 1) % outline->count];
        twice += from[0] * to[1] - from[1] * to[0];
    }
    return fabs(twice) / 2;
}

static struct pose box_pose(const struct kinectd_box3d *box)
{
    return (struct pose){mat3_from_quaternion(box->orientation), vec3_from_array(box->center)};
}

double overlap_3d(const struct sighting *found, const struct sighting *label)
{
    if (!found->has_box3d || !label->has_box3d)
        return 0;
    const double *size = found->box3d.size, *true_size = label->box3d.size;
    struct pose in_label = pose_compose(pose_invert(box_pose(&label->box3d)), box_pose(&found->box3d));
    if (!(fmin(size[0], fmin(size[1], size[2])) > 0 && fabsf(in_label.rotation.row[2].z) > UPRIGHT))
        return 0;

    static const int signs[4][2] = {{1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    struct outline outline = {.count = 4};
    for (int i = 0; i < outline.count; i++) {
        struct vec3 corner =
            pose_apply(&in_label, vec3(signs[i][0] * size[0] / 2, signs[i][1] * size[1] / 2, 0));
        outline.corners[i][0] = corner.x;
        outline.corners[i][1] = corner.y;
    }
    for (int side = 0; side < 4; side++)
        outline = cut(&outline, side / 2, side % 2 ? -1 : 1, true_size[side / 2] / 2);
    double both = area(&outline) *
                  shared_length(in_label.position.z - size[2] / 2, size[2], -true_size[2] / 2, true_size[2]);
    return both / (size[0] * size[1] * size[2] + true_size[0] * true_size[1] * true_size[2] - both);
}
