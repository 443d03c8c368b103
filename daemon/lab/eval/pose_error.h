/* How far a pose is from the true one, measured on the vertices of SCENE/meshes/LABEL.ply, in millimetres.
 * SCENE/meshes/info.json gives each label's "diameter", in metres, and whether it is "symmetric". */
#pragma once

#include "lab/mesh_file.h"

/* Start from zero. */
struct true_shape {
    struct mesh mesh;
    double diameter_m;
    bool is_symmetric;
};

int true_shape_read(struct true_shape *shape, const char *scene, const char *label, struct error *error);
void true_shape_clear(struct true_shape *shape);

/* ADD, the mean distance that a vertex is off or, for a symmetric object, the Hausdorff distance between the
 * two sets of vertices. Infinite if the two poses are over a diameter apart. */
double pose_error_m(const struct true_shape *shape, const struct kinectd_pose *found,
                    const struct kinectd_pose *truth);
