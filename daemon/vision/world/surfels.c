/* Alignment is point-to-plane ICP with projective association (Chen and Medioni, 1992; Newcombe et al.,
 * "KinectFusion", 2011). Each surfel p with normal n is projected into the frame, which measured q there, and
 * a small turn w about the surfels' origin c and a shift t minimise
 *
 *     sum of  weight * (n . (q - p) - ((p - c) x n) . w - n . t)^2
 *
 * with Tukey's weights. The normals are the surfels' own, so the frame needs no preparing. Brightness adds a
 * second term of the same form, whose "normal" is the direction of the gradient and whose distance is the
 * difference in brightness over the gradient's length. It holds the directions that a plane leaves free. */
#include "vision/world/surfels.h"

#include <assert.h>
#include <string.h>

#include "base/algebra.h"

enum {
    UNKNOWNS = 6,
    RESIDUAL = 6, /* a row has the Jacobian, and then these two */
    WEIGHT = 7,
    ROW_LENGTH = 8,
    MOST_ICP_ITERATIONS = 12,
    LEAST_PAIRS = 8,
    COARSE_STEP = 3, /* a third of the surfels suffices while the gate is still wide */
};

#define NEAREST_M 0.2F
#define STEEPEST_SLOPE 4.0F     /* depth over sideways distance: a surface seen at 76 degrees */
#define LEAST_FACING 0.1F       /* cosine; surfels seen more nearly edge-on are left out */
#define BRIGHTNESS_WEIGHT 0.25F /* an edge is placed about half as well as a surface */
#define SETTLED_M 0.001F
#define GATE_OVER_STEP 3.0F
#define MOST_NARROWING 5.0F
#define BACKDROP_M 0.004F

static float depth_m_at(const struct frame *frame, int x, int y)
{
    if ((unsigned)x >= (unsigned)frame->camera.width || (unsigned)y >= (unsigned)frame->camera.height)
        return 0;
    return (float)frame->depth_mm[(size_t)y * frame->camera.width + x] * (1 / MM_PER_M);
}

/* The mean over a pixel and those of its diagonal neighbours that are on its surface. Zero without depth. */
static struct vec3 smooth_point(const struct frame *frame, int x, int y, int reach_px)
{
    const float same_surface_share = 0.03F;
    float centre_m = depth_m_at(frame, x, y), sum_m = centre_m, count = 1;
    for (int rise = -reach_px; rise <= reach_px; rise += 2 * reach_px) {
        float left_m = depth_m_at(frame, x - reach_px, y - rise),
              right_m = depth_m_at(frame, x + reach_px, y + rise);
        if (max_float(fabsf(left_m - centre_m), fabsf(right_m - centre_m)) < same_surface_share * centre_m) {
            sum_m += left_m + right_m;
            count += 2;
        }
    }
    return camera_lift(&frame->camera, (float)x, (float)y, sum_m / count);
}

/* The surface's direction along one image axis, from the sides that continue it; zero if neither does. */
static struct vec3 tangent(const struct frame *frame, struct vec3 centre, int x, int y, int step_x,
                           int step_y)
{
    int reach_px = step_x + step_y;
    float most_step_m = STEEPEST_SLOPE * centre.z * (float)reach_px / frame->camera.fx;
    struct vec3 ends[2];
    for (int side = 0, sign = -1; side < 2; side++, sign = 1) {
        ends[side] = smooth_point(frame, x + sign * step_x, y + sign * step_y, 1 + reach_px / 4);
        if (ends[side].z == 0 || fabsf(ends[side].z - centre.z) > most_step_m)
            ends[side] = centre;
    }
    return vec3_sub(ends[1], ends[0]);
}

bool surfel_measure(const struct frame *frame, int x, int y, int reach_px, struct surfel *surfel)
{
    struct vec3 point = smooth_point(frame, x, y, 1 + reach_px / 4);
    if (point.z < NEAREST_M)
        return false;
    struct vec3 normal =
        vec3_cross(tangent(frame, point, x, y, 0, reach_px), tangent(frame, point, x, y, reach_px, 0));
    *surfel = (struct surfel){.point = point, .normal = vec3_unit(normal)};
    return vec3_dot(normal, normal) > 0;
}

struct surfel surfel_move(const struct pose *pose, struct surfel surfel)
{
    return (struct surfel){pose_apply(pose, surfel.point), mat3_apply(&pose->rotation, surfel.normal),
                           mat3_apply(&pose->rotation, surfel.gradient), surfel.brightness};
}

bool backdrop_holds(const struct plane *backdrop, const struct frame *frame, struct vec3 point)
{
    return backdrop && plane_height_m(backdrop, point) < BACKDROP_M + sensor_noise_m(&frame->sensor, point.z);
}

/* False if the point is outside the picture, which includes one that is not a number. */
static inline bool find_pixel(const struct camera *camera, struct vec3 point, int *x, int *y)
{
    if (!(point.z > NEAREST_M))
        return false;
    struct vec3 pixel = camera_project(camera, point);
    if (!(pixel.x >= 0 && pixel.x <= (float)camera->width - 1 && pixel.y >= 0 &&
          pixel.y <= (float)camera->height - 1))
        return false;
    *x = (int)(pixel.x + 0.5F);
    *y = (int)(pixel.y + 0.5F);
    return true;
}

/* One iteration's linearised constraints. */
struct constraints {
    int count, pairs;
    float fit;
    float brightness_then, brightness_now; /* sums, for the change in exposure */
    float rows[2 * SURFELS_MOST][ROW_LENGTH];
};

static inline void add_constraint(struct constraints *constraints, struct vec3 arm, struct vec3 direction,
                                  float residual_m, float weight)
{
    struct vec3 turn = vec3_cross(arm, direction);
    const float row[ROW_LENGTH] = {turn.x,      turn.y,      turn.z,     direction.x,
                                   direction.y, direction.z, residual_m, weight};
    memcpy(constraints->rows[constraints->count], row, sizeof row);
    constraints->count += weight > 0;
}

static inline float tukey_weight(float residual, float gate)
{
    return square(max_float(0, 1 - square(residual / gate)));
}

struct iteration {
    const struct frame *frame;
    const struct icp_options *options;
    struct pose pose;
    float gate_m, exposure_gain;
};

static void add_surfel(struct constraints *constraints, const struct iteration *at,
                       const struct surfel *surfel)
{
    const struct frame *frame = at->frame;
    struct vec3 point = pose_apply(&at->pose, surfel->point),
                normal = mat3_apply(&at->pose.rotation, surfel->normal);
    int x, y;
    if (!find_pixel(&frame->camera, point, &x, &y) || vec3_dot(normal, point) > -LEAST_FACING * point.z)
        return;
    struct vec3 measured = camera_lift(&frame->camera, (float)x, (float)y, depth_m_at(frame, x, y));
    float noise_m = sensor_noise_m(&frame->sensor, point.z), gate_m = at->gate_m + 3 * noise_m;
    if (fabsf(measured.z - point.z) > 2 * gate_m || backdrop_holds(at->options->backdrop, frame, measured))
        return;
    struct vec3 arm = vec3_scale(vec3_sub(point, at->pose.position), 1 / at->options->radius_m);
    float residual_m = vec3_dot(normal, vec3_sub(measured, point));
    float fit = tukey_weight(residual_m, gate_m);
    add_constraint(constraints, arm, normal, residual_m, fit / noise_m);
    constraints->fit += fit;
    constraints->pairs++;

    const struct brightness *image = at->options->brightness;
    float slope = vec3_length(surfel->gradient);
    if (!image || slope == 0)
        return;
    float brightness = brightness_at(image, point);
    constraints->brightness_then += surfel->brightness;
    constraints->brightness_now += brightness;
    residual_m = (surfel->brightness - brightness / at->exposure_gain) / slope;
    fit = tukey_weight(residual_m, gate_m);
    constraints->fit += fit;
    add_constraint(constraints, arm, mat3_apply(&at->pose.rotation, vec3_scale(surfel->gradient, 1 / slope)),
                   residual_m, BRIGHTNESS_WEIGHT * fit / noise_m);
}

static void linearise(struct constraints *constraints, const struct iteration *at,
                      const struct surfel *surfels, int count, int step)
{
    assert(count <= SURFELS_MOST);
    memset(constraints, 0, offsetof(struct constraints, rows));
    for (int i = 0; i < count; i += step)
        add_surfel(constraints, at, &surfels[i]);
}

/* Solves the normal equations and moves the pose. Returns how far its surfels went. */
static float take_step(struct iteration *at, const struct constraints *constraints)
{
    float sums[UNKNOWNS][ROW_LENGTH] = {0}, weight = 0;
    for (int index = 0; index < constraints->count; index++) {
        const float *row = constraints->rows[index];
        weight += row[WEIGHT];
        for (int i = 0; i < UNKNOWNS; i++)
            for (int k = 0; k < ROW_LENGTH; k++)
                sums[i][k] += row[WEIGHT] * row[i] * row[k];
    }
    double matrix[UNKNOWNS * UNKNOWNS], step[UNKNOWNS];
    for (int i = 0; i < UNKNOWNS; i++) {
        for (int k = 0; k < UNKNOWNS; k++)
            matrix[i * UNKNOWNS + k] = sums[i][k];
        matrix[i * UNKNOWNS + i] += at->options->damping * weight;
        step[i] = sums[i][RESIDUAL];
    }
    if (constraints->pairs < LEAST_PAIRS || !solve_symmetric(UNKNOWNS, matrix, step))
        return 0;
    struct vec3 turn_m = vec3_from_array(step), shift_m = vec3_from_array(step + 3);
    at->pose.rotation = mat3_turned(at->pose.rotation, vec3_scale(turn_m, 1 / at->options->radius_m));
    at->pose.position = vec3_add(at->pose.position, shift_m);
    if (constraints->brightness_then > 0 && constraints->brightness_now > 0)
        at->exposure_gain = constraints->brightness_now / constraints->brightness_then;
    return vec3_length(turn_m) + vec3_length(shift_m);
}

struct pose surfels_align(const struct surfel *surfels, int count, const struct frame *frame,
                          struct pose pose, const struct icp_options *options)
{
    struct iteration at = {frame, options, pose, options->first_gate_m, 1};
    struct constraints constraints;
    for (int round = 0; round < MOST_ICP_ITERATIONS; round++) {
        bool coarse = at.gate_m > options->last_gate_m;
        linearise(&constraints, &at, surfels, count, coarse ? COARSE_STEP : 1);
        float moved_m = take_step(&at, &constraints);
        if (!coarse && moved_m < SETTLED_M)
            break;
        at.gate_m = clamp_float(GATE_OVER_STEP * moved_m,
                                max_float(options->last_gate_m, at.gate_m / MOST_NARROWING), at.gate_m);
    }
    return at.pose;
}

float surfels_fit(const struct surfel *surfels, int count, const struct frame *frame, struct pose pose,
                  const struct icp_options *options)
{
    struct iteration at = {frame, options, pose, options->last_gate_m, 1};
    struct constraints constraints;
    linearise(&constraints, &at, surfels, count, 1);
    return constraints.fit;
}

static struct sighting sight_pixel(const struct frame *frame, int x, int y, float expected_m,
                                   const struct sight_tolerance *tolerance)
{
    float depth_m = depth_m_at(frame, x, y),
          most_m = tolerance->along_m + 2 * sensor_noise_m(&frame->sensor, expected_m);
    struct sighting sighting = {SIGHT_PRESENT, x, y, depth_m - expected_m};
    if (depth_m == 0)
        sighting.sight = SIGHT_UNKNOWN;
    else if (sighting.excess_m > most_m ||
             (tolerance->backdrop &&
              backdrop_holds(tolerance->backdrop, frame,
                             camera_lift(&frame->camera, (float)x, (float)y, depth_m))))
        sighting.sight = SIGHT_EMPTY;
    else if (sighting.excess_m < -most_m)
        sighting.sight = SIGHT_HIDDEN;
    return sighting;
}

struct sighting sight_point(const struct frame *frame, struct vec3 point,
                            const struct sight_tolerance *tolerance)
{
    static const int sides[][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    int x, y;
    if (!find_pixel(&frame->camera, point, &x, &y))
        return (struct sighting){SIGHT_UNKNOWN, 0, 0, 0};
    struct sighting centre = sight_pixel(frame, x, y, point.z, tolerance);
    int across_px = 1 + (int)(tolerance->across_m * frame->camera.fx / point.z);
    bool borders_nearer = false;
    for (int i = 0; i < 4 && centre.sight != SIGHT_PRESENT; i++) {
        struct sighting side =
            sight_pixel(frame, x + sides[i][0] * across_px, y + sides[i][1] * across_px, point.z, tolerance);
        if (side.sight == SIGHT_PRESENT)
            return side;
        borders_nearer |= side.sight == SIGHT_HIDDEN;
    }
    if (centre.sight == SIGHT_EMPTY && borders_nearer)
        centre.sight = SIGHT_UNKNOWN;
    return centre;
}
