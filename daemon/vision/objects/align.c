#include "vision/objects/align.h"

#include "base/algebra.h"

enum { UNKNOWNS = ALIGN_COLUMNS - 1, LEAST_PAIRS = 8 };
static const float DAMPING =
    0.012F; /* holds still what the surface does not pin, such as a slide along a face */
static const float SETTLED_M = 0.0004F;

static const float RIM_WEIGHT = 0.1F; /* of the whole rim, against the whole cloud */
static const float RIM_GATES = 1.5F;

/* The normal equations of one step. The unknowns are in metres: a turn times the view's radius, and a shift.
 */
struct equations {
    double matrix[UNKNOWNS][UNKNOWNS], move[UNKNOWNS];
};

/* Pulls in the rim where it overhangs. It never pushes out, as the rest of the surface may be another side of
 * the object, or another object. */
static void add_rim(const struct rgbd_image *image, const struct align_step *step, const struct rim *rim,
                    int stride, struct equations *equations)
{
    float weight = RIM_WEIGHT * square(ALIGN_UNIT) * (float)(step->point_count * stride) / RIM_POINTS;
    for (int k = 0; k < rim->count; k += stride) {
        struct rim_point placed = rim_place(&step->pose, rim->points[k]);
        float overhang_m = rim_overhang_m(image, placed, RIM_GATES * step->gate_m);
        if (overhang_m == 0)
            continue;
        struct vec3 out = placed.outwards;
        struct vec3 turn =
            vec3_scale(vec3_cross(vec3_sub(placed.point, step->pose.position), out), 1 / step->radius_m);
        const float row[UNKNOWNS] = {turn.x, turn.y, turn.z, out.x, out.y, out.z};
        for (int i = 0; i < UNKNOWNS; i++) {
            for (int j = 0; j <= i; j++)
                equations->matrix[i][j] += weight * row[i] * row[j];
            equations->move[i] -= weight * row[i] * overhang_m;
        }
    }
}

/* Returns false when another step would not help. */
static bool take_step(const struct search *search, const struct rim *rim, int rim_stride,
                      struct align_step *step)
{
    struct align_sums sums;
    struct equations equations;
    search->kernels->align_sums(step, &sums);
    if (sums.near < LEAST_PAIRS)
        return false;
    for (int i = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j <= i; j++)
            equations.matrix[i][j] = sums.products[i][j];
        equations.matrix[i][i] += DAMPING * square(ALIGN_UNIT) * (float)sums.near;
        equations.move[i] = sums.products[UNKNOWNS][i] * (double)step->gate_m;
    }
    add_rim(&search->surface.image, step, rim, rim_stride, &equations);
    if (!solve_symmetric(UNKNOWNS, &equations.matrix[0][0], equations.move))
        return false;
    struct vec3 turn_m = vec3_from_array(equations.move), shift_m = vec3_from_array(equations.move + 3);
    struct vec3 half = vec3_scale(turn_m, 0.5F / step->radius_m);
    step->pose.rotation =
        mat3_multiply(mat3_from_quaternion((double[]){half.x, half.y, half.z, 1}), step->pose.rotation);
    step->pose.position = vec3_add(step->pose.position, shift_m);
    return vec3_dot(turn_m, turn_m) + vec3_dot(shift_m, shift_m) > square(SETTLED_M);
}

void align_view(const struct search *search, const struct view *view, const struct align_plan *plan,
                struct pose *pose)
{
    const struct rgbd_image *image = &search->surface.image;
    struct align_step step = {&view->cloud,  plan->point_count,  *pose, view->radius_m,
                              image->camera, image->measured_mm, 0};
    float noise = noise_factor(pose->position.z);
    for (int i = 0; i < plan->step_count; i++) {
        float done = (float)i / (float)(plan->step_count - 1);
        step.gate_m = noise * (plan->first_gate_m + done * (plan->last_gate_m - plan->first_gate_m));
        if (!take_step(search, &view->rim, plan->rim_stride, &step))
            break;
    }
    *pose = step.pose;
}
