/* How far a pose is from the true one, measured on the vertices of SCENE/meshes/LABEL.ply, in millimetres.
 * SCENE/meshes/info.json gives each label's "diameter", in metres, and whether it is "symmetric". */
#pragma once

#include "lab/mesh_file.h"

/* Set the first two, and zero the rest. */
struct pose_judge {
    const char *scene, *label;
    struct mesh mesh;
    double diameter_m;
    bool is_symmetric;
};

/* Reads the files, unless it has done so. */
int pose_judge_load(struct pose_judge *judge, struct error *error);
void pose_judge_clear(struct pose_judge *judge);

/* The mean distance that a vertex is off or, for a symmetric object,
 * the widest gap between the two surfaces. */
double pose_judge_error_m(const struct pose_judge *judge, const struct kinectd_pose *found,
                          const struct kinectd_pose *truth);
