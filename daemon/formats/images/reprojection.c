#include "formats/images/reprojection.h"

#include <string.h>

#include "formats/images/frame_parts.h"

/* Each depth pixel covers a little more than its own footprint, so that slanted surfaces show no cracks. */
static const float FOOTPRINT_REACH = 0.55F;
static const float MOST_REACH_PX = 8;

static void cover(struct frame *frame, struct vec3 at, float reach_x_px, float reach_y_px)
{
    const struct camera *camera = &frame->camera;
    uint16_t depth_mm = depth_from_mm(at.z * MM_PER_M);
    if (depth_mm == NO_DEPTH || !(at.x > -reach_x_px && at.x < (float)camera->width + reach_x_px &&
                                  at.y > -reach_y_px && at.y < (float)camera->height + reach_y_px))
        return;
    /* The offset keeps what is truncated above zero, where truncation is the floor. */
    const int offset = 2 * (int)MOST_REACH_PX;
    int left = max_int((int)(at.x - reach_x_px + offset) - offset + 1, 0);
    int top = max_int((int)(at.y - reach_y_px + offset) - offset + 1, 0);
    int right = min_int((int)(at.x + reach_x_px), camera->width - 1);
    int bottom = min_int((int)(at.y + reach_y_px), camera->height - 1);
    for (int y = top; y <= bottom; y++)
        for (int x = left; x <= right; x++) {
            uint16_t *kept_mm = &frame->depth_mm[y * camera->width + x];
            if (*kept_mm == NO_DEPTH || depth_mm < *kept_mm)
                *kept_mm = depth_mm;
        }
}

void reproject_depth(const uint16_t *depth_mm, const struct camera *depth_camera,
                     const struct pose *depth_to_colour, struct frame *frame)
{
    memset(frame->depth_mm, 0, camera_pixels(&frame->camera) * sizeof *frame->depth_mm);
    float reach_x_px = min_float(FOOTPRINT_REACH * frame->camera.fx / depth_camera->fx, MOST_REACH_PX);
    float reach_y_px = min_float(FOOTPRINT_REACH * frame->camera.fy / depth_camera->fy, MOST_REACH_PX);
    struct vec3 step = mat3_apply(&depth_to_colour->rotation, vec3(1 / depth_camera->fx / MM_PER_M, 0, 0));
    for (int y = 0; y < depth_camera->height; y++) {
        struct vec3 first =
            mat3_apply(&depth_to_colour->rotation, camera_lift(depth_camera, 0, (float)y, 1 / MM_PER_M));
        for (int x = 0; x < depth_camera->width; x++, depth_mm++) {
            if (*depth_mm == NO_DEPTH)
                continue;
            struct vec3 ray = vec3_add(first, vec3_scale(step, (float)x));
            struct vec3 point = vec3_add(vec3_scale(ray, *depth_mm), depth_to_colour->position);
            cover(frame, camera_project(&frame->camera, point), reach_x_px, reach_y_px);
        }
    }
}
