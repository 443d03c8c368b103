#include "vision/teach/view_box.h"

#include "base/memory.h"
#include "vision/models/silhouette.h"

static const float STANDING_GAP_M = 0.025F;  /* the lowest part of a standing object is hard to see */
static const float UPRIGHT_BOX_SLACK = 1.4F; /* in volume, before a box that leans is preferred */

static float volume_m3(const struct box *box)
{
    const float noise_m = 0.01F;
    return (box->size_m[0] + noise_m) * (box->size_m[1] + noise_m) * (box->size_m[2] + noise_m);
}

/* Most things look the same after half a turn about their upright axis, which then lies midway between their
 * left and right edges. Adds the turned points that the object itself would hide. Returns the new count. */
static int add_far_side(const struct surface *surface, const uint8_t *on_object, const int *cells,
                        struct vec3 *points, int count, struct vec3 up)
{
    struct vec3 across = vec3_cross(points[count / 2], up), outwards;
    int left = 0, right = 0, total = count;
    for (int i = 0; i < count; i++) {
        left = vec3_dot(points[i], across) < vec3_dot(points[left], across) ? i : left;
        right = vec3_dot(points[i], across) > vec3_dot(points[right], across) ? i : right;
    }
    if (!silhouette_find_outwards(surface, on_object, cells[left], &outwards) ||
        !silhouette_find_outwards(surface, on_object, cells[right], &outwards))
        return count;
    struct vec3 middle = vec3_scale(vec3_add(points[left], points[right]), 0.5F);
    for (int i = 0; i < count; i++) {
        struct vec3 arm = vec3_sub(points[i], middle);
        struct vec3 turned = vec3_add(middle, vec3_sub(vec3_scale(up, 2 * vec3_dot(arm, up)), arm));
        int cell = surface_cell_at(surface, turned);
        if (on_object[cell] && surface->depth_m[cell] < turned.z)
            points[total++] = turned;
    }
    return total;
}

/* A standing object's box is upright, and reaches down to what it stands on. */
struct box view_box_fit(const struct surface *surface, const uint8_t *on_object, const int *cells, int count,
                        const struct plane *support)
{
    struct vec3 *points = NEW(struct vec3, 2 * (size_t)count);
    for (int i = 0; i < count; i++)
        points[i] = surface_point(surface, cells[i]);
    struct box box = box_fit(points, count, box_face_normal(surface, cells, count));
    struct box upright = support ? box_fit(points, count, support->normal) : box;
    float gap_m = support
                      ? max_float(plane_height_m(support, upright.pose.position) - upright.size_m[2] / 2, 0)
                      : INFINITY;
    if (support && gap_m < STANDING_GAP_M && volume_m3(&upright) < UPRIGHT_BOX_SLACK * volume_m3(&box)) {
        box = box_fit(points, add_far_side(surface, on_object, cells, points, count, support->normal),
                      support->normal);
        box.size_m[2] += gap_m;
        box.pose.position = vec3_sub(box.pose.position, vec3_scale(support->normal, gap_m / 2));
    }
    free(points);
    return box;
}
