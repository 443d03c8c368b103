/* The full-resolution template: points on the side of an object that one view shows. */
#pragma once

#include "vision/sensor/surface.h"

enum { VIEW_POINTS = 256 };

/* The cosine between a normal and the line of sight, below which a Kinect measures little. */
#define LEAST_FACING 0.15F

/* Any multiple of 32 points from the start covers the surface evenly. */
struct view_cloud {
    float x[VIEW_POINTS], y[VIEW_POINTS], z[VIEW_POINTS];
    float normal_x[VIEW_POINTS], normal_y[VIEW_POINTS], normal_z[VIEW_POINTS];
    struct tint tints[VIEW_POINTS];
};

static inline struct vec3 cloud_point(const struct view_cloud *cloud, int i)
{
    return vec3(cloud->x[i], cloud->y[i], cloud->z[i]);
}

static inline struct vec3 cloud_normal(const struct view_cloud *cloud, int i)
{
    return vec3(cloud->normal_x[i], cloud->normal_y[i], cloud->normal_z[i]);
}

static inline void cloud_put(struct view_cloud *cloud, int i, struct vec3 point, struct vec3 normal,
                             struct tint tint)
{
    cloud->x[i] = point.x;
    cloud->y[i] = point.y;
    cloud->z[i] = point.z;
    cloud->normal_x[i] = normal.x;
    cloud->normal_y[i] = normal.y;
    cloud->normal_z[i] = normal.z;
    cloud->tints[i] = tint;
}
