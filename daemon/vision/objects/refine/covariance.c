/* The uncertainty of a pose, from the normal equations of ICP's last step (Censi, "An accurate closed-form
 * estimate of ICP's covariance", 2007, in its first-order form):
 *
 *     covariance = inverse(J'J / (n s^2) + I / p^2) + floor
 *
 * A sensor's errors are shared by neighbouring points, so J'J is divided by their number n, and the
 * uncertainty does not shrink with it. Where the surface pins nothing, p bounds it, as the outline does. */
#include "base/algebra.h"
#include "vision/objects/refine/refine.h"

enum { SIZE = 6, TURNS = 3 }; /* ICP has the turns first, and the message has them last */

/* At a metre. Set so that the truth of real poses lies within the 95% region about as often. */
static const float SHARED_ERROR_M = 0.0014F, OUTLINE_ERROR_M = 0.005F, FLOOR_M = 0.0025F;
static const float FLOOR_RAD = 0.015F;
static const float GATE_M = 0.008F;

static const float ANY_TURN_RAD = 1.8F;  /* the deviation of a uniform angle */
static const float VIEW_TURN_RAD = 0.3F; /* an object that was taught from views has a box for each */
static const float VIEW_PLACE = 0.08F;   /* in diameters, for the same reason */
static const float PLANE_PLACE = 0.15F;  /* in diameters, along the line of sight, without measured depth */
static const float HANDLE_TURN_RAD = 0.15F; /* about an axis that only a handle or a print pins */

static const float LEAST_PRINT_CORRELATION = 0.6F; /* under it, the print may be matched at the wrong turn */

/* Adds an error of one deviation along this direction. */
static void add_direction(double covariance[SIZE * SIZE], struct vec3 shift_m, struct vec3 turn_rad)
{
    const double direction[SIZE] = {shift_m.x, shift_m.y, shift_m.z, turn_rad.x, turn_rad.y, turn_rad.z};
    for (int i = 0; i < SIZE * SIZE; i++)
        covariance[i] += direction[i / SIZE] * direction[i % SIZE];
}

/* A turn about an axis through `centre` also shifts the place `about`. */
static void add_turn(double covariance[SIZE * SIZE], struct vec3 turn_rad, struct vec3 centre,
                     struct vec3 about)
{
    add_direction(covariance, vec3_cross(turn_rad, vec3_sub(about, centre)), turn_rad);
}

static void add_icp(const struct query *query, const struct hypothesis *hypothesis, struct vec3 about,
                    double covariance[SIZE * SIZE])
{
    const struct view *view = hypothesis_view(query, hypothesis);
    float noise = query_noise(query, hypothesis->pose.position.z);
    struct icp_sums sums;
    query->pose_kernels->icp_sums(&(struct icp_step){&query->scene->surface.image, &view->cloud,
                                                     &view->silhouette, VIEW_POINTS, 0, hypothesis->pose,
                                                     view->radius_m, noise * GATE_M},
                                  &sums);
    double each =
        1 / (square(ICP_UNIT * noise * SHARED_ERROR_M) * max_float((float)sums.near, VIEW_POINTS / 2.0F));
    double inverse[SIZE][SIZE] = {{0}};
    for (int column = 0; column < SIZE; column++) {
        double information[SIZE][SIZE];
        for (int i = 0; i < SIZE; i++) {
            for (int j = 0; j < SIZE; j++)
                information[i][j] = sums.products[i][j] * each;
            information[i][i] += 1 / square(noise * OUTLINE_ERROR_M);
        }
        inverse[column][column] = 1;
        solve_symmetric(SIZE, &information[0][0], inverse[column]);
    }
    /* Each of ICP's unknowns, as a change of the message's six numbers. */
    double changes[SIZE][SIZE];
    for (int i = 0; i < SIZE; i++) {
        struct vec3 axis = MAT3_IDENTITY.row[i % TURNS],
                    turn_rad = vec3_scale(axis, i < TURNS ? 1 / view->radius_m : 0);
        vec3_to_array(i < TURNS ? vec3_cross(turn_rad, vec3_sub(about, hypothesis->pose.position)) : axis,
                      changes[i]);
        vec3_to_array(turn_rad, changes[i] + TURNS);
    }
    for (int i = 0; i < SIZE * SIZE; i++)
        for (int k = 0; k < SIZE * SIZE; k++)
            covariance[i] +=
                changes[k / SIZE][i / SIZE] * inverse[k / SIZE][k % SIZE] * changes[k % SIZE][i % SIZE];
}

void pose_covariance(const struct query *query, const struct verified *verified, struct vec3 about,
                     double covariance[SIZE * SIZE])
{
    const struct object_model *model = hypothesis_model(query, &verified->hypothesis);
    const struct pose *box = &verified->box.pose;
    struct mat3 axes = mat3_transpose(box->rotation);
    float floor_m =
        model->from_mesh ? FLOOR_M * query_noise(query, box->position.z) : VIEW_PLACE * model->diameter_m;
    for (int i = 0; i < SIZE * SIZE; i++)
        covariance[i] = 0;
    add_icp(query, &verified->hypothesis, about, covariance);
    for (int axis = 0; axis < 3; axis++) {
        float turn_rad = !model->from_mesh                               ? VIEW_TURN_RAD
                         : model->symmetry.order[axis] == SYMMETRY_ROUND ? ANY_TURN_RAD
                                                                         : FLOOR_RAD;
        add_direction(covariance, vec3_scale(axes.row[axis], floor_m), vec3(0, 0, 0));
        add_turn(covariance, vec3_scale(axes.row[axis], turn_rad), box->position, about);
    }
    bool is_pinned = !model->revolution.by_colour ||
                     max_float(verified->features[FEATURE_SHADE_CORRELATION],
                               verified->features[FEATURE_CHROMA_CORRELATION]) > LEAST_PRINT_CORRELATION;
    if (model->revolution.exists)
        add_turn(covariance,
                 vec3_scale(mat3_apply(&box->rotation, model->revolution.axis),
                            is_pinned ? HANDLE_TURN_RAD : ANY_TURN_RAD),
                 pose_apply(box, model->revolution.centre), about);
    if (verified->position_from_plane && !model->from_mesh)
        add_direction(covariance, vec3_scale(vec3_unit(box->position), PLANE_PLACE * model->diameter_m),
                      vec3(0, 0, 0));
}
