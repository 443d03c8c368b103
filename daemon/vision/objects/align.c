#include "vision/objects/align.h"

#include "base/algebra.h"

enum { UNKNOWNS = ALIGN_COLUMNS - 1, LEAST_PAIRS = 8 };
static const float DAMPING = 0.012F; /* holds still what nothing pins, such as a cylinder's turn */
static const float SETTLED_M = 0.0004F;

/* Returns false when another step would not help. */
static bool take_step(const struct search *search, float most_floating, struct align_step *step)
{
    struct align_sums sums;
    double matrix[UNKNOWNS][UNKNOWNS], move[UNKNOWNS];
    search->kernels->align_sums(step, &sums);
    if (sums.near < LEAST_PAIRS || (float)sums.floating > most_floating * (float)sums.near)
        return false;
    for (int i = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j <= i; j++)
            matrix[i][j] = sums.products[i][j];
        matrix[i][i] += DAMPING * square(ALIGN_UNIT) * (float)sums.near;
        move[i] = sums.products[UNKNOWNS][i] * (double)step->gate_m;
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

void align_view(const struct search *search, const struct view *view, const struct align_plan *plan,
                struct pose *pose)
{
    struct align_step step = {&search->surface.image, &view->cloud, &view->rim,     plan->point_count,
                              plan->rim_count,        *pose,        view->radius_m, 0};
    float noise = noise_factor(pose->position.z);
    for (int i = 0; i < plan->step_count; i++) {
        float done = (float)i / (float)(plan->step_count - 1);
        step.gate_m = noise * (plan->first_gate_m + done * (plan->last_gate_m - plan->first_gate_m));
        if (!take_step(search, i == 0 ? VIEW_POINTS : plan->most_floating, &step))
            break;
    }
    *pose = step.pose;
}
