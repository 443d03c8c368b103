/* The normal equations of one step of ICP. */
#pragma once

#include "vision/models/silhouette.h"
#include "vision/models/view_cloud.h"

struct icp_step {
    const struct rgbd_image *image;
    const struct view_cloud *cloud;
    const struct silhouette *silhouette;
    int point_count;      /* a multiple of 32 */
    int silhouette_count; /* 0, or a multiple of 16 */
    struct pose pose;     /* the cloud's origin is its middle */
    float radius_m;       /* no point is farther from the origin */
    float gate_m;         /* points farther than this from the measured surface are left out */
};

/* A point's row has the derivatives of its distance from the surface by a turn of 1 / radius_m radians about
 * each axis and by a shift along each, then that distance over gate_m; all times ICP_UNIT. */
enum { ICP_COLUMNS = 7, ICP_UNIT = 1500 };

struct icp_sums {
    int32_t products[ICP_COLUMNS][ICP_COLUMNS]; /* the lower triangle; the rest is 0 */
    int32_t near;                               /* points within the gate */
    int32_t floating;                           /* points in front of it: the camera sees through them */
};
