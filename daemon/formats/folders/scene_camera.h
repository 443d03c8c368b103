/* One frame's entry in a BOP scene's scene_camera.json, with the members that kinectd adds: "stamp", "up",
 * "has_colour", "frame_id" and "world_frame_id". */
#pragma once

#include <cjson/cJSON.h>

#include "base/frame.h"

struct scene_camera {
    struct camera intrinsics;
    double depth_scale; /* as written; 0 if it is absent */
    int64_t stamp_ns;
    bool has_stamp, lacks_colour, has_pose;
    enum scene_up {
        SCENE_UP_NONE,
        SCENE_UP_CLAIMED, /* by the world's z, which BOP does not promise to be up */
        SCENE_UP_KNOWN,
    } up_kind;
    struct vec3 up;
    struct pose camera_to_world;           /* without a pose, its rotation alone */
    const char *frame_id, *world_frame_id; /* NULL, or texts for scene_camera_clear to free */
};

int scene_camera_parse(const cJSON *json, struct scene_camera *camera, struct error *error);
void scene_camera_clear(struct scene_camera *camera);

/* Millimetres a step. No depth is stored in micrometres or in decimetres, so such a scale is in the units of
 * other programs: metres a step, or steps a metre. */
double scene_camera_mm_per_unit(const struct scene_camera *camera);

/* Sets the frame's stamp, up, pose and names. */
void scene_camera_apply(const struct scene_camera *camera, struct frame *frame);

cJSON *scene_camera_describe(const struct frame *frame);
