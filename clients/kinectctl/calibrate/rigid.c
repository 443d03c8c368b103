#include "clients/kinectctl/calibrate/rigid.h"

#include <string.h>

static const struct vector AXES[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static struct vector cross(struct vector a, struct vector b)
{
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct rotation rotation_of(double x, double y, double z, double w)
{
    double length = copysign(sqrt(x * x + y * y + z * z + w * w), w);
    return (struct rotation){{x / length, y / length, z / length}, w / length};
}

struct rotation rotation_from_vector(struct vector axis_rad)
{
    double angle_rad = vector_length(axis_rad);
    return (struct rotation){vector_times(angle_rad > 0 ? sin(angle_rad / 2) / angle_rad : 0, axis_rad),
                             cos(angle_rad / 2)};
}

struct vector rotation_to_vector(struct rotation rotation)
{
    double sine = vector_length(rotation.axis), angle_rad = 2 * atan2(sine, fabs(rotation.w));
    return vector_times(sine > 0 ? copysign(angle_rad / sine, rotation.w) : 0, rotation.axis);
}

struct rotation rotation_compose(struct rotation second, struct rotation first)
{
    struct vector axis = vector_step(cross(second.axis, first.axis), second.w, first.axis);
    return (struct rotation){vector_step(axis, first.w, second.axis),
                             second.w * first.w - vector_dot(second.axis, first.axis)};
}

struct rotation rotation_invert(struct rotation rotation)
{
    return (struct rotation){vector_times(-1, rotation.axis), rotation.w};
}

struct vector rotation_apply(struct rotation rotation, struct vector point)
{
    return vector_step(point, 2,
                       cross(rotation.axis, vector_step(cross(rotation.axis, point), rotation.w, point)));
}

struct rigid rigid_compose(struct rigid second, struct rigid first)
{
    return (struct rigid){rotation_compose(second.rotation, first.rotation),
                          vector_step(second.position, 1, rotation_apply(second.rotation, first.position))};
}

struct rigid rigid_invert(struct rigid rigid)
{
    struct rotation back = rotation_invert(rigid.rotation);
    return (struct rigid){back, vector_times(-1, rotation_apply(back, rigid.position))};
}

bool rigids_are_near(struct rigid a, struct rigid b, double most_m, double most_rad)
{
    struct rigid between = rigid_compose(rigid_invert(a), b);
    return vector_length(between.position) <= most_m &&
           vector_length(rotation_to_vector(between.rotation)) <= most_rad;
}

void rigid_to_numbers(struct rigid rigid, double numbers[RIGID_NUMBERS])
{
    struct vector at = rigid.position, axis = rigid.rotation.axis;
    struct rotation turn = rotation_of(axis.x, axis.y, axis.z, rigid.rotation.w);
    memcpy(numbers, (double[]){at.x, at.y, at.z, turn.axis.x, turn.axis.y, turn.axis.z, turn.w},
           RIGID_NUMBERS * sizeof *numbers);
}

static struct rotation turn_about(struct rotation rotation, int axis, double angle_rad)
{
    return angle_rad == 0
               ? rotation
               : rotation_compose(rotation, rotation_from_vector(vector_times(angle_rad, AXES[axis])));
}

struct vector rotation_error(struct rotation reference, struct rotation seen, const int symmetry[3])
{
    int folds[3], free_axis = -1;
    for (int axis = 0; axis < 3; axis++) {
        if (symmetry[axis] == 0 && free_axis >= 0)
            return (struct vector){0}; /* a ball */
        free_axis = symmetry[axis] ? free_axis : axis;
        folds[axis] = symmetry[axis] ? symmetry[axis] : 1;
    }
    struct rotation between = rotation_compose(rotation_invert(reference), seen), least = between;
    for (int choice = 0; choice < folds[0] * folds[1] * folds[2]; choice++) {
        struct rotation turned = between;
        for (int axis = 0, rest = choice; axis < 3; rest /= folds[axis++])
            turned = turn_about(turned, axis, 2 * M_PI * (rest % folds[axis]) / folds[axis]);
        /* Where any angle looks the same, the twist about that axis is taken out whole. */
        if (free_axis >= 0)
            turned =
                turn_about(turned, free_axis, -2 * atan2(vector_dot(turned.axis, AXES[free_axis]), turned.w));
        least = fabs(turned.w) > fabs(least.w) ? turned : least;
    }
    return rotation_to_vector(least);
}
