/* A pinhole camera. Whole pixel coordinates name pixel centres. */
#pragma once

#include <stddef.h>

#include "base/geometry.h"
#include "protocol/error.h"

enum { CAMERA_MAX_SIDE_PX = 4096 };

struct camera {
    int width, height;
    float fx, fy, cx, cy;
};

/* The colour camera of a Kinect v1, whose pixel grid registered depth shares. */
#define CAMERA_KINECT ((struct camera){640, 480, 525, 525, 319.5F, 239.5F})

/* Refuses sizes past the limit, and intrinsics that no real camera of this size has. */
int camera_check(const struct camera *camera, struct error *error);

/* Whether each pixel of one looks where the other's does. */
bool cameras_share_grid(const struct camera *a, const struct camera *b);

static inline size_t camera_pixels(const struct camera *camera)
{
    return (size_t)camera->width * (size_t)camera->height;
}

static inline struct vec3 camera_lift(const struct camera *camera, float x_px, float y_px, float depth_m)
{
    return vec3((x_px - camera->cx) / camera->fx * depth_m, (y_px - camera->cy) / camera->fy * depth_m,
                depth_m);
}

/* Pixel coordinates in x and y, depth in z. The point must be in front of the camera. */
static inline struct vec3 camera_project(const struct camera *camera, struct vec3 point)
{
    float nearness = 1 / point.z;
    return vec3(camera->fx * point.x * nearness + camera->cx, camera->fy * point.y * nearness + camera->cy,
                point.z);
}
