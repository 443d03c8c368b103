/* Matches the first and second moments of the two faces. */
#include "vision/objects/propose/slide.h"

#include "base/algebra.h"

static const float LEAST_FLATNESS = 0.35F;
static const float ROUGH_COSINE = 0.75F, FACE_COSINE = 0.9F, FACE_GAP_M = 0.012F;
static const float MOST_SPREAD_RATIO = 1.7F; /* of the variances, for both to be the same face */
static const float LEAST_ELONGATION = 1.3F;  /* of the variances, for a face to have a direction */
enum { MOST_CELLS = 200, LEAST_POINTS = 24 };

static struct moments support_moments(const struct scene *scene, const struct support *support,
                                      const struct plane *face)
{
    const struct segment *segment = &support->layer->list[support->ids[0]];
    const int32_t *cells = support->layer->cells + segment->first;
    struct moments moments = {0};
    for (int i = 0; i < min_int(segment->count, MOST_CELLS); i++) {
        int cell = segment->count > MOST_CELLS ? segment_sample(support->layer, segment, i) : cells[i];
        struct vec3 ray = surface_ray(&scene->surface, cell), point = surface_point(&scene->surface, cell);
        if (support->layer == &scene->segments ? fabsf(plane_height_m(face, point)) < FACE_GAP_M
                                               : scene->foreground.cues[cell] != 0)
            moments_add(&moments, vec3_scale(ray, plane_depth_m(face, ray)));
    }
    return moments;
}

/* The points of the view that face its commonest way, and their plane. */
static struct moments view_moments(const struct view_cloud *cloud, const struct pose *pose,
                                   struct plane *face)
{
    struct moments moments = {0};
    struct vec3 normal = {0};
    for (int i = 0; i < VIEW_POINTS; i++)
        normal = vec3_add(normal, cloud_normal(cloud, i));
    struct vec3 mean = vec3_unit(normal);
    normal = vec3(0, 0, 0);
    for (int i = 0; i < VIEW_POINTS; i++)
        normal = vec3_add(normal, vec3_scale(cloud_normal(cloud, i),
                                             vec3_dot(cloud_normal(cloud, i), mean) > ROUGH_COSINE));
    normal = vec3_unit(normal);
    for (int i = 0; i < VIEW_POINTS; i++)
        if (vec3_dot(cloud_normal(cloud, i), normal) > FACE_COSINE)
            moments_add(&moments, pose_apply(pose, cloud_point(cloud, i)));
    if (moments.count >= LEAST_POINTS)
        *face = moments_plane(&moments);
    return moments;
}

bool slide_onto_support(const struct query *query, const struct verified *verified, struct pose *motion)
{
    struct plane face = {0};
    if (verified->features[FEATURE_FLATNESS] < LEAST_FLATNESS || verified->support.cropped)
        return false;
    struct moments view = view_moments(&hypothesis_view(query, &verified->hypothesis)->cloud,
                                       &verified->hypothesis.pose, &face);
    if (view.count < LEAST_POINTS)
        return false;
    struct moments support = support_moments(query->scene, &verified->support, &face);
    if (support.count < LEAST_POINTS)
        return false;
    struct principal_axes from = moments_axes(&view), to = moments_axes(&support);
    for (int axis = 0; axis < 2; axis++)
        if (max_float(from.variance[axis], to.variance[axis]) >
            MOST_SPREAD_RATIO * min_float(from.variance[axis], to.variance[axis]))
            return false;
    struct vec3 along = vec3_scale(to.axes.row[0], vec3_dot(to.axes.row[0], from.axes.row[0]) < 0 ? -1 : 1);
    bool has_direction = from.variance[0] > LEAST_ELONGATION * from.variance[1];
    motion->rotation = has_direction ? mat3_rotation_between(from.axes.row[0], along) : MAT3_IDENTITY;
    motion->position = vec3_sub(to.mean, mat3_apply(&motion->rotation, from.mean));
    return true;
}
