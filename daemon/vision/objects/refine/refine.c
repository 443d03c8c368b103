/* Coarse to fine: every hypothesis gets a few steps of ICP on a few points, and those that survive get a plan
 * that suits how far off they may still be. */
#include "vision/objects/refine/refine.h"
#include "vision/objects/refine/icp.h"

static const struct icp_plan COARSE_PLAN = {.point_count = COARSE_POINTS / 2,
                                            .silhouette_count = SILHOUETTE_POINTS / 2,
                                            .step_count = 3,
                                            .most_floating = 0.5F,
                                            .first_gate_m = 0.022F,
                                            .last_gate_m = 0.012F};

static const struct icp_plan SHORT_PLAN = {.point_count = VIEW_POINTS / 2,
                                           .silhouette_count = SILHOUETTE_POINTS,
                                           .step_count = 4,
                                           .most_floating = 1,
                                           .first_gate_m = 0.012F,
                                           .last_gate_m = 0.007F};

/* For a pose that may be centimetres off. */
static const struct icp_plan LONG_PLAN = {.point_count = VIEW_POINTS,
                                          .silhouette_count = SILHOUETTE_POINTS,
                                          .step_count = 8,
                                          .most_floating = 1,
                                          .first_gate_m = 0.02F,
                                          .last_gate_m = 0.006F};

static const struct icp_plan FLIP_PLAN = {.point_count = VIEW_POINTS / 2,
                                          .silhouette_count = SILHOUETTE_POINTS,
                                          .step_count = 6,
                                          .most_floating = 1,
                                          .first_gate_m = 0.02F,
                                          .last_gate_m = 0.007F};

static const struct icp_plan REGION_PLAN = {.point_count = VIEW_POINTS / 2,
                                            .silhouette_count = SILHOUETTE_POINTS / 2,
                                            .step_count = 4,
                                            .most_floating = 1,
                                            .first_gate_m = 0.02F,
                                            .last_gate_m = 0.009F};

bool refine_coarsely(const struct query *query, struct hypothesis *hypothesis)
{
    return icp_refine(query, hypothesis_view(query, hypothesis), &COARSE_PLAN, &hypothesis->pose);
}

static void take_nearest_view(const struct object_model *model, struct hypothesis *hypothesis)
{
    struct pose box = pose_compose(hypothesis->pose, model->views[hypothesis->view].box.pose);
    struct mat3 to_box = mat3_transpose(box.rotation);
    struct vec3 sight = mat3_apply(&to_box, box.position);
    float best = -INFINITY;
    for (int i = 0; i < model->view_count; i++) {
        float likeness = vec3_dot(model->views[i].box.pose.rotation.row[2], sight);
        if (likeness > best) {
            best = likeness;
            hypothesis->view = i;
        }
    }
    hypothesis->pose = pose_compose(box, pose_invert(model->views[hypothesis->view].box.pose));
}

struct hypothesis refine_finely(const struct query *query, struct hypothesis hypothesis)
{
    const struct object_model *model = hypothesis_model(query, &hypothesis);
    if (model->from_mesh)
        take_nearest_view(model, &hypothesis);
    const struct view *view = &model->views[hypothesis.view];
    const struct region *region = hypothesis.region;
    /* Without relief, ICP would only slide it over the table. */
    if (!view->has_depth || !has_relief(&view->appearance) || (region && !has_relief(&region->appearance)))
        return hypothesis;
    static const struct icp_plan *const PLANS[] = {
        [FROM_PRIOR] = &LONG_PLAN,  [FROM_REGION] = &REGION_PLAN, [FROM_TEMPLATE] = &SHORT_PLAN,
        [FROM_VOTES] = &SHORT_PLAN, [FROM_REPEAT] = &LONG_PLAN,   [FROM_FLIP] = &FLIP_PLAN,
        [FROM_SLIDE] = &SHORT_PLAN};
    icp_refine(query, view, PLANS[hypothesis.origin], &hypothesis.pose);
    return hypothesis;
}
