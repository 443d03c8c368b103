/* Forward warping with a depth buffer, on the tables of libfreenect's factory calibration: a pixel's place in
 * the colour image is a fixed place, from one table, plus a shift along the row that depends on its depth
 * alone. */
#include "vision/sensor/registration.h"

#include <stdbool.h>

#include "base/frame.h"
#include "base/memory.h"
#include "base/numbers.h"

/* A place is one word: the row, then the column in 1/256 pixel. A shift that leaves the image on either side
 * gives a column from KINECT_WIDTH up, so that one test serves. */
enum { FRACTION_BITS = 8, COLUMN_BITS = 11, COLUMN_MASK = (1 << COLUMN_BITS) - 1 };
enum { WIDEST_SHIFT = KINECT_WIDTH / 2 << FRACTION_BITS, NOWHERE = 2 * KINECT_WIDTH << FRACTION_BITS };

struct registration {
    struct reading {
        int32_t shift;
        uint16_t depth_mm;
    } readings[KINECT_DISPARITIES];
    uint32_t places[KINECT_PIXELS];
};

struct registration *registration_create(const struct registration_tables *tables)
{
    struct registration *registration = NEW(struct registration, 1);
    /* Beyond the farthest depth the table overflows into values that look plausible. */
    for (int i = 0; i < KINECT_DISPARITIES && tables->mm_of_disparity[i] < KINECT_FARTHEST_MM; i++) {
        uint16_t depth_mm = tables->mm_of_disparity[i];
        registration->readings[i] =
            (struct reading){clamp_int(tables->shift_of_mm[depth_mm], -WIDEST_SHIFT, WIDEST_SHIFT), depth_mm};
    }
    /* libfreenect moves each pixel back by start_lines times the image's height. Where that is no whole
     * number of rows it wraps the picture round, so this takes the nearest that is. */
    int raised_rows = (tables->start_lines * KINECT_HEIGHT + KINECT_WIDTH / 2) / KINECT_WIDTH;
    for (int i = 0; i < KINECT_PIXELS; i++) {
        uint32_t column = tables->places[i][0], row = tables->places[i][1];
        bool inside =
            column < KINECT_WIDTH << FRACTION_BITS && row < KINECT_HEIGHT && (int)row >= raised_rows;
        registration->places[i] =
            inside ? (row - raised_rows) << (COLUMN_BITS + FRACTION_BITS) | column : NOWHERE;
    }
    return registration;
}

/* Less one, NO_DEPTH is the farthest of all. */
static uint16_t nearer(uint16_t a_mm, uint16_t b_mm)
{
    return (uint16_t)(a_mm - 1) < (uint16_t)(b_mm - 1) ? a_mm : b_mm;
}

void registration_add_row(const struct registration *registration, int y, const uint16_t *disparities,
                          uint16_t *depth_mm)
{
    const uint32_t *places = registration->places + y * KINECT_WIDTH;
    for (int x = 0; x < KINECT_WIDTH; x++) {
        struct reading reading = registration->readings[disparities[x]];
        uint32_t place = (places[x] + reading.shift) >> FRACTION_BITS, column = place & COLUMN_MASK;
        if (column >= KINECT_WIDTH)
            continue;
        uint16_t *target_mm = depth_mm + (place >> COLUMN_BITS) * KINECT_WIDTH + column;
        *target_mm = nearer(*target_mm, reading.depth_mm);
    }
}
