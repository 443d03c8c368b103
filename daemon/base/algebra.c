#include "base/algebra.h"

enum { JACOBI_SWEEPS = 6 }; /* ample, as convergence is quadratic */

void moments_add(struct moments *moments, struct vec3 point)
{
    const double p[3] = {point.x, point.y, point.z};
    moments->count++;
    for (int i = 0; i < 3; i++) {
        moments->sum[i] += p[i];
        for (int j = 0; j < 3; j++)
            moments->products[i][j] += p[i] * p[j];
    }
}

static void turn_pair(double *a, double *b, double cosine, double sine)
{
    double first = *a;
    *a = cosine * first - sine * *b;
    *b = sine * first + cosine * *b;
}

/* One Jacobi rotation, which clears matrix[p][q]. */
static void clear_entry(double matrix[3][3], double axes[3][3], int p, int q)
{
    const double negligible = 1e-9;
    if (fabs(matrix[p][q]) <= negligible * (fabs(matrix[p][p]) + fabs(matrix[q][q])))
        return;
    double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
    double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
    double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
    for (int k = 0; k < 3; k++)
        turn_pair(&matrix[k][p], &matrix[k][q], cosine, sine);
    for (int k = 0; k < 3; k++) {
        turn_pair(&matrix[p][k], &matrix[q][k], cosine, sine);
        turn_pair(&axes[p][k], &axes[q][k], cosine, sine);
    }
}

struct principal_axes moments_axes(const struct moments *moments)
{
    double mean[3], covariance[3][3], axes[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int i = 0; i < 3; i++)
        mean[i] = moments->sum[i] / moments->count;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            covariance[i][j] = moments->products[i][j] / moments->count - mean[i] * mean[j];
    for (int step = 0; step < 3 * JACOBI_SWEEPS; step++)
        clear_entry(covariance, axes, step % 3, (step + 1) % 3);

    struct principal_axes result = {.mean = vec3_from_array(mean)};
    for (int i = 0; i < 3; i++) {
        int rank = 0;
        for (int j = 0; j < 3; j++)
            rank += covariance[j][j] > covariance[i][i] || (covariance[j][j] == covariance[i][i] && j < i);
        result.axes.row[rank] = vec3_from_array(axes[i]);
        result.variance[rank] = max_float((float)covariance[i][i], 0);
    }
    result.axes.row[2] = vec3_cross(result.axes.row[0], result.axes.row[1]);
    return result;
}

struct plane principal_plane(const struct principal_axes *fit)
{
    struct vec3 normal = vec3_scale(fit->axes.row[2], vec3_dot(fit->axes.row[2], fit->mean) > 0 ? -1 : 1);
    return (struct plane){normal, -vec3_dot(normal, fit->mean)};
}

struct plane moments_plane(const struct moments *moments)
{
    struct principal_axes fit = moments_axes(moments);
    return principal_plane(&fit);
}

/* By L D L' (Cholesky's method without roots). D's reciprocals take the place of the diagonal. */
static inline __attribute__((always_inline)) bool solve_of_size(int size, double *matrix, double *vector)
{
#pragma GCC unroll 6
    for (int k = 0; k < size; k++) {
        if (!(matrix[k * size + k] > 0))
            return false;
        double reciprocal = matrix[k * size + k] = 1 / matrix[k * size + k];
#pragma GCC unroll 6
        for (int i = k + 1; i < size; i++) {
            double factor = matrix[i * size + k] * reciprocal;
#pragma GCC unroll 6
            for (int j = k + 1; j <= i; j++)
                matrix[i * size + j] -= factor * matrix[j * size + k];
            vector[i] -= factor * vector[k];
        }
    }
#pragma GCC unroll 6
    for (int i = size - 1; i >= 0; i--) {
#pragma GCC unroll 6
        for (int k = i + 1; k < size; k++)
            vector[i] -= matrix[k * size + i] * vector[k];
        vector[i] *= matrix[i * size + i];
    }
    return true;
}

/* ICP solves thousands of systems a frame for a pose, so that size has its own, unrolled copy. */
bool solve_symmetric(int size, double *matrix, double *vector)
{
    enum { POSE_SIZE = 6 };
    return size == POSE_SIZE ? solve_of_size(POSE_SIZE, matrix, vector) : solve_of_size(size, matrix, vector);
}
