/* Connected components of an occupancy grid that lies on the plane. Seen from above, holes in the depth and
 * parts that hide each other do not break an object up, and things that overlap in the image are apart. */
#include "vision/teach/showing/plan.h"

#include <string.h>

#include "base/memory.h"
#include "vision/models/lesson.h"

enum {
    PLAN_SIDE = 512,
    PLAN_MARGIN = 4, /* squares that stay empty, so that neighbours need no edge case */
    FOOT_SQUARES = 3,
    BRIDGE_SQUARES = 2,
    NO_SQUARE = 0,
};

#define SQUARE_M_PER_M 0.009F
#define RISE_NOISES 3.0F
#define TALL_IN_RISES 1.8F
#define FOOT_GAP_M 0.03F
#define LEAST_FOOT_SHARE 0.15F
#define LEVEL 0.9F
#define SOLID_RAD2 1e-5F /* three pixels of a Kinect: fewer in a square are strays from an edge */

/* The view from above, in squares. */
struct plan {
    struct pose from_camera;
    struct sensor sensor;
    float square_m;
    int32_t tall_pixels[PLAN_SIDE * PLAN_SIDE], ids[PLAN_SIDE * PLAN_SIDE], queue[PLAN_SIDE * PLAN_SIDE];
    bool raised[PLAN_SIDE * PLAN_SIDE], level[PLAN_SIDE * PLAN_SIDE];
};

struct plan *plan_create(void)
{
    return NEW(struct plan, 1);
}

const struct pose *plan_frame(const struct plan *plan)
{
    return &plan->from_camera;
}

/* The plan's middle is under the point that the camera faces, at the given distance. */
static void start_plan(struct plan *plan, const struct plane *plane, float distance_m)
{
    struct mat3 turn = mat3_rotation_between(plane->normal, vec3(0, 0, 1));
    plan->square_m = SQUARE_M_PER_M * max_float(distance_m, 1);
    float middle_m = plan->square_m * PLAN_SIDE / 2;
    plan->from_camera = (struct pose){
        turn,
        {middle_m - turn.row[0].z * distance_m, middle_m - turn.row[1].z * distance_m, plane->offset_m}};
    memset(plan->tall_pixels, 0, sizeof plan->tall_pixels);
    memset(plan->raised, 0, sizeof plan->raised);
    memset(plan->ids, 0, sizeof plan->ids);
    memset(plan->level, 0, sizeof plan->level);
}

static int square_at(const struct plan *plan, struct vec3 on_plan)
{
    float x = on_plan.x / plan->square_m, y = on_plan.y / plan->square_m;
    bool inside = min_float(x, y) >= PLAN_MARGIN && max_float(x, y) < PLAN_SIDE - PLAN_MARGIN;
    return inside ? (int)y * PLAN_SIDE + (int)x : NO_SQUARE;
}

static float least_rise_m(const struct plan *plan, float depth_m)
{
    return RISE_NOISES * sensor_noise_m(&plan->sensor, depth_m);
}

static void mark_level(struct plan *plan, const struct surface *surface, const struct plane *plane)
{
    for (int cell = 0; cell < (int)camera_pixels(&surface->grid); cell++) {
        if (surface->depth_m[cell] == 0 || vec3_dot(surface_normal(surface, cell), plane->normal) < LEVEL)
            continue;
        struct vec3 on_plan = pose_apply(&plan->from_camera, surface_point(surface, cell));
        plan->level[square_at(plan, on_plan)] |=
            fabsf(on_plan.z) < least_rise_m(plan, surface->depth_m[cell]);
    }
}

/* Leaves each raised pixel's square in `squares`. */
static void count_raised(struct plan *plan, const struct rgbd_image *image, const uint8_t *allowed,
                         int32_t *squares)
{
    const struct camera camera = image->camera;
    const struct pose from_camera = plan->from_camera;
    for (int y = 0, pixel = 0; y < camera.height; y++)
        for (int x = 0; x < camera.width; x++, pixel++) {
            float depth_m = (float)image->measured_mm[pixel] / MM_PER_M;
            struct vec3 on_plan = pose_apply(&from_camera, camera_lift(&camera, x, y, depth_m));
            bool raised = depth_m > 0 && depth_m < PLAN_FARTHEST_M &&
                          on_plan.z > least_rise_m(plan, depth_m) && on_plan.z < 2 * LESSON_MOST_SIZE_M &&
                          (!allowed || allowed[pixel]);
            squares[pixel] = raised ? square_at(plan, on_plan) : NO_SQUARE;
            if (squares[pixel] == NO_SQUARE)
                continue;
            plan->raised[squares[pixel]] = true;
            plan->tall_pixels[squares[pixel]] += on_plan.z > TALL_IN_RISES * least_rise_m(plan, depth_m);
        }
}

/* What is seen edge on has no depth, so a short gap is bridged unless the surface shows
 * in it. A square with too few tall pixels, such as one of paper, joins a component beside it but leads no
 * further. */
static void flood(struct plan *plan, int start, int id, int solid_pixels)
{
    int count = 0;
    plan->ids[start] = id;
    plan->queue[count++] = start;
    while (count > 0) {
        int from = plan->queue[--count];
        for (int y = -BRIDGE_SQUARES; y <= BRIDGE_SQUARES; y++)
            for (int x = -BRIDGE_SQUARES; x <= BRIDGE_SQUARES; x++) {
                int next = from + y * PLAN_SIDE + x, between = from + y / 2 * PLAN_SIDE + x / 2;
                if (!plan->raised[next] || plan->ids[next] != 0)
                    continue;
                bool solid = plan->tall_pixels[next] >= solid_pixels, beside = abs(x) <= 1 && abs(y) <= 1;
                if (!beside && (!solid || (plan->level[between] && !plan->raised[between])))
                    continue;
                plan->ids[next] = id;
                if (solid)
                    plan->queue[count++] = next;
            }
    }
}

int plan_label(struct plan *plan, const struct surface *surface, const struct plane *plane, float distance_m,
               const uint8_t *allowed, int32_t *ids)
{
    const struct camera *camera = &surface->image.camera;
    plan->sensor = surface->image.sensor;
    start_plan(plan, plane, distance_m);
    mark_level(plan, surface, plane);
    count_raised(plan, &surface->image, allowed, ids);
    int solid_pixels = max_int(round_int(SOLID_RAD2 * camera->fx * camera->fy), 1), count = 1;
    for (int at = 0; at < PLAN_SIDE * PLAN_SIDE; at++)
        if (plan->tall_pixels[at] >= solid_pixels && plan->ids[at] == 0)
            flood(plan, at, count++, solid_pixels);
    for (size_t pixel = 0; pixel < camera_pixels(camera); pixel++)
        ids[pixel] = plan->ids[ids[pixel]];
    return count;
}

/* Without the level foot, the back of a chair would stand on the plane of the table before it. */
bool plan_supports(const struct plan *plan, struct bounds bounds, float depth_m)
{
    int low = square_at(plan, bounds.low), high = square_at(plan, bounds.high), level = 0;
    if (low == NO_SQUARE || high == NO_SQUARE || bounds.low.z > least_rise_m(plan, depth_m) + FOOT_GAP_M)
        return false;
    int left = low % PLAN_SIDE, right = high % PLAN_SIDE, top = low / PLAN_SIDE, bottom = high / PLAN_SIDE;
    for (int y = top - FOOT_SQUARES; y <= bottom + FOOT_SQUARES; y++)
        for (int x = left - FOOT_SQUARES; x <= right + FOOT_SQUARES; x++)
            level += plan->level[y * PLAN_SIDE + x];
    return level >= LEAST_FOOT_SHARE * 2 * FOOT_SQUARES * (right - left + bottom - top + 2 * FOOT_SQUARES);
}
