/* Oriented boxes, and detections as rigid things. */
#pragma once

#include "base/camera.h"

/* A box about its pose's origin, along its axes. */
struct solid {
    struct pose pose;
    struct vec3 size_m;
};

/* A point in the box's own frame. */
struct vec3 solid_local(const struct solid *solid, struct vec3 point);

bool solid_holds(const struct solid *solid, struct vec3 point, float margin_m);

/* The pixels that a box of the optical frame may cover, within the picture. It may be empty. */
struct kinectd_box2d solid_outline(const struct solid *solid, const struct camera *camera);

struct solid detection_solid(const struct kinectd_detection *detection);

/* Sets the box, and takes the pose along with it. */
void detection_place(struct kinectd_detection *detection, struct solid box);

/* The same detection in another frame: its box, pose, covariance and support. */
struct kinectd_detection detection_moved(struct kinectd_detection detection, struct pose motion);
