/* Divides what stands or lies on a plane into pieces, each of which may be one object. */
#pragma once

#include "vision/sensor/scene.h"
#include "vision/teach/showing/plan.h"

enum { NO_PIECE = 0 };

#define PIECE_SPECK_RAD2 0.0002F /* 55 pixels of a Kinect */

struct piece {
    int pixels, holes, flat_pixels;
    int cut_pixels; /* that border on pixels which are not allowed */
    struct kinectd_box2d box;
    struct vec3 centre;
    float spread_m; /* the root mean square distance of its points from the centre */
    float height_m; /* of its measured top */
    float length_m; /* the longest side of its upright bounds */
    bool stands;    /* it reaches down to the plane, and has level surface round its foot */
};

/* Start from zero. */
struct pieces {
    int count;          /* with NO_PIECE, which is empty */
    struct piece *list; /* by id; some may have no pixels */
    int32_t *ids;       /* by pixel */
    float *depths_m;    /* by pixel of a piece: measured, or else that of its nearest part or of the plane */

    struct plan *plan; /* scratch, from here on */
    uint8_t *kinds;
    int32_t *queue;
};

/* The scene must have been prepared with its one plane given. The other arguments are plan_label's. */
void pieces_find(struct pieces *pieces, const struct scene *scene, float distance_m, const uint8_t *allowed);
void pieces_clear(struct pieces *pieces);

/* Tall, and measured for the most part: its depth alone outlines it. */
bool piece_is_solid(const struct piece *piece);
