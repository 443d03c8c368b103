/* Seen from above, the object's cells are points of positive weight, and free space and what lies behind a
 * wall are points of negative weight, in square metres. The footprint maximises
 *
 *     the weight within it - stiffness * (each side's distance from the vote)^2 - the cost of growing
 *     + the agreement of its yaw with the vote and with the normals,
 *
 * by coordinate ascent over its four sides, at each yaw of a coarse-to-fine search.
 *
 * A flat top, as of a table, shows its own edges: its cells' TSDF says where the space past them is free,
 * even if that was seen in an earlier view. A side at which it runs out of view instead is moved outwards. */
#include "vision/furniture/boxes/refinement.h"

enum {
    GRID_HALF = 10,
    MOST_CELL_POINTS = 1600,
    MOST_EDGE_POINTS = 600,
    MOST_POINTS = MOST_CELL_POINTS + MOST_EDGE_POINTS + (2 * GRID_HALF + 1) * (2 * GRID_HALF + 1),

    SIDES = 4,
    SIDE_ROUNDS = 2,
    SIDE_PLACES = 40,
    HEIGHT_PROBES = 7,
};

/* Chosen on rendered rooms, whose true boxes are known. Those of flat tops were checked on a real video too.
 */
#define MARGIN_SHARE 0.3F /* of the mean side: how far a side may move out */
#define CELL_WEIGHT (2 * CELL_M * CELL_M)
#define SOLID_AREA 0.5F /* of a cell's face; smeared edges leave less */
#define LEAST_PROBABILITY 0.3F
#define PADDING_M 0.015F
#define SEEN_THROUGH_M 0.05F
#define LOWEST_PROBE_M 0.25F
#define WALL_PROBE_M 1.25F
#define WALL_REACH_M 1.0F
#define WALL_WEIGHT 0.7F
#define SIDE_STIFFNESS 0.7F
#define GROWTH_DENSITY 0.35F     /* of the mean within the box: what a side must gain to move outwards */
#define SMALL_FOOTPRINT_M2 0.45F /* larger pieces grow more freely: their far parts are sparse */
#define COARSE_YAW_STEP_RAD (PI_F / 2 / 5)
#define YAW_STIFFNESS 0.03F
#define NORMALS_WEIGHT 0.1F
#define FLAT_TOP_SHARE 0.35F /* of the cells, that face up near the top */
#define FLAT_TOP_NORMAL 1.2F /* in the descriptor, where straight up is 1.5 */
#define EDGE_WEIGHT (CELL_WEIGHT / 4)
#define EDGE_POINT_M 0.13F    /* from a cell's centre: between its face and the sample that was free */
#define OPEN_SIDE_GROWTH 0.4F /* of the way to a long top; votes make truncated tables too square */
#define LONG_TOP_ASPECT 2.0F

#define UNTRIMMED_SHARE 0.5F /* chosen with the real test rooms in view, where 1 does as well */

/* In the voted box's frame. */
struct weighted_point {
    float at[2], weight;
};

struct footprint {
    const struct cells *cells;
    const struct upright_box *voted;
    float margin_m, seen_top;
    float growth_cost; /* of doubling a side */
    float axes[2];     /* the cosine and sine of four times the normals' angles, summed */
    int cell_count;
    uint16_t own_cells[MOST_CELL_POINTS];
    /* For each direction of the room, +x, +y, -x and -y: the cells of a flat top at which it ends, and runs
     * out of view. */
    int closed[SIDES], open[SIDES];
    int count;
    struct weighted_point points[MOST_POINTS];
};

/* Sides are +x, +y, -x and -y, each as its distance from the voted centre. */
struct outline {
    float turn_rad, sides_m[SIDES], objective;
};

static float column_weight(const struct footprint *footprint, struct vec3 point)
{
    const struct upright_box *box = footprint->voted;
    const struct cells *cells = footprint->cells;
    point.z = max_float(box->bottom + WALL_PROBE_M, box->top + 2 * CELL_M);
    float clearance_m = sight_clearance_m(cells->depth, &cells->room, point);
    /* From lower down, the object itself hides what is over it, and the probes below pass under its top. */
    bool is_seen_from_above = cells->room.from_camera.position.z > box->top + CELL_M;
    if (is_seen_from_above && clearance_m < 0 && clearance_m > -WALL_REACH_M)
        return -WALL_WEIGHT;
    point.z = footprint->seen_top;
    if (!is_seen_from_above && !(sight_clearance_m(cells->depth, &cells->room, point) > SEEN_THROUGH_M))
        return 0;
    int clear = 0;
    for (int probe = 0; probe < HEIGHT_PROBES; probe++) {
        point.z =
            box->bottom + LOWEST_PROBE_M + (box->top - box->bottom - LOWEST_PROBE_M) * probe / HEIGHT_PROBES;
        clearance_m = sight_clearance_m(cells->depth, &cells->room, point);
        if (clearance_m < SEEN_THROUGH_M)
            return 0;
        clear += !isnan(clearance_m);
    }
    return -(float)clear / HEIGHT_PROBES;
}

static void add_free_space(struct footprint *footprint)
{
    struct pose pose = upright_pose(footprint->voted);
    float step_x = (footprint->voted->depth_m / 2 + footprint->margin_m) / GRID_HALF;
    float step_y = (footprint->voted->width_m / 2 + footprint->margin_m) / GRID_HALF;
    for (int row = -GRID_HALF; row <= GRID_HALF; row++)
        for (int column = -GRID_HALF; column <= GRID_HALF; column++) {
            float x = column * step_x, y = row * step_y;
            float weight = step_x * step_y * column_weight(footprint, pose_apply(&pose, vec3(x, y, 0)));
            if (weight < 0)
                footprint->points[footprint->count++] = (struct weighted_point){{x, y}, weight};
        }
}

static void add_cells(struct footprint *footprint, const struct vote *votes, int class_id)
{
    const struct upright_box *box = footprint->voted;
    struct upright_bounds own = upright_bounds(box, 0), near = upright_bounds(box, footprint->margin_m);
    float density = GROWTH_DENSITY * min_float(1, SMALL_FOOTPRINT_M2 / (box->depth_m * box->width_m));
    for (int cell = 0; cell < footprint->cells->count && footprint->count < MOST_CELL_POINTS; cell++) {
        const struct vote *vote = &votes[cell];
        if (vote->probabilities[class_id] < LEAST_PROBABILITY || !upright_holds(&near, vote->point) ||
            !upright_holds(&own,
                           vec3(vote->terms[TERM_X], vote->terms[TERM_Y], (box->bottom + box->top) / 2)))
            continue;
        const float *descriptor = footprint->cells->descriptors[cell], *axes = &descriptor[DESCRIPTOR_AXES];
        float share = square(vote->probabilities[class_id]) *
                      min_float(1, square(descriptor[DESCRIPTOR_TOTAL_AREA]) / SOLID_AREA);
        struct vec3 local = pose_apply(&own.to_box, vote->point);
        footprint->points[footprint->count++] =
            (struct weighted_point){{local.x, local.y}, CELL_WEIGHT * share};
        footprint->own_cells[footprint->cell_count++] = (uint16_t)cell;
        footprint->growth_cost += density * CELL_WEIGHT * share;
        footprint->axes[0] += CELL_WEIGHT * share * axes[0];
        footprint->axes[1] += CELL_WEIGHT * share * axes[1];
        if (share > LEAST_PROBABILITY)
            footprint->seen_top = max_float(footprint->seen_top, vote->point.z);
    }
}

static bool is_on_top(const struct footprint *footprint, int cell)
{
    return footprint->cells->means[cell].z > footprint->seen_top - 1.5F * CELL_M &&
           footprint->cells->descriptors[cell][DESCRIPTOR_MEAN_NORMAL + 2] > FLAT_TOP_NORMAL;
}

static void add_edges_of(struct footprint *footprint, int cell, const struct pose *to_box)
{
    static const struct {
        int face;
        struct vec3 outwards;
    } directions[SIDES] = {{1, {1, 0, 0}}, {3, {0, 1, 0}}, {0, {-1, 0, 0}}, {2, {0, -1, 0}}};
    const float *descriptor = footprint->cells->descriptors[cell];
    struct cell_place place = footprint->cells->places[cell];
    struct vec3 centre = cell_centre(place.x, place.y, place.z);
    /* Seen at a glancing angle, a sample just over the top is far in front of it too. */
    float sight_sine = -descriptor[DESCRIPTOR_SIGHT + 2] / 2;
    bool can_tell = centre.z - footprint->cells->means[cell].z < 2 * CELL_M * sight_sine;
    for (int i = 0; i < SIDES; i++) {
        float beyond = descriptor[DESCRIPTOR_BEYOND + 2 * directions[i].face];
        footprint->open[i] += beyond == 0 && descriptor[DESCRIPTOR_UNKNOWN + 1 + directions[i].face] == 1;
        if (beyond < 1 || !can_tell)
            continue;
        footprint->closed[i]++;
        struct vec3 local =
            pose_apply(to_box, vec3_add(centre, vec3_scale(directions[i].outwards, EDGE_POINT_M)));
        if (footprint->count < footprint->cell_count + MOST_EDGE_POINTS)
            footprint->points[footprint->count++] = (struct weighted_point){{local.x, local.y}, -EDGE_WEIGHT};
    }
}

static void add_edges_of_flat_top(struct footprint *footprint)
{
    struct pose to_box = pose_invert(upright_pose(footprint->voted));
    int top_count = 0;
    for (int i = 0; i < footprint->cell_count; i++)
        top_count += is_on_top(footprint, footprint->own_cells[i]);
    for (int i = 0; i < footprint->cell_count && top_count > FLAT_TOP_SHARE * footprint->cell_count; i++)
        if (is_on_top(footprint, footprint->own_cells[i]))
            add_edges_of(footprint, footprint->own_cells[i], &to_box);
}

/* Lengthwise only. */
static void grow_open_sides(const struct footprint *footprint, struct outline *outline)
{
    const int least_open = 4, open_to_closed = 4;
    const int turns = round_int((footprint->voted->yaw_rad + outline->turn_rad) * (2 / PI_F));
    const float lengths_m[2] = {outline->sides_m[0] + outline->sides_m[2],
                                outline->sides_m[1] + outline->sides_m[3]};
    for (int side = 0; side < SIDES; side++) {
        int direction = (side + turns) & (SIDES - 1);
        if (footprint->open[direction] >= least_open + open_to_closed * footprint->closed[direction] &&
            lengths_m[side % 2] >= lengths_m[1 - side % 2])
            outline->sides_m[side] +=
                OPEN_SIDE_GROWTH *
                max_float(0, LONG_TOP_ASPECT * lengths_m[1 - side % 2] - lengths_m[side % 2]);
    }
}

static float voted_side_m(const struct footprint *footprint, int side)
{
    return (side % 2 ? footprint->voted->width_m : footprint->voted->depth_m) / 2;
}

/* A box also covers parts that are hidden, or too thin to measure. Only a flat top shows where it ends. */
static void temper_trimming(const struct footprint *footprint, struct outline *outline)
{
    const int *closed = footprint->closed;
    if (closed[0] + closed[1] + closed[2] + closed[3] > 0)
        return;
    for (int side = 0; side < SIDES; side++)
        outline->sides_m[side] +=
            UNTRIMMED_SHARE * max_float(voted_side_m(footprint, side) - outline->sides_m[side], 0);
}

static float penalty(const struct footprint *footprint, int side, float side_m)
{
    float voted_m = voted_side_m(footprint, side);
    return SIDE_STIFFNESS * voted_side_m(footprint, side + 1) / voted_m * square(side_m - voted_m) +
           footprint->growth_cost * max_float(0, side_m - voted_m) / (2 * voted_m);
}

/* Returns the weight within the outline. */
static float fit_side(const struct footprint *footprint, const struct weighted_point *points, int side,
                      float sides_m[SIDES])
{
    int axis = side % 2;
    float sign = side < 2 ? 1 : -1, opposite_m = sides_m[(side + 2) % SIDES];
    float step_m = (voted_side_m(footprint, side) + footprint->margin_m) / SIDE_PLACES,
          weights[SIDE_PLACES + 1] = {0};
    float low_m = -sides_m[3 - axis], high_m = sides_m[1 - axis], per_step = 1 / step_m;
    for (const struct weighted_point *point = points; point < points + footprint->count; point++) {
        float along_m = sign * point->at[axis], across_m = point->at[1 - axis];
        bool is_between = (along_m > -opposite_m) & (across_m > low_m) & (across_m < high_m);
        weights[(int)clamp_float((along_m + PADDING_M) * per_step, 0, SIDE_PLACES)] +=
            is_between ? point->weight : 0;
    }
    float within = 0, best = -INFINITY, best_within = 0;
    for (int place = 0; place < SIDE_PLACES; place++) {
        within += weights[place];
        float side_m = (place + 1) * step_m, objective = within - penalty(footprint, side, side_m);
        if (objective > best && side_m + opposite_m > CELL_M) {
            best = objective;
            best_within = within;
            sides_m[side] = side_m;
        }
    }
    return best_within;
}

static struct outline fit_at_yaw(const struct footprint *footprint, float turn_rad)
{
    struct weighted_point points[MOST_POINTS];
    float cosine = cosf(turn_rad), sine = sinf(turn_rad);
    for (int i = 0; i < footprint->count; i++) {
        const float *at = footprint->points[i].at;
        points[i] = (struct weighted_point){{cosine * at[0] + sine * at[1], cosine * at[1] - sine * at[0]},
                                            footprint->points[i].weight};
    }
    struct outline outline = {.turn_rad = turn_rad};
    for (int side = 0; side < SIDES; side++)
        outline.sides_m[side] = voted_side_m(footprint, side);
    for (int move = 0; move < SIDE_ROUNDS * SIDES; move++)
        outline.objective = fit_side(footprint, points, move % SIDES, outline.sides_m);
    for (int side = 0; side < SIDES; side++)
        outline.objective -= penalty(footprint, side, outline.sides_m[side]);
    float yaw_prior = YAW_STIFFNESS * footprint->voted->depth_m * footprint->voted->width_m;
    float axes_rad = 4 * (footprint->voted->yaw_rad + turn_rad);
    outline.objective +=
        yaw_prior * cosf(4 * turn_rad) +
        NORMALS_WEIGHT * (footprint->axes[0] * cosf(axes_rad) + footprint->axes[1] * sinf(axes_rad));
    return outline;
}

static void try_yaw(const struct footprint *footprint, float turn_rad, struct outline *best)
{
    struct outline outline = fit_at_yaw(footprint, turn_rad);
    if (outline.objective > best->objective)
        *best = outline;
}

struct upright_box refine_box(const struct cells *cells, const struct vote *votes, int class_id,
                              const struct upright_box *voted)
{
    struct footprint footprint = {.cells = cells,
                                  .voted = voted,
                                  .margin_m = MARGIN_SHARE * sqrtf(voted->depth_m * voted->width_m),
                                  .seen_top = voted->bottom};
    add_cells(&footprint, votes, class_id);
    add_edges_of_flat_top(&footprint);
    add_free_space(&footprint);
    struct outline best = fit_at_yaw(&footprint, 0);
    for (int step = -2; step <= 2; step++)
        if (step != 0)
            try_yaw(&footprint, step * COARSE_YAW_STEP_RAD, &best);
    float coarse_rad = best.turn_rad;
    for (int step = -1; step <= 1; step += 2)
        try_yaw(&footprint, coarse_rad + step * COARSE_YAW_STEP_RAD / 3, &best);
    temper_trimming(&footprint, &best);
    grow_open_sides(&footprint, &best);
    struct upright_box box = *voted;
    box.yaw_rad += best.turn_rad;
    struct pose pose = upright_pose(&box);
    const float *sides_m = best.sides_m;
    struct vec3 centre =
        pose_apply(&pose, vec3((sides_m[0] - sides_m[2]) / 2, (sides_m[1] - sides_m[3]) / 2, 0));
    box.x = centre.x;
    box.y = centre.y;
    box.depth_m = sides_m[0] + sides_m[2];
    box.width_m = sides_m[1] + sides_m[3];
    if (footprint.seen_top > (box.bottom + box.top) / 2)
        box.top = max_float(footprint.seen_top + PADDING_M, (footprint.seen_top + PADDING_M + box.top) / 2);
    return box;
}
