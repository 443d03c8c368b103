/* The normal equations of one step of alignment. */
#pragma once

#include "vision/objects/match/rim.h"
#include "vision/objects/match/view_cloud.h"

struct align_step {
    const struct rgbd_image *image;
    const struct view_cloud *cloud;
    const struct rim *rim;
    int point_count;  /* a multiple of 32 */
    int rim_count;    /* 0, or a multiple of 16 */
    struct pose pose; /* the cloud's origin is its middle */
    float radius_m;   /* no point is farther from the origin */
    float gate_m;     /* points farther than this from the measured surface are left out */
};

/* A point's row has the derivatives of its distance from the surface by a turn of 1 / radius_m radians about
 * each axis and by a shift along each, then that distance over gate_m; all times ALIGN_UNIT. */
enum { ALIGN_COLUMNS = 7, ALIGN_UNIT = 1500 };

struct align_sums {
    int32_t products[ALIGN_COLUMNS][ALIGN_COLUMNS]; /* the lower triangle; the rest is 0 */
    int32_t near;                                   /* points within the gate */
    int32_t floating;                               /* points in front of it: the camera sees through them */
};
