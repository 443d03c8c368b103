#include "base/camera.h"

#include <errno.h>

/* In units of the image's longer side: fields of view from about 2 to 160 degrees. */
static const float LEAST_FOCAL_LENGTH = 0.09F, MOST_FOCAL_LENGTH = 30;
static const float MOST_PIXEL_ASPECT = 2.5F;
static const float MOST_CENTRE_OFFSET = 4; /* a crop can leave the centre outside the image */
static const float SAME_GRID_PX = 0.01F;

int camera_check(const struct camera *camera, struct error *error)
{
    int longer = max_int(camera->width, camera->height);
    if (min_int(camera->width, camera->height) < 1 || longer > CAMERA_MAX_SIDE_PX)
        return FAIL(error, EINVAL, "an image of %dx%d pixels is outside the limit of 1 to %d a side",
                    camera->width, camera->height, CAMERA_MAX_SIDE_PX);
    float side = (float)longer, aspect = camera->fx / camera->fy;
    if (!(camera->fx >= LEAST_FOCAL_LENGTH * side && camera->fx <= MOST_FOCAL_LENGTH * side &&
          aspect <= MOST_PIXEL_ASPECT && aspect >= 1 / MOST_PIXEL_ASPECT))
        return FAIL(error, EINVAL, "intrinsics: focal lengths of %g and %g pixels are absurd for %dx%d",
                    camera->fx, camera->fy, camera->width, camera->height);
    if (!(fabsf(camera->cx) <= MOST_CENTRE_OFFSET * side && fabsf(camera->cy) <= MOST_CENTRE_OFFSET * side))
        return FAIL(error, EINVAL, "intrinsics: the centre (%g, %g) is absurd for %dx%d", camera->cx,
                    camera->cy, camera->width, camera->height);
    return 0;
}

bool cameras_share_grid(const struct camera *a, const struct camera *b)
{
    return a->width == b->width && a->height == b->height &&
           fabsf(a->fx - b->fx) + fabsf(a->fy - b->fy) + fabsf(a->cx - b->cx) + fabsf(a->cy - b->cy) <
               SAME_GRID_PX;
}
