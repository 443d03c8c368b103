/* Keyframe odometry, after Kerl, Sturm and Cremers, "Dense visual SLAM for RGB-D cameras" (2013), but sparse:
 * a keyframe keeps a few hundred surfels, which are aligned to each new frame by depth and brightness. Error
 * grows only when a keyframe is added. One is added only where none is near, so a camera that comes back
 * takes up its old keyframes and sheds the drift since. There is no pose graph.
 *
 * Half of the surfels lie on a grid. The others are the most unusual of their neighbourhoods, in normal or in
 * gradient, since those hold the directions that large planes leave free (Gelfand et al., "Geometrically
 * stable sampling for the ICP algorithm", 2003). The thresholds were set on hand-held video of a kitchen, and
 * checked on unrelated stills and in the simulator. */
#include "vision/world/odometry.h"

#include "base/algebra.h"
#include "base/memory.h"

enum {
    CELL_COLUMNS = 20,
    CELL_ROWS = 15,
    CELL_SAMPLES = 4, /* two by two */
    MOST_KEYFRAMES = 256,
    LEAST_PRESENT = 60,
    LEAST_HOLDING = 8,   /* constraints that resist a shift in the weakest direction */
    STRICT_HOLDING = 25, /* the same with no guess */
};

_Static_assert(2 * CELL_COLUMNS * CELL_ROWS <= SURFELS_MOST, "each cell gives two surfels");

#define NORMAL_REACH_RAD 0.017F
#define FARTHEST_M 5.0F
#define USUAL_DEPTH_M 1.5F       /* makes a turn comparable with a shift */
#define KEYFRAME_SPACING_M 0.35F /* shift plus turn */
#define POOR_GUESS_M 0.05F /* after which the gate may have narrowed too soon, so alignment is repeated */
#define HOLDING_COSINE 0.5F
#define LEAST_MET_SHARE 0.6F
#define EDGE_SLACK_RAD 0.02F
#define MOST_EMPTY_SHARE 0.25F    /* of the surfels that are not hidden */
#define LEAST_PRESENT_SHARE 0.3F  /* of those in view */
#define STRICT_PRESENT_SHARE 0.8F /* the same with no guess, when a wrong room may fit by its floor */
#define MOST_CHANGED_SHARE 0.25F  /* of a keyframe, before it is renewed */

struct keyframe {
    struct pose camera_to_world;
    uint64_t last_use;
    int count, first_count;
    struct surfel surfels[SURFELS_MOST];
};

struct odometry {
    int count, current, next_tried;
    uint64_t uses;
    struct keyframe *keyframes[MOST_KEYFRAMES];
    struct keyframe candidate;
};

struct odometry *odometry_create(void)
{
    return NEW(struct odometry, 1);
}

void odometry_forget(struct odometry *odometry)
{
    while (odometry->count > 0)
        free(odometry->keyframes[--odometry->count]);
    odometry->current = odometry->next_tried = 0;
}

void odometry_destroy(struct odometry *odometry)
{
    odometry_forget(odometry);
    free(odometry);
}

bool odometry_is_empty(const struct odometry *odometry)
{
    return odometry->count == 0;
}

static void sample_cell(struct keyframe *keyframe, const struct odometry_input *input, int column, int row)
{
    const struct camera *camera = &input->frame->camera;
    int reach_px = max_int(1, round_int(NORMAL_REACH_RAD * camera->fx)), count = 0;
    struct surfel *kept = &keyframe->surfels[keyframe->count];
    float most_unusual = -1;
    for (int sample = 0; sample < CELL_SAMPLES; sample++) {
        int x = (4 * column + 2 * (sample % 2) + 1) * camera->width / (4 * CELL_COLUMNS),
            y = (4 * row + 2 * (sample / 2) + 1) * camera->height / (4 * CELL_ROWS);
        struct surfel surfel;
        if (!surfel_measure(input->frame, x, y, reach_px, &surfel) || surfel.point.z > FARTHEST_M)
            continue;
        if (input->brightness) {
            surfel.brightness = brightness_at(input->brightness, surfel.point);
            surfel.gradient = brightness_gradient(input->brightness, surfel.point);
        }
        if (count == 0) {
            kept[count++] = surfel;
            continue;
        }
        const float strong_gradient = 3000; /* levels a radian */
        float unusual = vec3_length(vec3_sub(surfel.normal, kept->normal)) +
                        vec3_length(surfel.gradient) * surfel.point.z / strong_gradient;
        if (unusual > most_unusual) {
            most_unusual = unusual;
            kept[1] = surfel;
            count = 2;
        }
    }
    keyframe->count += count;
}

/* The directions in which surfels resist a shift: their normals and their gradients. */
struct constraints {
    int count;
    struct constraint {
        struct vec3 direction;
        bool is_met;
    } list[2 * SURFELS_MOST];
};

static void add_constraint(struct constraints *constraints, struct vec3 direction, bool is_met)
{
    if (vec3_dot(direction, direction) > 0)
        constraints->list[constraints->count++] = (struct constraint){vec3_unit(direction), is_met};
}

/* How many constraints are met in the direction that is held least; 0 unless most of them are. They are
 * counted, not summed, because the noise in the normals of a large plane adds up to as much as a small object
 * gives. */
static int weakest_hold(const struct constraints *constraints)
{
    struct moments directions = {0};
    for (int i = 0; i < constraints->count; i++)
        if (constraints->list[i].is_met) /* the signs take turns, so that the mean is about 0 */
            moments_add(&directions,
                        vec3_scale(constraints->list[i].direction, (int)directions.count % 4 < 2 ? 1 : -1));
    if (directions.count < LEAST_PRESENT)
        return 0;
    struct vec3 weakest = moments_axes(&directions).axes.row[2];
    int holding = 0, met = 0;
    for (int i = 0; i < constraints->count; i++)
        if (fabsf(vec3_dot(constraints->list[i].direction, weakest)) > HOLDING_COSINE) {
            holding++;
            met += constraints->list[i].is_met;
        }
    return (float)met > LEAST_MET_SHARE * (float)holding ? met : 0;
}

static float separation_m(struct pose a, struct pose b)
{
    /* For a small turn, the rows of a rotation move by sqrt(2) times its angle, all told. */
    float squares = 0;
    for (int row = 0; row < 3; row++)
        squares += square(vec3_length(vec3_sub(a.rotation.row[row], b.rotation.row[row])));
    return vec3_length(vec3_sub(a.position, b.position)) + USUAL_DEPTH_M * sqrtf(squares / 2);
}

/* The current keyframe while it is near, since each change shows as a small step; otherwise the nearest. */
static int choose_keyframe(const struct odometry *odometry, struct pose camera_to_world)
{
    int best = odometry->current;
    float best_m = separation_m(odometry->keyframes[best]->camera_to_world, camera_to_world);
    if (best_m < KEYFRAME_SPACING_M)
        return best;
    for (int i = 0; i < odometry->count; i++) {
        float found_m = separation_m(odometry->keyframes[i]->camera_to_world, camera_to_world);
        if (found_m < best_m) {
            best = i;
            best_m = found_m;
        }
    }
    return best;
}

struct verdict {
    enum odometry_outcome outcome;
    bool is_empty[SURFELS_MOST];
};

/* Of the surfels that are present, each gradient is met if its brightness is as it was, exposure aside. */
static void check_brightness(const struct surfel *const *present, int count, const struct brightness *image,
                             const struct pose *to_camera, struct constraints *constraints)
{
    float now[SURFELS_MOST], sum_now = 1, sum_then = 1;
    for (int i = 0; i < count; i++) {
        now[i] = brightness_at(image, pose_apply(to_camera, present[i]->point));
        sum_now += now[i];
        sum_then += present[i]->brightness;
    }
    for (int i = 0; i < count; i++) {
        float most = vec3_length(present[i]->gradient) * present[i]->point.z * EDGE_SLACK_RAD;
        add_constraint(constraints, present[i]->gradient,
                       fabsf(now[i] * sum_then / sum_now - present[i]->brightness) < most);
    }
}

static struct verdict judge(const struct keyframe *keyframe, const struct odometry_input *input,
                            struct pose camera_to_world, bool has_guess)
{
    const struct sight_tolerance tolerance = {.along_m = 0.02F, .across_m = 0.01F};
    struct pose to_camera = pose_compose(pose_invert(camera_to_world), keyframe->camera_to_world);
    const struct surfel *present[SURFELS_MOST];
    int present_count = 0;
    struct constraints constraints;
    struct verdict verdict = {.outcome = ODOMETRY_AMBIGUOUS};
    int counts[SIGHT_COUNT] = {0};
    constraints.count = 0;
    for (const struct surfel *surfel = keyframe->surfels; surfel < keyframe->surfels + keyframe->count;
         surfel++) {
        enum sight sight = sight_point(input->frame, pose_apply(&to_camera, surfel->point), &tolerance).sight;
        if (sight == SIGHT_PRESENT)
            present[present_count++] = surfel;
        if (sight == SIGHT_PRESENT || sight == SIGHT_EMPTY)
            add_constraint(&constraints, surfel->normal, sight == SIGHT_PRESENT);
        verdict.is_empty[surfel - keyframe->surfels] = sight == SIGHT_EMPTY;
        counts[sight]++;
    }
    if (input->brightness)
        check_brightness(present, present_count, input->brightness, &to_camera, &constraints);
    int hold = weakest_hold(&constraints), open = counts[SIGHT_PRESENT] + counts[SIGHT_EMPTY];
    if (counts[SIGHT_EMPTY] >= LEAST_PRESENT && (float)counts[SIGHT_EMPTY] > MOST_EMPTY_SHARE * (float)open)
        verdict.outcome = ODOMETRY_CONTRADICTED;
    else if ((float)counts[SIGHT_PRESENT] >= (has_guess ? LEAST_PRESENT_SHARE : STRICT_PRESENT_SHARE) *
                                                 (float)(open + counts[SIGHT_HIDDEN]) &&
             hold >= (has_guess ? LEAST_HOLDING : STRICT_HOLDING))
        verdict.outcome = ODOMETRY_LOCATED;
    return verdict;
}

/* What has left its place once may be moving still, and would drag the camera with it. */
static void drop_moved(struct keyframe *keyframe, const struct verdict *verdict)
{
    int kept = 0;
    for (int i = 0; i < keyframe->count; i++)
        if (!verdict->is_empty[i])
            keyframe->surfels[kept++] = keyframe->surfels[i];
    keyframe->count = kept;
}

static struct icp_options icp_options_for(const struct odometry_input *input, float first_gate_m,
                                          float last_gate_m)
{
    return (struct icp_options){first_gate_m, last_gate_m, USUAL_DEPTH_M, .damping = 0.001F,
                                .brightness = input->brightness};
}

static enum odometry_outcome align_to(struct odometry *odometry, int index,
                                      const struct odometry_input *input, bool has_guess,
                                      struct pose *camera_to_world)
{
    struct keyframe *keyframe = odometry->keyframes[index];
    struct icp_options options = icp_options_for(input, has_guess ? 0.08F : 0.32F, 0.01F);
    struct pose start =
        has_guess ? pose_compose(pose_invert(*camera_to_world), keyframe->camera_to_world) : POSE_IDENTITY;
    struct pose to_camera = surfels_align(keyframe->surfels, keyframe->count, input->frame, start, &options);
    if (separation_m(start, to_camera) > POOR_GUESS_M)
        to_camera = surfels_align(keyframe->surfels, keyframe->count, input->frame, to_camera, &options);
    struct pose found = pose_compose(keyframe->camera_to_world, pose_invert(to_camera));
    struct verdict verdict = judge(keyframe, input, found, has_guess);
    if (verdict.outcome == ODOMETRY_LOCATED) {
        *camera_to_world = (struct pose){mat3_turned(found.rotation, vec3(0, 0, 0)), found.position};
        odometry->current = index;
        drop_moved(keyframe, &verdict);
        keyframe->last_use = ++odometry->uses;
    }
    return verdict.outcome;
}

enum odometry_outcome odometry_track(struct odometry *odometry, const struct odometry_input *input,
                                     struct pose *camera_to_world)
{
    int chosen = choose_keyframe(odometry, *camera_to_world);
    enum odometry_outcome outcome = ODOMETRY_AMBIGUOUS;
    if (chosen != odometry->current)
        outcome = align_to(odometry, chosen, input, true, camera_to_world);
    return outcome == ODOMETRY_LOCATED ? outcome
                                       : align_to(odometry, odometry->current, input, true, camera_to_world);
}

float odometry_gain(const struct odometry *odometry, const struct odometry_input *input, struct pose first,
                    struct pose second)
{
    const struct keyframe *keyframe = odometry->keyframes[odometry->current];
    struct icp_options options = icp_options_for(input, 0, 0);
    float fits[2];
    for (int i = 0; i < 2; i++)
        fits[i] =
            surfels_fit(keyframe->surfels, keyframe->count, input->frame,
                        pose_compose(pose_invert(i ? second : first), keyframe->camera_to_world), &options);
    return fits[1] / (fits[0] + 1) - 1;
}

bool odometry_relocalise(struct odometry *odometry, const struct odometry_input *input,
                         struct pose *camera_to_world)
{
    /* The camera is most likely still near where it was lost, so that keyframe has every second try. */
    int turn = odometry->next_tried;
    odometry->next_tried = (turn + 1) % (2 * odometry->count);
    int index = turn % 2 ? odometry->count - 1 - turn / 2 : odometry->current;
    return align_to(odometry, index, input, false, camera_to_world) == ODOMETRY_LOCATED;
}

bool odometry_contradicts(const struct odometry *odometry, const struct odometry_input *input,
                          struct pose camera_to_world)
{
    return judge(odometry->keyframes[odometry->current], input, camera_to_world, true).outcome ==
           ODOMETRY_CONTRADICTED;
}

static bool is_outdated(const struct odometry *odometry)
{
    const struct keyframe *keyframe = odometry->keyframes[odometry->current];
    return (float)keyframe->count < (1 - MOST_CHANGED_SHARE) * (float)keyframe->first_count;
}

bool odometry_wants_keyframe(struct odometry *odometry, struct pose camera_to_world)
{
    return odometry->count == 0 || is_outdated(odometry) ||
           separation_m(odometry->keyframes[odometry->current]->camera_to_world, camera_to_world) >
               KEYFRAME_SPACING_M;
}

/* An outdated keyframe is replaced and, when the store is full, the one that has gone unused longest. */
static int make_room(struct odometry *odometry)
{
    if (odometry->count > 0 && is_outdated(odometry))
        return odometry->current;
    if (odometry->count < MOST_KEYFRAMES) {
        odometry->keyframes[odometry->count] = NEW(struct keyframe, 1);
        return odometry->count++;
    }
    int oldest = 0;
    for (int i = 1; i < odometry->count; i++)
        if (odometry->keyframes[i]->last_use < odometry->keyframes[oldest]->last_use)
            oldest = i;
    return oldest;
}

bool odometry_add_keyframe(struct odometry *odometry, const struct odometry_input *input,
                           struct pose camera_to_world)
{
    struct keyframe *keyframe = &odometry->candidate;
    keyframe->count = 0;
    for (int row = 0; row < CELL_ROWS; row++)
        for (int column = 0; column < CELL_COLUMNS; column++)
            sample_cell(keyframe, input, column, row);
    struct constraints constraints;
    constraints.count = 0;
    for (int i = 0; i < keyframe->count; i++) {
        add_constraint(&constraints, keyframe->surfels[i].normal, true);
        add_constraint(&constraints, keyframe->surfels[i].gradient, true);
    }
    if (weakest_hold(&constraints) < LEAST_HOLDING)
        return false;
    keyframe->camera_to_world = camera_to_world;
    keyframe->first_count = keyframe->count;
    keyframe->last_use = ++odometry->uses;
    odometry->current = make_room(odometry);
    *odometry->keyframes[odometry->current] = *keyframe;
    return true;
}
