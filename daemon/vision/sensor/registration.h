/* From a Kinect's disparities to millimetres on the colour camera's pixel grid: each depth pixel is moved to
 * where the colour camera sees it, and the nearest surface wins. */
#pragma once

#include <stdint.h>

enum { KINECT_WIDTH = 640, KINECT_HEIGHT = 480, KINECT_PIXELS = KINECT_WIDTH * KINECT_HEIGHT };
enum {
    KINECT_DISPARITY_BITS = 11,
    KINECT_DISPARITIES = 1 << KINECT_DISPARITY_BITS,
    KINECT_FARTHEST_MM = 10000
};

/* As libfreenect derives them from a unit's calibration. Columns and shifts are in 1/256 pixel. */
struct registration_tables {
    const uint16_t *mm_of_disparity; /* KINECT_DISPARITIES of them */
    const int32_t *shift_of_mm;      /* KINECT_FARTHEST_MM of them */
    const int32_t (*places)[2];      /* each pixel's column before the shift, and its whole row */
    int start_lines;                 /* of the unit's padding block */
};

struct registration;

/* Release it with free(). */
struct registration *registration_create(const struct registration_tables *tables);

/* Adds one row of disparities, each below KINECT_DISPARITIES, to an image that starts out as NO_DEPTH. */
void registration_add_row(const struct registration *registration, int y, const uint16_t *disparities,
                          uint16_t *depth_mm);
