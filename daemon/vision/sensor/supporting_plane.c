#include "vision/sensor/supporting_plane.h"

#include "base/algebra.h"

enum { PLANE_SAMPLES = 400, PLANE_ROUNDS = 3 };
static const float LEAST_SUPPORT_M2 = 0.03F;
static const float FLATNESS_PER_M = 0.012F;
static const float LEAST_FLAT_SHARE = 0.7F;
static const float LEVEL = 0.94F; /* the cosine of 20 degrees */

bool segment_as_support(const struct surface *surface, const struct segments *segments, int id,
                        const struct vec3 *up, struct plane *plane)
{
    const struct segment *segment = &segments->list[id];
    if (segment->area_m2 < LEAST_SUPPORT_M2)
        return false;
    struct moments moments = {0};
    *plane = segment->plane;
    for (int slack = PLANE_ROUNDS; slack > 0; slack--) {
        moments = (struct moments){0};
        for (int i = 0; i < PLANE_SAMPLES; i++) {
            struct vec3 point = surface_point(surface, segment_sample(segments, segment, i));
            if (fabsf(plane_height_m(plane, point)) < (float)slack * FLATNESS_PER_M * point.z)
                moments_add(&moments, point);
        }
        if (moments.count == 0)
            return false;
        *plane = moments_plane(&moments);
    }
    return moments.count >= LEAST_FLAT_SHARE * PLANE_SAMPLES && (!up || vec3_dot(plane->normal, *up) > LEVEL);
}
