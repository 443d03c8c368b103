/* How a view lies on the measured depth, and how the object would stand on the plane under it. */
#include "vision/objects/verify/measure.h"

static const float POOR_RESIDUAL_M = 0.004F; /* at a metre */
static const float CONTAIN_MARGIN_M = 0.01F;
static const float COVER_REACH_M = 0.008F; /* at a metre, besides the spacing of the view's points */
static const float CONTACT_M = 0.015F;
static const float SIZE_SLACK_M = 0.03F, SIZE_UNIT = 0.2F; /* for the sensor's blur; in logarithms */
static const float USUAL_DIAMETER_M = 0.2F, USUAL_CELLS = 200;

static void measure_model(const struct evidence *evidence, float *features)
{
    const struct object_model *model = evidence->model;
    features[FEATURE_FROM_MESH] = model->from_mesh;
    features[FEATURE_BY_COLOUR] = evidence->by_colour;
    features[FEATURE_FRAME_HAS_COLOUR] = evidence->query->scene->surface.image.rgb != NULL;
    features[FEATURE_ON_REGION] = support_is_region(evidence->query->scene, evidence->support);
    features[FEATURE_VIEW_HAS_DEPTH] = evidence->view->has_depth;
    features[FEATURE_HAS_PLANE] = evidence->plane != NULL;
    features[FEATURE_VIEW_HAS_PLANE] = evidence->view->appearance.has_plane;
    features[FEATURE_DIAMETER] = clamp_float(logf(model->diameter_m / USUAL_DIAMETER_M), -1, 1);
    features[FEATURE_THICKNESS] = model->ranked_size_m[2] / model->ranked_size_m[0];
    features[FEATURE_BREADTH] = model->ranked_size_m[1] / model->ranked_size_m[0];
    features[FEATURE_VIEW_COUNT] = model->from_mesh ? 0 : 1 / sqrtf((float)model->view_count);
    features[FEATURE_TAUGHT_HOLES] = model->hole_share;
    features[FEATURE_TAUGHT_RELIEF] = evidence->view->appearance.raised_share;
    features[FEATURE_VIEW_SHARE] = evidence->view->area_m2 / model->most_area_m2;
    features[FEATURE_NOISE] =
        clamp_float(logf(query_noise(evidence->query, evidence->pose.position.z)), -1, 1);
}

/* Points by their state, and by whose surface they met. */
enum owner { OWNER_SUPPORT, OWNER_PLANE, OWNER_OTHER, OWNER_COUNT };

static void count_points(const struct evidence *evidence, int counts[OWNER_COUNT][POINT_STATE_COUNT])
{
    const struct scene *scene = evidence->query->scene;
    const struct support *support = evidence->support;
    for (int i = 0; i < evidence->comparison->count; i++) {
        int cell = evidence->comparison->cells[i];
        int is_plane =
            (scene->planes.of_segment[scene->segments.ids[cell]] != NO_PLANE) & !scene->foreground.cues[cell];
        int is_other = !is_plane & !support_has(support, support->layer->ids[cell]);
        enum owner owner = OWNER_PLANE * is_plane + OWNER_OTHER * is_other;
        counts[owner][evidence->comparison->states[i]]++;
    }
}

static void measure_states(const struct evidence *evidence, float *features)
{
    const struct comparison *comparison = evidence->comparison;
    int counts[OWNER_COUNT][POINT_STATE_COUNT] = {0}, in_support = 0;
    count_points(evidence, counts);
    for (int state = POINT_ON; state < POINT_STATE_COUNT; state++)
        in_support += counts[OWNER_SUPPORT][state];
    float each = 1 / (float)max_int(comparison->facing, comparison->count / 2),
          on = (float)counts[OWNER_SUPPORT][POINT_ON];
    features[FEATURE_ON_SUPPORT] = on * each;
    features[FEATURE_HIDDEN] = (float)counts[OWNER_OTHER][POINT_BEHIND] * each;
    features[FEATURE_OUT_OF_IMAGE] = (float)comparison->counts[POINT_OUTSIDE] * each;
    features[FEATURE_FACING] = (float)comparison->facing / (float)comparison->count;
    features[FEATURE_IN_SUPPORT] = (float)in_support * each;
    /* A few points in the wrong place say much, so these shares are given as roots. */
    features[FEATURE_SEEN_THROUGH] = sqrtf((float)comparison->counts[POINT_THROUGH] * each);
    features[FEATURE_ON_PLANE] = sqrtf((float)counts[OWNER_PLANE][POINT_ON] * each);
    features[FEATURE_ON_OTHER] = sqrtf((float)counts[OWNER_OTHER][POINT_ON] * each);
    features[FEATURE_BEHIND_SUPPORT] = sqrtf((float)counts[OWNER_SUPPORT][POINT_BEHIND] * each);
    features[FEATURE_BEHIND_PLANE] = sqrtf((float)counts[OWNER_PLANE][POINT_BEHIND] * each);
    features[FEATURE_IN_HOLE] = (float)comparison->counts[POINT_IN_HOLE] * each;
    features[FEATURE_OVER_HOLE] = sqrtf((float)comparison->counts[POINT_OVER_HOLE] * each);
    features[FEATURE_RESIDUAL] =
        comparison->residual_m / (POOR_RESIDUAL_M * query_noise(evidence->query, evidence->pose.position.z));
    features[FEATURE_CLOSE] = (float)comparison->close / (float)max_int(comparison->counts[POINT_ON], 1);
    features[FEATURE_NORMALS] = sqrtf(max_float(1 - comparison->normals, 0));
    features[FEATURE_FLATNESS] = square(square(comparison->flatness));
    features[FEATURE_AREA_COVERED] = min_float(on / (float)comparison->count * evidence->view->area_m2 /
                                                   max_float(evidence->support->area_m2, 1e-6F),
                                               1.5F);
}

/* An object shows no more than its own size from any side, taught or not. */
static void measure_sides(const struct evidence *evidence, float *features)
{
    for (int rank = 0; rank < 3; rank++) {
        float gap = logf((evidence->seen_box->size_m[rank] + SIZE_SLACK_M) /
                         (evidence->model->ranked_size_m[rank] + SIZE_SLACK_M)) /
                    SIZE_UNIT;
        features[FEATURE_SIDES + rank] = bounded(gap);
        features[FEATURE_OVERLONG] += clamp_float(gap, 0, 1.5F);
    }
}

/* The other way round: how much of what is there the view accounts for. */
void measure_support(const struct evidence *evidence, float *features)
{
    const struct surface *surface = &evidence->query->scene->surface;
    const struct support *support = evidence->support;
    struct pose to_view = pose_invert(evidence->pose);
    struct vec3 points[SUPPORT_SAMPLES];
    int count = 0, outside = 0;
    for (int i = 0; i < support->sample_count; i++) {
        if (surface->holes[support->samples[i]] || surface->depth_m[support->samples[i]] == 0)
            continue;
        struct vec3 point = surface_point(surface, support->samples[i]);
        outside += !box_holds(&support->box, &support->to_box, point, CONTAIN_MARGIN_M);
        points[count++] = pose_apply(&to_view, point);
    }
    float reach_m = COVER_REACH_M * query_noise(evidence->query, evidence->pose.position.z) +
                    sqrtf(evidence->view->area_m2 / COVER_POINTS) / 2;
    float each = 1 / (float)max_int(count, 1);
    features[FEATURE_COVERED] =
        1 - sqrtf((float)(count - evidence->query->pose_kernels->count_covered(&evidence->view->cloud, points,
                                                                               count, reach_m)) *
                  each);
    features[FEATURE_OUTSIDE_BOX] = sqrtf((float)outside * each);
    features[FEATURE_CELLS] = clamp_float(logf(evidence->seen->cell_count / USUAL_CELLS), -3, 2);
    features[FEATURE_CROPPED] = 1 - support->kept;
    features[FEATURE_SEGMENTS] = 1 - 1 / (float)support->count;
    features[FEATURE_SEEN_HOLES] = evidence->seen->hole_share;
    features[FEATURE_SEEN_RELIEF] = evidence->seen->raised_share;
    features[FEATURE_BORDER] = evidence->seen->border_share;
    if (evidence->seen_box)
        measure_sides(evidence, features);
}

/* Things rest on a plane or over it, never in it, and mostly on a face or as they were taught. */
static void measure_stance(const struct evidence *evidence, float *features)
{
    const struct pose *box = &evidence->support->box.pose;
    const struct view *view = evidence->view;
    struct mat3 to_box = mat3_transpose(box->rotation);
    struct vec3 up = mat3_apply(&to_box, evidence->plane->normal);
    float lowest_m = INFINITY, level = max_float(fabsf(up.x), max_float(fabsf(up.y), fabsf(up.z)));
    if (evidence->model->from_mesh) {
        for (int i = 0; i < HULL_POINTS; i++)
            lowest_m = min_float(lowest_m, vec3_dot(up, evidence->model->hull[i]));
        lowest_m += plane_height_m(evidence->plane, box->position);
    } else {
        for (int i = 0; i < evidence->comparison->count / 4; i++)
            lowest_m = min_float(
                lowest_m,
                plane_height_m(evidence->plane, pose_apply(&evidence->pose, cloud_point(&view->cloud, i))));
        level = vec3_dot(evidence->plane->normal, mat3_apply(&evidence->pose.rotation, view->appearance.up));
    }
    features[FEATURE_SUNK] = bounded(max_float(-lowest_m, 0) / CONTACT_M);
    features[FEATURE_AFLOAT] = bounded(max_float(lowest_m, 0) / CONTACT_M);
    features[FEATURE_TILT] = sqrtf(clamp_float(1 - level, 0, 0.3F));
}

void measure_points(const struct evidence *evidence, float *features)
{
    measure_model(evidence, features);
    measure_states(evidence, features);
    if (evidence->plane)
        measure_stance(evidence, features);
}
