/* Seen from above, the evidence is a set of weighted spots. For each yaw in turn, each side moves to where
 * the weight within is greatest, less a penalty for straying from the vote. Weights are in square metres. */
#include "vision/furniture/snug.h"

enum {
    GRID_HALF = 10,
    MOST_CELL_SPOTS = 1600,
    MOST_SPOTS = MOST_CELL_SPOTS + (2 * GRID_HALF + 1) * (2 * GRID_HALF + 1),
    YAW_STEPS = 15, /* to a right angle */
    SIDES = 4,
    SIDE_ROUNDS = 2,
    SIDE_PLACES = 40,
    HEIGHT_PROBES = 7,
};

#define MARGIN_SHARE 0.3F /* of the mean side: how far a side may move out */
#define CELL_WEIGHT (2 * CELL_M * CELL_M)
#define SOLID_AREA 0.5F /* of a cell's face; smeared edges leave less */
#define LEAST_BELIEF 0.3F
#define SKIN_M 0.015F
#define SEEN_THROUGH_M 0.05F
#define LOWEST_PROBE_M 0.25F
#define WALL_PROBE_M 1.25F
#define WALL_REACH_M 1.0F
#define WALL_WEIGHT 0.7F
#define SIDE_STIFFNESS 0.15F
#define YAW_STIFFNESS 0.03F
#define NORMALS_WEIGHT 0.1F

/* In the voted box's frame. */
struct spot {
    float at[2], weight;
};

struct survey {
    const struct cells *cells;
    const struct upright_box *voted;
    float margin_m, seen_top;
    float axes[2]; /* the cosine and sine of four times the normals' angles, summed */
    int count;
    struct spot spots[MOST_SPOTS];
};

/* Sides are +x, +y, -x and -y, each as its distance from the voted centre. */
struct outline {
    float turn_rad, sides_m[SIDES], worth;
};

static float column_weight(const struct survey *survey, struct vec3 point)
{
    const struct upright_box *box = survey->voted;
    const struct cells *cells = survey->cells;
    point.z = max_float(box->bottom + WALL_PROBE_M, box->top + 2 * CELL_M);
    float clearance_m = sight_clearance_m(cells->depth, &cells->room, point);
    /* From lower down, the thing itself hides what is over it, and the probes below pass under its top. */
    bool is_seen_from_above = cells->room.from_camera.position.z > box->top + CELL_M;
    if (is_seen_from_above && clearance_m < 0 && clearance_m > -WALL_REACH_M)
        return -WALL_WEIGHT;
    point.z = survey->seen_top;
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

static void survey_space(struct survey *survey)
{
    struct pose pose = upright_pose(survey->voted);
    float step_x = (survey->voted->depth_m / 2 + survey->margin_m) / GRID_HALF;
    float step_y = (survey->voted->width_m / 2 + survey->margin_m) / GRID_HALF;
    for (int row = -GRID_HALF; row <= GRID_HALF; row++)
        for (int column = -GRID_HALF; column <= GRID_HALF; column++) {
            float x = column * step_x, y = row * step_y;
            float weight = step_x * step_y * column_weight(survey, pose_apply(&pose, vec3(x, y, 0)));
            if (weight < 0)
                survey->spots[survey->count++] = (struct spot){{x, y}, weight};
        }
}

static void survey_cells(struct survey *survey, const struct vote *votes, int class_id)
{
    const struct upright_box *box = survey->voted;
    struct upright_bounds own = upright_bounds(box, 0), near = upright_bounds(box, survey->margin_m);
    for (int cell = 0; cell < survey->cells->count && survey->count < MOST_CELL_SPOTS; cell++) {
        const struct vote *vote = &votes[cell];
        if (vote->beliefs[class_id] < LEAST_BELIEF || !upright_holds(&near, vote->point) ||
            !upright_holds(&own,
                           vec3(vote->terms[TERM_X], vote->terms[TERM_Y], (box->bottom + box->top) / 2)))
            continue;
        const float *description = survey->cells->descriptions[cell], *axes = &description[DESCRIPTION_AXES];
        float share = square(vote->beliefs[class_id]) *
                      min_float(1, square(description[DESCRIPTION_TOTAL_AREA]) / SOLID_AREA);
        struct vec3 local = pose_apply(&own.to_box, vote->point);
        survey->spots[survey->count++] = (struct spot){{local.x, local.y}, CELL_WEIGHT * share};
        survey->axes[0] += CELL_WEIGHT * share * axes[0];
        survey->axes[1] += CELL_WEIGHT * share * axes[1];
        if (share > LEAST_BELIEF)
            survey->seen_top = max_float(survey->seen_top, vote->point.z);
    }
}

static float voted_side_m(const struct survey *survey, int side)
{
    return (side % 2 ? survey->voted->width_m : survey->voted->depth_m) / 2;
}

static float penalty(const struct survey *survey, int side, float side_m)
{
    float voted_m = voted_side_m(survey, side);
    return SIDE_STIFFNESS * voted_side_m(survey, side + 1) / voted_m * square(side_m - voted_m);
}

/* Returns the weight within the outline. */
static float settle_side(const struct survey *survey, const struct spot *spots, int side,
                         float sides_m[SIDES])
{
    int axis = side % 2;
    float sign = side < 2 ? 1 : -1, opposite_m = sides_m[(side + 2) % SIDES];
    float step_m = (voted_side_m(survey, side) + survey->margin_m) / SIDE_PLACES,
          weights[SIDE_PLACES + 1] = {0};
    float low_m = -sides_m[3 - axis], high_m = sides_m[1 - axis], per_step = 1 / step_m;
    for (const struct spot *spot = spots; spot < spots + survey->count; spot++) {
        float along_m = sign * spot->at[axis], across_m = spot->at[1 - axis];
        bool is_between = (along_m > -opposite_m) & (across_m > low_m) & (across_m < high_m);
        weights[(int)clamp_float((along_m + SKIN_M) * per_step, 0, SIDE_PLACES)] +=
            is_between ? spot->weight : 0;
    }
    float within = 0, best = -INFINITY, best_within = 0;
    for (int place = 0; place < SIDE_PLACES; place++) {
        within += weights[place];
        float side_m = (place + 1) * step_m, worth = within - penalty(survey, side, side_m);
        if (worth > best && side_m + opposite_m > CELL_M) {
            best = worth;
            best_within = within;
            sides_m[side] = side_m;
        }
    }
    return best_within;
}

static struct outline settle(const struct survey *survey, float turn_rad)
{
    struct spot spots[MOST_SPOTS];
    float cosine = cosf(turn_rad), sine = sinf(turn_rad);
    for (int i = 0; i < survey->count; i++) {
        const float *at = survey->spots[i].at;
        spots[i] = (struct spot){{cosine * at[0] + sine * at[1], cosine * at[1] - sine * at[0]},
                                 survey->spots[i].weight};
    }
    struct outline outline = {.turn_rad = turn_rad};
    for (int side = 0; side < SIDES; side++)
        outline.sides_m[side] = voted_side_m(survey, side);
    for (int move = 0; move < SIDE_ROUNDS * SIDES; move++)
        outline.worth = settle_side(survey, spots, move % SIDES, outline.sides_m);
    for (int side = 0; side < SIDES; side++)
        outline.worth -= penalty(survey, side, outline.sides_m[side]);
    float loyalty = YAW_STIFFNESS * survey->voted->depth_m * survey->voted->width_m;
    float axes_rad = 4 * (survey->voted->yaw_rad + turn_rad);
    outline.worth += loyalty * cosf(4 * turn_rad) +
                     NORMALS_WEIGHT * (survey->axes[0] * cosf(axes_rad) + survey->axes[1] * sinf(axes_rad));
    return outline;
}

struct upright_box snug_box(const struct cells *cells, const struct vote *votes, int class_id,
                            const struct upright_box *voted)
{
    struct survey survey = {.cells = cells,
                            .voted = voted,
                            .margin_m = MARGIN_SHARE * sqrtf(voted->depth_m * voted->width_m),
                            .seen_top = voted->bottom};
    survey_cells(&survey, votes, class_id);
    survey_space(&survey);
    struct outline best = settle(&survey, 0);
    for (int step = -YAW_STEPS / 2; step <= YAW_STEPS / 2; step++) {
        struct outline outline = step ? settle(&survey, step * PI_F / 2 / YAW_STEPS) : best;
        if (outline.worth > best.worth)
            best = outline;
    }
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
    if (survey.seen_top > (box.bottom + box.top) / 2)
        box.top = max_float(survey.seen_top + SKIN_M, (survey.seen_top + SKIN_M + box.top) / 2);
    return box;
}
