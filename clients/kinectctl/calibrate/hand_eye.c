/* Robot-world and hand-eye calibration (Zhuang, Roth and Sudhakar, 1994), by robust least squares.
 * For each sample,
 *
 *     X B = G Y
 *
 * where B is the object's pose in the camera, G is the arm's pose, inverted for a camera on the wrist, X is
 * the camera's pose and Y the object's. Gauss-Newton minimises the differences in position and orientation of
 * the two sides, under a Cauchy loss, each divided by a noise that is estimated from the median residual.
 *
 * The usual closed forms need B's whole orientation, which a symmetric object does not give. So orientations
 * are compared up to the symmetry, and the descent starts from 40 rotations of X. The inverse of the normal
 * matrix then says how well the poses determine X. */
#include "clients/kinectctl/calibrate/hand_eye.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A small move and turn of X, then of Y. */
enum { ROWS = 3 * ASPECT_COUNT, UNKNOWNS = 2 * ROWS };
enum { STARTS = 40, SEARCH_SAMPLES = 24, SEARCH_STEPS = 20, NOISE_ROUNDS = 5, ROUND_STEPS = 3 };

/* In standard deviations of one coordinate. */
enum { CAUCHY_DEVIATIONS = 4, OUTLIER_DEVIATIONS = 7 };
#define MEDIAN_LENGTH 1.538 /* of three unit Gaussians */

static const double SEARCH_NOISE[ASPECT_COUNT] = {10 * MILLIMETRE_M, 3 * DEGREE_RAD};

/* No depth camera does better, however well a few samples happen to agree. */
static const double LEAST_NOISE[ASPECT_COUNT] = {0.3 * MILLIMETRE_M, 0.1 * DEGREE_RAD};

/* Beyond these, a gripper would miss a small object. */
static const double MOST_UNCERTAINTY[ASPECT_COUNT] = {10 * MILLIMETRE_M, DEGREE_RAD};
#define MOST_RESIDUAL_M (15 * MILLIMETRE_M)
#define MOST_OUTLIER_SHARE 0.3

/* As if each unknown were known to 10 m or radians, which keeps the normal matrix invertible. */
#define DAMPING 0.01
#define DERIVATIVE_STEP 1e-6

/* A distant answer whose cost is within this of the best is a rival: the samples are then at most 150 times
 * as likely under the best. */
#define RIVAL_COST 10.0
#define RIVAL_M (50 * MILLIMETRE_M)
#define RIVAL_RAD (5 * DEGREE_RAD)

struct problem {
    struct sample samples[HAND_EYE_MOST_SAMPLES]; /* with G for the arm */
    int count, stride;                            /* the descent uses every so many */
    double noise[ASPECT_COUNT];
    double cut_off; /* in deviations, past which a residual has no weight */
};

struct estimate {
    struct rigid camera, object;
    double cost, covariance[UNKNOWNS][UNKNOWNS]; /* before the last step */
};

static void find_residuals(const struct sample *sample, struct rigid camera, struct rigid object,
                           struct vector residuals[ASPECT_COUNT])
{
    struct rigid seen = rigid_compose(camera, sample->object), carried = rigid_compose(sample->arm, object);
    residuals[ASPECT_POSITION] = vector_step(seen.position, -1, carried.position);
    residuals[ASPECT_ORIENTATION] = rotation_error(carried.rotation, seen.rotation, sample->symmetry);
}

static struct rigid nudge(struct rigid rigid, const double change[ROWS])
{
    return (struct rigid){rotation_compose(rotation_from_vector(vector_of(change + 3)), rigid.rotation),
                          vector_step(rigid.position, 1, vector_of(change))};
}

/* Gauss-Jordan in place, which needs no pivoting for a positive definite matrix. */
static void invert(double matrix[UNKNOWNS][UNKNOWNS])
{
    for (int pivot = 0; pivot < UNKNOWNS; pivot++) {
        double scale = 1 / matrix[pivot][pivot];
        matrix[pivot][pivot] = 1;
        for (int column = 0; column < UNKNOWNS; column++)
            matrix[pivot][column] *= scale;
        for (int row = 0; row < UNKNOWNS; row++) {
            if (row == pivot)
                continue;
            double factor = matrix[row][pivot];
            matrix[row][pivot] = 0;
            for (int column = 0; column < UNKNOWNS; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
}

/* Adds to the cost, to the gradient, and to the normal matrix, which is in the covariance's place. */
static void add_sample(const struct problem *problem, const struct sample *sample, struct estimate *estimate,
                       double gradient[UNKNOWNS])
{
    struct vector residuals[ASPECT_COUNT], moved[UNKNOWNS][ASPECT_COUNT];
    find_residuals(sample, estimate->camera, estimate->object, residuals);
    for (int i = 0; i < UNKNOWNS; i++) {
        double change[UNKNOWNS] = {0};
        change[i] = DERIVATIVE_STEP;
        find_residuals(sample, nudge(estimate->camera, change), nudge(estimate->object, change + ROWS),
                       moved[i]);
    }
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        double noise = problem->noise[aspect], deviations = vector_length(residuals[aspect]) / noise;
        double excess = pow(deviations / CAUCHY_DEVIATIONS, 2);
        estimate->cost += CAUCHY_DEVIATIONS * CAUCHY_DEVIATIONS * log1p(excess);
        if (deviations > problem->cut_off)
            continue;
        double weight = 1 / ((1 + excess) * noise * noise);
        struct vector slopes[UNKNOWNS];
        for (int i = 0; i < UNKNOWNS; i++)
            slopes[i] =
                vector_times(1 / DERIVATIVE_STEP, vector_step(moved[i][aspect], -1, residuals[aspect]));
        for (int i = 0; i < UNKNOWNS; i++) {
            gradient[i] += weight * vector_dot(slopes[i], residuals[aspect]);
            for (int k = 0; k < UNKNOWNS; k++)
                estimate->covariance[i][k] += weight * vector_dot(slopes[i], slopes[k]);
        }
    }
}

static void descend(const struct problem *problem, struct estimate *estimate, int steps)
{
    for (int step = 0; step < steps; step++) {
        double gradient[UNKNOWNS] = {0}, change[UNKNOWNS] = {0};
        *estimate = (struct estimate){.camera = estimate->camera, .object = estimate->object};
        for (int i = 0; i < UNKNOWNS; i++)
            estimate->covariance[i][i] = DAMPING;
        for (int i = 0; i < problem->count; i += problem->stride)
            add_sample(problem, &problem->samples[i], estimate, gradient);
        invert(estimate->covariance);
        for (int i = 0; i < UNKNOWNS; i++)
            for (int k = 0; k < UNKNOWNS; k++)
                change[i] -= estimate->covariance[i][k] * gradient[k];
        estimate->camera = nudge(estimate->camera, change);
        estimate->object = nudge(estimate->object, change + ROWS);
    }
}

/* The quaternions whose parts are -1, 0 or 1, each without its negative. Y is then made to fit one sample, a
 * different one each time, since that one may be an outlier. */
static struct estimate start_at(const struct problem *problem, int start)
{
    double parts[4];
    for (int i = 0, digits = start; i < 4; i++, digits /= 3)
        parts[i] = digits % 3 - 1;
    struct rigid camera = {.rotation = rotation_of(parts[0], parts[1], parts[2], parts[3])};
    const struct sample *sample = &problem->samples[start % problem->count];
    return (struct estimate){
        .camera = camera,
        .object = rigid_compose(rigid_invert(sample->arm), rigid_compose(camera, sample->object))};
}

static void measure_errors(const struct problem *problem, const struct estimate *estimate,
                           struct hand_eye *fit)
{
    for (int i = 0; i < problem->count; i++) {
        struct vector residuals[ASPECT_COUNT];
        find_residuals(&problem->samples[i], estimate->camera, estimate->object, residuals);
        for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
            fit->errors[i][aspect] = vector_length(residuals[aspect]);
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The fit has used up about three samples' worth of each aspect. */
static void estimate_noise(struct problem *problem, const struct hand_eye *fit)
{
    const int count = problem->count;
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        double errors[HAND_EYE_MOST_SAMPLES];
        for (int i = 0; i < count; i++)
            errors[i] = fit->errors[i][aspect];
        qsort(errors, (size_t)count, sizeof *errors, compare_numbers);
        problem->noise[aspect] =
            fmax(errors[count / 2] / MEDIAN_LENGTH * sqrt(count / (count - 3.0)), LEAST_NOISE[aspect]);
    }
}

/* Returns the number of positions that are outliers. */
static int summarise(const struct problem *problem, const struct estimate *estimate, struct hand_eye *fit)
{
    int inliers[ASPECT_COUNT] = {0};
    fit->camera = estimate->camera;
    fit->object = estimate->object;
    measure_errors(problem, estimate, fit);
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        double squares = 0, variance = 0;
        for (int i = 0; i < problem->count; i++) {
            bool is_outlier = fit->is_outlier[i][aspect] =
                fit->errors[i][aspect] > problem->cut_off * problem->noise[aspect];
            inliers[aspect] += !is_outlier;
            squares += is_outlier ? 0 : pow(fit->errors[i][aspect], 2);
        }
        for (int i = 3 * aspect; i < 3 * aspect + 3; i++)
            variance += estimate->covariance[i][i];
        fit->residual[aspect] = sqrt(squares / inliers[aspect]);
        fit->uncertainty[aspect] = sqrt(variance);
    }
    return problem->count - inliers[ASPECT_POSITION];
}

/* Where one direction dominates a covariance, its largest column points that way. */
static struct vector loosest_direction(const struct estimate *estimate, enum aspect aspect)
{
    int first = 3 * (int)aspect, loosest = first;
    for (int i = first; i < first + 3; i++)
        loosest = estimate->covariance[i][i] > estimate->covariance[loosest][loosest] ? i : loosest;
    struct vector column = vector_of(&estimate->covariance[loosest][first]);
    return vector_times(1 / vector_length(column), column);
}

static int check_determined(const struct estimate *estimate, const struct hand_eye *fit, struct error *error)
{
    bool turn_is_loose = !(fit->uncertainty[ASPECT_ORIENTATION] <= MOST_UNCERTAINTY[ASPECT_ORIENTATION]);
    if (!turn_is_loose && fit->uncertainty[ASPECT_POSITION] <= MOST_UNCERTAINTY[ASPECT_POSITION])
        return 0;
    struct vector way = loosest_direction(estimate, turn_is_loose ? ASPECT_ORIENTATION : ASPECT_POSITION);
    return FAIL(
        error, ERANGE,
        "these poses do not determine the mount: its %s %.1f,%.1f,%.1f is uncertain by over %s; add poses "
        "that "
        "turn the tool by 20 degrees or more about two different axes, with the object all over the picture",
        turn_is_loose ? "turn about" : "position along", way.x, way.y, way.z,
        turn_is_loose ? "1 degree" : "10 mm");
}

static bool has_rival(const struct problem *problem, const struct estimate *best, struct estimate *others)
{
    for (struct estimate *other = others; other < others + STARTS; other++) {
        if (rigids_are_near(other->camera, best->camera, RIVAL_M, RIVAL_RAD))
            continue;
        descend(problem, other, ROUND_STEPS);
        if (other->cost < best->cost + RIVAL_COST &&
            !rigids_are_near(other->camera, best->camera, RIVAL_M, RIVAL_RAD))
            return true;
    }
    return false;
}

int hand_eye_solve(const struct sample *samples, int count, enum placement placement, struct hand_eye *fit,
                   struct error *error)
{
    assert(count >= HAND_EYE_LEAST_SAMPLES && count <= HAND_EYE_MOST_SAMPLES);
    struct problem problem = {.count = count, .stride = 1 + count / SEARCH_SAMPLES, .cut_off = INFINITY};
    memcpy(problem.noise, SEARCH_NOISE, sizeof problem.noise);
    memcpy(problem.samples, samples, (size_t)count * sizeof *samples);
    for (int i = 0; placement == PLACEMENT_WRIST && i < count; i++)
        problem.samples[i].arm = rigid_invert(samples[i].arm);

    struct estimate estimates[STARTS], best = {.cost = INFINITY};
    for (int start = 0; start < STARTS; start++) {
        estimates[start] = start_at(&problem, start);
        descend(&problem, &estimates[start], SEARCH_STEPS);
        best = estimates[start].cost < best.cost ? estimates[start] : best;
    }
    problem.stride = 1;
    problem.cut_off = OUTLIER_DEVIATIONS;
    for (int round = 0; round < NOISE_ROUNDS; round++) {
        measure_errors(&problem, &best, fit);
        estimate_noise(&problem, fit);
        descend(&problem, &best, ROUND_STEPS);
    }

    int outliers = summarise(&problem, &best, fit);
    if (!(fit->residual[ASPECT_POSITION] <= MOST_RESIDUAL_M))
        return FAIL(error, EINVAL, "no mount fits these poses: the best leaves %.0f mm",
                    fit->residual[ASPECT_POSITION] / MILLIMETRE_M);
    if (outliers > MOST_OUTLIER_SHARE * count)
        return FAIL(error, EINVAL, "no mount fits these poses: the best leaves out %d of %d", outliers,
                    count);
    int result = check_determined(&best, fit, error);
    if (result == 0 && has_rival(&problem, &best, estimates))
        return FAIL(
            error, ERANGE,
            "these poses do not determine the mount, as two far apart fit them; add poses with the object "
            "at other distances and places in the picture");
    return result;
}
