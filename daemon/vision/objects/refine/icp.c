/* Point-to-plane ICP (Chen and Medioni, 1992), with each point paired along its line of sight, as in
 * KinectFusion (Newcombe et al., 2011). For a small turn r and shift t, a step minimises
 *
 *     sum over points p, with normal n and distance d, of ((p x n) . r + n . t - d)^2 + damping (|r|^2 +
 * |t|^2),
 *
 * where r is scaled by the view's radius. The gate on d narrows from step to step. Silhouette points that
 * hang over the measured edge add rows of the same form, which stop a flat face from sliding. */
#include "vision/objects/refine/icp.h"

#include "base/algebra.h"

enum { UNKNOWNS = ICP_COLUMNS - 1, LEAST_PAIRS = 6 };
static const float DAMPING = 0.008F; /* holds still what nothing pins, such as a cylinder's turn */
static const float FIRST_SLACK = 3;
static const float SETTLED_M = 0.0004F;

/* Returns false when another step would not help. */
static bool take_step(const struct icp_sums *sums, struct icp_step *step)
{
    double matrix[UNKNOWNS][UNKNOWNS], move[UNKNOWNS];
    for (int i = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j <= i; j++)
            matrix[i][j] = sums->products[i][j];
        matrix[i][i] += DAMPING * square(ICP_UNIT) * (float)sums->near;
        move[i] = sums->products[UNKNOWNS][i] * (double)step->gate_m;
    }
    if (!solve_symmetric(UNKNOWNS, &matrix[0][0], move))
        return false;
    struct vec3 turn_m = vec3_from_array(move), shift_m = vec3_from_array(move + 3);
    struct vec3 half = vec3_scale(turn_m, 0.5F / step->radius_m);
    step->pose.rotation =
        mat3_multiply(mat3_from_quaternion((double[]){half.x, half.y, half.z, 1}), step->pose.rotation);
    step->pose.position = vec3_add(step->pose.position, shift_m);
    return vec3_dot(turn_m, turn_m) + vec3_dot(shift_m, shift_m) > square(SETTLED_M);
}

static bool is_hopeless(const struct icp_sums *sums, float most_floating)
{
    return sums->near < LEAST_PAIRS || (float)sums->floating > most_floating * (float)sums->near;
}

/* The first step leaves out the silhouette, as most poses end there. */
bool icp_refine(const struct query *query, const struct view *view, const struct icp_plan *plan,
                struct pose *pose)
{
    struct icp_step step = {&query->scene->surface.image,
                            &view->cloud,
                            &view->silhouette,
                            plan->point_count,
                            0,
                            *pose,
                            view->radius_m,
                            0};
    float noise = query_noise(query, pose->position.z);
    for (int i = 0; i < plan->step_count; i++, step.silhouette_count = plan->silhouette_count) {
        struct icp_sums sums;
        float done = (float)i / (float)(plan->step_count - 1);
        step.gate_m = noise * (plan->first_gate_m + done * (plan->last_gate_m - plan->first_gate_m));
        query->pose_kernels->icp_sums(&step, &sums);
        if (i == 0 && is_hopeless(&sums, FIRST_SLACK * plan->most_floating))
            return false;
        if ((i > 0 && is_hopeless(&sums, plan->most_floating)) || (!take_step(&sums, &step) && i > 0))
            break;
    }
    *pose = step.pose;
    return true;
}
