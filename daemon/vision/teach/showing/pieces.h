/* Splits what rises above a plane into pieces that are apart when seen from above. From there, holes in the
 * depth and parts that hide each other do not break an object up. */
#pragma once

#include "base/frame.h"
#include "vision/sensor/surface.h"

enum { NO_PIECE = 0 };

#define PIECES_FARTHEST_M 3.0F
#define PIECE_SPECK_RAD2 0.0002F /* 55 pixels of a Kinect */

struct piece {
    int pixels;
    struct kinectd_box2d box;
    struct vec3 centre;
    float spread_m; /* the root mean square distance of its points from the centre */
    float height_m; /* of its top */
    float length_m; /* the longest side of its upright bounds */
    bool stands;    /* it reaches down to the plane, and has level surface round its foot */
};

/* Start from zero. */
struct pieces {
    int count;          /* with NO_PIECE, which is empty */
    struct piece *list; /* by id; some may have no pixels */
    int32_t *ids;       /* by pixel */
    int32_t *squares;   /* by pixel, on the plan */
    struct plan *plan;
};

/* `distance_m` is about how far away they are. If `allowed` is not NULL, only the pixels where it is not 0
 * count. */
void pieces_find(struct pieces *pieces, const struct surface *surface, const struct plane *plane,
                 float distance_m, const uint8_t *allowed);
void pieces_clear(struct pieces *pieces);
