#include "vision/objects/rim.h"

#include "base/frame.h"
#include "base/memory.h"

static const float OCCLUDER_GAP_M = 0.015F;
static const float LEAST_IMBALANCE = 6; /* of a cell's neighbourhood, for it to have an outward side */
static const float MARCH_STEP_M = 0.0025F;
static const float MOST_OVERHANG_M = 0.025F;

/* False inside the object, and beside an occluder or the edge of the picture. */
static bool find_outwards(const struct surface *surface, const uint8_t *on_object, int cell,
                          struct vec3 *outwards)
{
    int width = surface->grid.width, column = cell % width, row = cell / width;
    if (on_object[cell - 1] && on_object[cell + 1] && on_object[cell - width] && on_object[cell + width])
        return false;
    if (min_int(column, row) <= SURFACE_BORDER ||
        min_int(width - column, surface->grid.height - row) <= SURFACE_BORDER + 1)
        return false;
    struct vec3 sum = {0}, sight = vec3_unit(surface_point(surface, cell));
    for (int y = -SURFACE_BORDER; y <= SURFACE_BORDER; y++) {
        for (int x = -SURFACE_BORDER; x <= SURFACE_BORDER; x++) {
            int other = cell + y * width + x;
            float depth_m = surface->depth_m[other];
            if (on_object[other])
                continue;
            if (depth_m > 0 &&
                depth_m < surface->depth_m[cell] - OCCLUDER_GAP_M * vec3_length(vec3((float)x, (float)y, 0)))
                return false;
            sum = vec3_add(sum, vec3((float)x, (float)y, 0));
        }
    }
    *outwards = vec3_unit(vec3_sub(sum, vec3_scale(sight, vec3_dot(sum, sight))));
    return vec3_length(sum) >= LEAST_IMBALANCE;
}

void rim_trace(const struct surface *surface, const uint8_t *on_object, const int *cells, int count,
               struct rim *rim)
{
    struct rim_point *all = NEW(struct rim_point, count);
    int found = 0;
    for (int i = 0; i < count; i++) {
        all[found].point = surface_point(surface, cells[i]);
        found += find_outwards(surface, on_object, cells[i], &all[found].outwards);
    }
    rim->count = min_int(found, RIM_POINTS);
    for (int i = 0; i < rim->count; i++)
        rim->points[i] = all[i * found / rim->count];
    free(all);
}

/* Filled depth, because a hole beside an edge is the shadow on what is behind. Outside the image, 0. */
static float gap_behind_m(const struct rgbd_image *image, struct vec3 point)
{
    const struct camera *camera = &image->camera;
    struct vec3 at = vec3_add(camera_project(camera, point), vec3(0.5F, 0.5F, 0));
    if (!(point.z > 0 && at.x >= 0 && at.x < (float)camera->width && at.y >= 0 &&
          at.y < (float)camera->height))
        return 0;
    int depth_mm = image->filled_mm[(int)at.y * camera->width + (int)at.x];
    return depth_mm == NO_DEPTH ? INFINITY : (float)depth_mm / MM_PER_M - point.z;
}

float rim_overhang_m(const struct rgbd_image *image, struct rim_point placed, float gate_m)
{
    for (int step = 0; (float)step * MARCH_STEP_M <= MOST_OVERHANG_M; step++) {
        float inwards_m = (float)step * MARCH_STEP_M;
        float gap_m = gap_behind_m(image, vec3_sub(placed.point, vec3_scale(placed.outwards, inwards_m)));
        if (gap_m < gate_m)
            return gap_m > -gate_m - inwards_m ? inwards_m : 0;
    }
    return 0;
}
