/* Frame-to-frame tracking of the measured points in a thing's box. Each is projected into the new frame and
 * found present, hidden or seen through, as in a z-buffer's visibility test. The plane round an object counts
 * as empty space, so a low object that is taken away is not found again in the table under it. Mean colours
 * are compared as logarithms, in which exposure is a common offset. The shares below were set in the
 * simulator and on hand-held video of a kitchen. */
#include "vision/world/cloud.h"

#include <string.h>

#include "base/memory.h"
#include "vision/world/backdrop.h"

enum {
    OBJECT_GRID = 24,
    FLAT_GRID = 10,
    FURNITURE_GRID = 48,
    LEAST_SURFELS = 10,
    FLAT_STEPS = 2 /* of its search, each way */
};

#define NORMAL_REACH_RAD 0.006F
#define OBJECT_MARGIN_SHARE 0.1F /* of the box's diagonal: a box from a few views may be too thin */
#define FLAT_HEIGHT_M 0.02F
#define FLAT_INSET 0.85F
#define FURNITURE_MARGIN_M 0.03F
#define FLOOR_M 0.1F /* of a piece of furniture, above its base, may be the floor */
#define TOP_M 0.1F

#define MOST_EMPTY_SHARE 0.3F  /* of the surfels that are not hidden, for a thing to be present */
#define LEAST_EMPTY_SHARE 0.5F /* the same, for its place to be empty */
#define LEAST_OPEN_SHARE 0.3F  /* of an object's surfels, for either */
#define PLAIN_SHARE 0.7F
#define NEW_SIDE_SHARE 0.15F
#define SAME_COLOUR 0.2F
#define ALIGNED_LEVELS 30.0F /* red, green and blue together: the noise of a picture that has not moved */
#define DARK_LEVEL 24.0F

/* An alignment that moves a thing less is noise, and would let a still thing wander. */
#define STILL_M 0.003F
#define STILL_RAD (1.5F * RAD_PER_DEG)

/* A round body that has far to shift may slip about its axis on the way, so it starts again from there. */
#define SLIP_RAD (15 * RAD_PER_DEG)

struct sample {
    int x, y;
    struct vec3 point;
};

/* The measured points of a grid over the outline that lie in the box. */
static int sample_box(const struct frame *frame, const struct solid *box, float margin_m, int grid,
                      struct sample *samples)
{
    struct kinectd_box2d outline = solid_outline(box, &frame->camera);
    int count = 0, columns = min_int(grid, outline.width), rows = min_int(grid, outline.height);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            int x = outline.x + (2 * column + 1) * outline.width / (2 * columns),
                y = outline.y + (2 * row + 1) * outline.height / (2 * rows);
            uint16_t depth_mm = frame->depth_mm[(size_t)y * frame->camera.width + x];
            struct vec3 point = camera_lift(&frame->camera, (float)x, (float)y, depth_mm / MM_PER_M);
            if (depth_mm != NO_DEPTH && solid_holds(box, point, margin_m))
                samples[count++] = (struct sample){x, y, point};
        }
    return count;
}

/* Adds as many as there is room for, evenly. */
static void add_samples(struct cloud *cloud, const struct frame *frame, const struct pose *box,
                        const struct sample *samples, int count)
{
    struct pose to_box = pose_invert(*box);
    int reach_px = max_int(1, round_int(NORMAL_REACH_RAD * frame->camera.fx));
    int wanted = min_int(count, CLOUD_MOST_SURFELS - cloud->count);
    for (int i = 0; i < wanted; i++) {
        const struct sample *sample = &samples[i * count / wanted];
        struct surfel surfel;
        if (!surfel_measure(frame, sample->x, sample->y, reach_px, &surfel))
            continue;
        if (cloud->has_colour)
            memcpy(cloud->colours[cloud->count],
                   frame->rgb + 3 * ((size_t)sample->y * frame->camera.width + sample->x), 3);
        cloud->surfels[cloud->count++] = surfel_move(&to_box, surfel);
    }
    if (cloud->count < LEAST_SURFELS)
        cloud->kind = CLOUD_NONE;
}

/* The backdrop of a box is behind its centre or, for a flat thing, about at it. */
static struct backdrop find_backdrop(const struct frame *frame, const struct solid *box)
{
    struct backdrop backdrop = backdrop_find(frame, solid_outline(box, &frame->camera));
    backdrop.is_found &= plane_height_m(&backdrop.plane, box->pose.position) > -FLAT_HEIGHT_M;
    return backdrop;
}

void cloud_capture_object(struct cloud *cloud, const struct frame *frame, struct solid box)
{
    struct sample samples[OBJECT_GRID * OBJECT_GRID];
    struct backdrop backdrop = find_backdrop(frame, &box);
    int count = sample_box(frame, &box, OBJECT_MARGIN_SHARE * vec3_length(box.size_m), OBJECT_GRID, samples);
    int raised = 0, high = 0;
    for (int i = 0; i < count; i++)
        if (!backdrop.is_found || !backdrop_holds(&backdrop.plane, frame, samples[i].point)) {
            high += !backdrop.is_found || plane_height_m(&backdrop.plane, samples[i].point) > FLAT_HEIGHT_M;
            samples[raised++] = samples[i];
        }
    bool is_flat = backdrop.is_found && high < LEAST_SURFELS;
    if (is_flat) {
        struct solid inner = {box.pose, vec3_max(vec3_scale(box.size_m, FLAT_INSET),
                                                 vec3(FLAT_HEIGHT_M, FLAT_HEIGHT_M, FLAT_HEIGHT_M))};
        raised = frame->has_colour ? sample_box(frame, &inner, 0, FLAT_GRID, samples) : 0;
    }
    cloud->kind = is_flat ? CLOUD_FLAT : CLOUD_RAISED;
    cloud->count = 0;
    cloud->has_colour = frame->has_colour;
    add_samples(cloud, frame, &box.pose, samples, raised);
}

static bool faces_camera(const struct surfel *surfel)
{
    return vec3_dot(surfel->normal, surfel->point) < 0;
}

static const struct sight_tolerance FURNITURE_TOLERANCE = {.along_m = 0.04F, .across_m = 0.025F};

/* Keeps, in up to half of the room, the surfels of which the frame says nothing. */
static void keep_unseen(struct cloud *cloud, const struct frame *frame, const struct solid *box,
                        const struct pose *earlier)
{
    struct pose to_box = pose_invert(box->pose);
    int count = 0;
    for (int i = 0; earlier && i < cloud->count; i++) {
        struct surfel surfel = surfel_move(earlier, cloud->surfels[i]);
        enum sight sight = sight_point(frame, surfel.point, &FURNITURE_TOLERANCE).sight;
        if ((sight == SIGHT_UNKNOWN || sight == SIGHT_HIDDEN) &&
            solid_holds(box, surfel.point, FURNITURE_MARGIN_M))
            cloud->surfels[count++] = surfel_move(&to_box, surfel);
    }
    cloud->count = min_int(count, CLOUD_MOST_SURFELS / 2);
    for (int i = 0; i < cloud->count; i++)
        cloud->surfels[i] = cloud->surfels[i * count / cloud->count];
}

static bool is_on_larger_top(struct vec3 point, const struct solid *box, const struct solid *others,
                             int count)
{
    for (const struct solid *other = others; other < others + count; other++)
        if (other->size_m.x * other->size_m.y > 2 * box->size_m.x * box->size_m.y &&
            solid_holds(other, point, TOP_M) &&
            fabsf(solid_local(other, point).z - (other->size_m.z - TOP_M / 2) / 2) < TOP_M / 2)
            return true;
    return false;
}

void cloud_capture_furniture(struct cloud *cloud, const struct frame *frame, struct solid box,
                             const struct pose *earlier, const struct solid *others, int other_count)
{
    struct sample samples[FURNITURE_GRID * FURNITURE_GRID];
    int count = sample_box(frame, &box, FURNITURE_MARGIN_M, FURNITURE_GRID, samples), own = 0;
    for (int i = 0; i < count; i++)
        if (solid_local(&box, samples[i].point).z > FLOOR_M - box.size_m.z / 2 &&
            !is_on_larger_top(samples[i].point, &box, others, other_count))
            samples[own++] = samples[i];
    keep_unseen(cloud, frame, &box, earlier);
    cloud->kind = CLOUD_FURNITURE;
    cloud->has_colour = false;
    add_samples(cloud, frame, &box.pose, samples, own);
}

/* What a frame shows of a cloud in one pose. */
struct census {
    int counts[SIGHT_COUNT], turned_away;
    /* Of the surfels that are present. */
    int left, top, right, bottom;
    float squares_m2;
    struct vec3 colour_then, colour_now; /* means */
    float colour_error;                  /* the mean difference in a surfel's levels */
};

static void count_present(struct census *census, const struct cloud *cloud, int index,
                          const struct frame *frame, struct sighting sighting)
{
    census->left = min_int(census->left, sighting.x);
    census->top = min_int(census->top, sighting.y);
    census->right = max_int(census->right, sighting.x);
    census->bottom = max_int(census->bottom, sighting.y);
    census->squares_m2 += square(sighting.excess_m);
    if (!cloud->has_colour || !frame->has_colour)
        return;
    const uint8_t *then = cloud->colours[index],
                  *now = frame->rgb + 3 * ((size_t)sighting.y * frame->camera.width + sighting.x);
    census->colour_then = vec3_add(census->colour_then, vec3(then[0], then[1], then[2]));
    census->colour_now = vec3_add(census->colour_now, vec3(now[0], now[1], now[2]));
    census->colour_error += (float)(abs(then[0] - now[0]) + abs(then[1] - now[1]) + abs(then[2] - now[2]));
}

static struct census take_census(const struct cloud *cloud, const struct frame *frame,
                                 const struct pose *pose, const struct sight_tolerance *tolerance)
{
    struct census census = {.left = frame->camera.width, .top = frame->camera.height};
    for (int i = 0; i < cloud->count; i++) {
        struct surfel surfel = surfel_move(pose, cloud->surfels[i]);
        struct sighting sighting = sight_point(frame, surfel.point, tolerance);
        if (!faces_camera(&surfel) && sighting.sight == SIGHT_HIDDEN) {
            census.turned_away++;
            continue;
        }
        census.counts[sighting.sight]++;
        if (sighting.sight == SIGHT_PRESENT)
            count_present(&census, cloud, i, frame, sighting);
    }
    float share = 1 / (float)max_int(census.counts[SIGHT_PRESENT], 1);
    census.colour_then = vec3_scale(census.colour_then, share);
    census.colour_now = vec3_scale(census.colour_now, share);
    census.colour_error *= share;
    return census;
}

static bool is_lit(struct vec3 colour)
{
    return max_float(colour.x, max_float(colour.y, colour.z)) > DARK_LEVEL;
}

/* 0 if either is too dark to tell. */
static float colour_distance(struct vec3 a, struct vec3 b)
{
    const float brightness_weight = 0.3F; /* exposure changes more readily than hue */
    if (!is_lit(a) || !is_lit(b))
        return 0;
    struct vec3 change =
        vec3(logf((a.x + DARK_LEVEL) / (b.x + DARK_LEVEL)), logf((a.y + DARK_LEVEL) / (b.y + DARK_LEVEL)),
             logf((a.z + DARK_LEVEL) / (b.z + DARK_LEVEL)));
    float common = (change.x + change.y + change.z) / 3;
    return vec3_length(vec3_sub(change, vec3(common, common, common))) + brightness_weight * fabsf(common);
}

/* By depth alone. */
static struct cloud_match judge_shape(const struct cloud *cloud, const struct census *census,
                                      struct pose pose)
{
    int present = census->counts[SIGHT_PRESENT], empty = census->counts[SIGHT_EMPTY], open = present + empty;
    float facing = (float)max_int(cloud->count - census->turned_away, 1);
    float least = max_float(LEAST_SURFELS, LEAST_OPEN_SHARE * facing);
    struct cloud_match match = {.sight = census->counts[SIGHT_HIDDEN] > open ? SIGHT_HIDDEN : SIGHT_UNKNOWN,
                                .is_plain = (float)open > PLAIN_SHARE * facing,
                                .pose = pose,
                                .box2d = {census->left, census->top, census->right - census->left + 1,
                                          census->bottom - census->top + 1},
                                .visible = (float)present / facing,
                                .residual_m = sqrtf(census->squares_m2 / (float)max_int(present, 1))};
    /* A corner of a table shows that it is there, but it takes more to show that it has gone. */
    if ((float)present >= (cloud->kind == CLOUD_FURNITURE ? LEAST_SURFELS : least) &&
        (float)empty <= MOST_EMPTY_SHARE * (float)open)
        match.sight = SIGHT_PRESENT;
    else if ((float)empty >= least && (float)empty > LEAST_EMPTY_SHARE * (float)open)
        match.sight = SIGHT_EMPTY;
    match.has_changed =
        match.is_plain && (float)(empty + census->turned_away) > NEW_SIDE_SHARE * (float)cloud->count;
    return match;
}

static struct cloud_match find_raised(const struct cloud *cloud, const struct frame *frame,
                                      struct solid expected, float slack_m)
{
    struct backdrop backdrop = find_backdrop(frame, &expected);
    const struct plane *plane = backdrop.is_found ? &backdrop.plane : NULL;
    const struct sight_tolerance tolerance = {.along_m = 0.006F, .across_m = 0.004F, .backdrop = plane};
    struct icp_options options = {.first_gate_m = slack_m,
                                  .last_gate_m = 0.006F,
                                  .radius_m = vec3_length(expected.size_m) / 2,
                                  .damping = 0.01F,
                                  .backdrop = plane};
    struct pose pose = surfels_align(cloud->surfels, cloud->count, frame, expected.pose, &options);
    if (mat3_angle_between_rad(pose.rotation, expected.pose.rotation) > SLIP_RAD) {
        pose.rotation = expected.pose.rotation;
        options.first_gate_m = 2 * options.last_gate_m;
        pose = surfels_align(cloud->surfels, cloud->count, frame, pose, &options);
    }
    bool is_still = poses_are_near(pose, expected.pose, STILL_M, STILL_RAD);
    if (is_still || !poses_are_near(pose, expected.pose, 2 * slack_m, 30 * RAD_PER_DEG))
        pose = expected.pose;
    struct census census = take_census(cloud, frame, &pose, &tolerance);
    struct cloud_match match = judge_shape(cloud, &census, pose);
    if (match.sight != SIGHT_PRESENT) {
        const struct sight_tolerance loose = {
            .along_m = slack_m / 2, .across_m = slack_m / 3, .backdrop = plane};
        census = take_census(cloud, frame, &expected.pose, &loose);
        match = judge_shape(cloud, &census, expected.pose);
        match.sight = match.sight == SIGHT_PRESENT ? SIGHT_UNKNOWN : match.sight;
        return match;
    }
    float distance = colour_distance(census.colour_then, census.colour_now);
    match.has_moved = !is_still;
    match.has_changed |= match.is_plain && distance > SAME_COLOUR / 3;
    match.sight = distance < SAME_COLOUR       ? SIGHT_PRESENT
                  : distance < 2 * SAME_COLOUR ? SIGHT_UNKNOWN
                                               : SIGHT_EMPTY;
    return match;
}

/* It is slid over its backdrop to where its colours fit best. There it is present if it looks more like
 * itself than like the backdrop, and gone if the reverse. */
static struct cloud_match find_flat(const struct cloud *cloud, const struct frame *frame,
                                    struct solid expected, float slack_m)
{
    const struct sight_tolerance tolerance = {.along_m = slack_m};
    const float still_bonus = 0.9F;
    struct backdrop backdrop = backdrop_find(frame, solid_outline(&expected, &frame->camera));
    struct census best = take_census(cloud, frame, &expected.pose, &tolerance);
    struct cloud_match match = judge_shape(cloud, &best, expected.pose);
    if (match.sight != SIGHT_PRESENT)
        return match;
    if (!is_lit(best.colour_now) && !is_lit(backdrop.colour))
        return (struct cloud_match){.sight = SIGHT_UNKNOWN};
    bool slides = backdrop.is_found && best.colour_error > ALIGNED_LEVELS;
    struct mat3 axes = mat3_transpose(mat3_rotation_between(vec3(0, 0, 1), backdrop.plane.normal));
    float step_m = slack_m / (2 * FLAT_STEPS);
    best.colour_error *= still_bonus;
    for (int i = -FLAT_STEPS; slides && i <= FLAT_STEPS; i++)
        for (int k = -FLAT_STEPS; k <= FLAT_STEPS; k++) {
            struct vec3 shift = vec3_add(vec3_scale(axes.row[0], step_m * (float)i),
                                         vec3_scale(axes.row[1], step_m * (float)k));
            struct pose pose = {expected.pose.rotation, vec3_add(expected.pose.position, shift)};
            struct census census = take_census(cloud, frame, &pose, &tolerance);
            struct cloud_match shifted = judge_shape(cloud, &census, pose);
            if (shifted.sight == SIGHT_PRESENT && census.colour_error < best.colour_error) {
                best = census;
                match = shifted;
                match.has_moved = true;
            }
        }
    float from_itself = colour_distance(best.colour_now, best.colour_then),
          from_backdrop = colour_distance(best.colour_now, backdrop.colour);
    match.has_changed = false;
    match.sight = from_itself < SAME_COLOUR && 2 * from_itself < from_backdrop ? SIGHT_PRESENT
                  : from_itself > SAME_COLOUR / 2 && from_itself > 2 * from_backdrop && backdrop.is_found
                      ? SIGHT_EMPTY
                      : SIGHT_UNKNOWN;
    return match;
}

struct cloud_match cloud_find(const struct cloud *cloud, const struct frame *frame, struct solid expected,
                              float slack_m)
{
    struct kinectd_box2d outline = solid_outline(&expected, &frame->camera);
    if (outline.width <= 0 || outline.height <= 0)
        return (struct cloud_match){.sight = SIGHT_UNKNOWN};
    if (cloud->kind == CLOUD_RAISED)
        return find_raised(cloud, frame, expected, slack_m);
    if (cloud->kind == CLOUD_FLAT)
        return find_flat(cloud, frame, expected, slack_m);
    if (cloud->kind == CLOUD_FURNITURE) {
        struct census census = take_census(cloud, frame, &expected.pose, &FURNITURE_TOLERANCE);
        return judge_shape(cloud, &census, expected.pose);
    }
    const struct sight_tolerance whole = {.along_m = vec3_length(expected.size_m) / 2,
                                          .across_m = vec3_length(expected.size_m) / 2};
    enum sight sight = sight_point(frame, expected.pose.position, &whole).sight;
    return (struct cloud_match){.sight = SIGHT_UNKNOWN,
                                .is_plain = sight == SIGHT_PRESENT || sight == SIGHT_EMPTY};
}
