#include "vision/teach/showing/pieces.h"

#include <string.h>

#include "base/memory.h"
#include "vision/models/lesson.h"
#include "vision/render/mesh.h"

enum {
    PLAN_SIDE = 512,
    PLAN_MARGIN = 4, /* squares that stay empty, so that neighbours need no edge case */
    FOOT_SQUARES = 3,
    BRIDGE_SQUARES = 2,
    NO_SQUARE = 0,
};

#define SQUARE_M_PER_M 0.009F
#define LEAST_RISE_M 0.005F
#define RISE_M_PER_M2 0.004F /* a Kinect's error grows with the square of depth */
#define TALL_IN_RISES 1.8F
#define FOOT_GAP_M 0.03F
#define LEAST_FOOT_SHARE 0.15F
#define LEVEL 0.9F
#define SOLID_RAD2 1e-5F /* three pixels of a Kinect: fewer in a square are strays from an edge */

/* The view from above, in squares. */
struct plan {
    struct pose from_camera; /* x and y in squares, z in metres above the plane */
    float square_m;
    int32_t tall_pixels[PLAN_SIDE * PLAN_SIDE], ids[PLAN_SIDE * PLAN_SIDE], queue[PLAN_SIDE * PLAN_SIDE];
    bool raised[PLAN_SIDE * PLAN_SIDE], level[PLAN_SIDE * PLAN_SIDE];
};

struct piece_sums {
    int left, top, right, bottom;
    double position[3], squares;
    struct bounds on_plan;
};

/* The plan's middle is under the point that the camera faces, at the given distance. */
static void start_plan(struct plan *plan, const struct plane *plane, float distance_m)
{
    struct mat3 turn = mat3_rotation_between(plane->normal, vec3(0, 0, 1));
    plan->square_m = SQUARE_M_PER_M * max_float(distance_m, 1);
    struct vec3 x = vec3_scale(turn.row[0], 1 / plan->square_m),
                y = vec3_scale(turn.row[1], 1 / plan->square_m);
    plan->from_camera = (struct pose){
        {{x, y, plane->normal}},
        {PLAN_SIDE / 2.0F - x.z * distance_m, PLAN_SIDE / 2.0F - y.z * distance_m, plane->offset_m}};
    memset(plan->tall_pixels, 0, sizeof plan->tall_pixels);
    memset(plan->raised, 0, sizeof plan->raised);
    memset(plan->ids, 0, sizeof plan->ids);
    memset(plan->level, 0, sizeof plan->level);
}

static int square_at(struct vec3 on_plan)
{
    bool inside = min_float(on_plan.x, on_plan.y) >= PLAN_MARGIN &&
                  max_float(on_plan.x, on_plan.y) < PLAN_SIDE - PLAN_MARGIN;
    return inside ? (int)on_plan.y * PLAN_SIDE + (int)on_plan.x : NO_SQUARE;
}

static float least_rise_m(float depth_m)
{
    return LEAST_RISE_M + RISE_M_PER_M2 * square(depth_m);
}

static void mark_level(struct plan *plan, const struct surface *surface, const struct plane *plane)
{
    for (int cell = 0; cell < (int)camera_pixels(&surface->grid); cell++) {
        if (surface->depth_m[cell] == 0 || vec3_dot(surface_normal(surface, cell), plane->normal) < LEVEL)
            continue;
        struct vec3 on_plan = pose_apply(&plan->from_camera, surface_point(surface, cell));
        plan->level[square_at(on_plan)] |= fabsf(on_plan.z) < least_rise_m(surface->depth_m[cell]);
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
            bool raised = depth_m > 0 && depth_m < PIECES_FARTHEST_M && on_plan.z > least_rise_m(depth_m) &&
                          on_plan.z < 2 * LESSON_MOST_SIZE_M && (!allowed || allowed[pixel]);
            squares[pixel] = raised ? square_at(on_plan) : NO_SQUARE;
            if (squares[pixel] == NO_SQUARE)
                continue;
            plan->raised[squares[pixel]] = true;
            plan->tall_pixels[squares[pixel]] += on_plan.z > TALL_IN_RISES * least_rise_m(depth_m);
        }
}

/* What is seen edge on has no depth, so a short gap is bridged unless the surface shows
 * in it. A square with too few tall pixels, such as one of paper, joins a piece beside it but leads no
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
                if (!plan->raised[next] || plan->ids[next] != NO_PIECE)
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

static void add_pixel(struct piece *piece, struct piece_sums *sums, int x, int y, struct vec3 point,
                      struct vec3 on_plan)
{
    if (piece->pixels++ == 0)
        *sums = (struct piece_sums){x, y, x, y, .on_plan = {on_plan, on_plan}};
    sums->left = min_int(sums->left, x);
    sums->right = max_int(sums->right, x);
    sums->bottom = y;
    sums->position[0] += point.x;
    sums->position[1] += point.y;
    sums->position[2] += point.z;
    sums->squares += vec3_dot(point, point);
    sums->on_plan =
        (struct bounds){vec3_min(sums->on_plan.low, on_plan), vec3_max(sums->on_plan.high, on_plan)};
}

/* Without this, the back of a chair would stand on the plane of the table before it. */
static bool has_level_foot(const struct plan *plan, struct bounds on_plan)
{
    int level = 0;
    for (int y = (int)on_plan.low.y - FOOT_SQUARES; y <= (int)on_plan.high.y + FOOT_SQUARES; y++)
        for (int x = (int)on_plan.low.x - FOOT_SQUARES; x <= (int)on_plan.high.x + FOOT_SQUARES; x++)
            level += plan->level[y * PLAN_SIDE + x];
    struct vec3 size = bounds_size(on_plan);
    return level >= LEAST_FOOT_SHARE * 2 * FOOT_SQUARES * (size.x + size.y + 2 * FOOT_SQUARES);
}

static void finish_piece(struct piece *piece, const struct piece_sums *sums, const struct plan *plan)
{
    struct vec3 size = bounds_size(sums->on_plan);
    piece->box = (struct kinectd_box2d){sums->left, sums->top, sums->right - sums->left + 1,
                                        sums->bottom - sums->top + 1};
    piece->centre = vec3_scale(vec3_from_array(sums->position), 1.0F / piece->pixels);
    piece->spread_m =
        sqrtf(max_float(sums->squares / piece->pixels - vec3_dot(piece->centre, piece->centre), 0));
    piece->height_m = sums->on_plan.high.z;
    piece->length_m = max_float(max_float(size.x, size.y) * plan->square_m, piece->height_m);
    piece->stands = sums->on_plan.low.z < least_rise_m(piece->centre.z) + FOOT_GAP_M &&
                    has_level_foot(plan, sums->on_plan);
}

/* Gives each pixel the piece of its square, and measures the pieces. */
static void gather(struct pieces *pieces, const struct rgbd_image *image)
{
    const struct plan *plan = pieces->plan;
    free(pieces->list);
    pieces->list = NEW(struct piece, pieces->count);
    struct piece_sums *sums = NEW(struct piece_sums, pieces->count);
    for (int y = 0, pixel = 0; y < image->camera.height; y++)
        for (int x = 0; x < image->camera.width; x++, pixel++) {
            int id = pieces->ids[pixel] = plan->ids[pieces->squares[pixel]];
            if (id == NO_PIECE)
                continue;
            struct vec3 point =
                camera_lift(&image->camera, x, y, (float)image->measured_mm[pixel] / MM_PER_M);
            add_pixel(&pieces->list[id], &sums[id], x, y, point, pose_apply(&plan->from_camera, point));
        }
    for (int id = 1; id < pieces->count; id++)
        if (pieces->list[id].pixels > 0)
            finish_piece(&pieces->list[id], &sums[id], plan);
    free(sums);
}

/* A bowl shows the outside of its near wall and the inside of its far one, with little between. The two are
 * equally high, equally wide, and one just behind the other. */
static bool are_walls_of_one_vessel(const struct piece *a, const struct piece *b)
{
    const float silhouette_slack_m = 0.015F, side_slack = 0.2F;
    int slack_px = round_int(side_slack * max_int(a->box.width, b->box.width));
    return fabsf(a->height_m - b->height_m) < silhouette_slack_m && abs(a->box.x - b->box.x) <= slack_px &&
           abs(a->box.x + a->box.width - b->box.x - b->box.width) <= slack_px &&
           box2d_overlap(a->box, b->box) > 0 &&
           vec3_length(vec3_sub(a->centre, b->centre)) < max_float(a->length_m, b->length_m);
}

static bool join_vessels(struct pieces *pieces, int least_pixels)
{
    int32_t *joined_to = NEW(int32_t, pieces->count);
    bool any = false;
    for (int id = 1; id < pieces->count; id++) {
        joined_to[id] = id;
        for (int other = 1; other < id && pieces->list[id].pixels >= least_pixels; other++)
            if (pieces->list[other].pixels >= least_pixels &&
                are_walls_of_one_vessel(&pieces->list[id], &pieces->list[other])) {
                joined_to[id] = joined_to[other];
                any = true;
            }
    }
    for (int at = 0; at < PLAN_SIDE * PLAN_SIDE && any; at++)
        pieces->plan->ids[at] = joined_to[pieces->plan->ids[at]];
    free(joined_to);
    return any;
}

void pieces_find(struct pieces *pieces, const struct surface *surface, const struct plane *plane,
                 float distance_m, const uint8_t *allowed)
{
    const struct camera *camera = &surface->image.camera;
    struct plan *plan = pieces->plan = pieces->plan ? pieces->plan : NEW(struct plan, 1);
    RESIZE(pieces->ids, camera_pixels(camera));
    RESIZE(pieces->squares, camera_pixels(camera));
    start_plan(plan, plane, distance_m);
    mark_level(plan, surface, plane);
    count_raised(plan, &surface->image, allowed, pieces->squares);

    int solid_pixels = max_int(round_int(SOLID_RAD2 * camera->fx * camera->fy), 1);
    pieces->count = 1;
    for (int at = 0; at < PLAN_SIDE * PLAN_SIDE; at++)
        if (plan->tall_pixels[at] >= solid_pixels && plan->ids[at] == NO_PIECE)
            flood(plan, at, pieces->count++, solid_pixels);
    gather(pieces, &surface->image);
    if (join_vessels(pieces, round_int(PIECE_SPECK_RAD2 * camera->fx * camera->fy)))
        gather(pieces, &surface->image);
}

void pieces_clear(struct pieces *pieces)
{
    free(pieces->list);
    free(pieces->ids);
    free(pieces->squares);
    free(pieces->plan);
    *pieces = (struct pieces){0};
}
