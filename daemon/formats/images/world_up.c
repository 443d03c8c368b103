/* Rooms and tables are mostly level or upright, and a camera sees more floors and tops than ceilings. So the
 * normals of flat patches are counted by the world's axis that they face. Two things contradict the claim:
 * few patches lie along or across z; or another axis, which is nearer the top of the image, has floors as
 * well, as in a world whose y is up, where a wall would pass for the floor. */
#include "formats/images/world_up.h"

enum { PLUS_Z = 2, MINUS_Z = 5, PATCHES_ACROSS = 40 };

/* Chosen on NYU Depth v2's rooms: with true gravity at any roll, and with their worlds turned. */
static const float COSINE_TOLERANCE = 0.978F, SINE_TOLERANCE = 0.208F; /* 12 degrees */
static const float MOST_BEND_SINE = 0.4F;
static const float GRAZING_COSINE = 0.15F; /* steps in depth look like surfaces seen edge on */
static const float LEAST_FLAT_SHARE = 0.1F;
static const float LEAST_LEVEL_SHARE = 0.01F, PLAIN_LEVEL_SHARE = 0.25F, LEAST_ALIGNED_SHARE = 0.55F;
static const float HELD_UPRIGHT_COSINE = 0.5F, RIVAL_UPRIGHT_COSINE = 0.65F, CLEARLY_NEARER_COSINE = 0.3F;
static const float STEEP_COSINE = 0.5F, WALL_DISCOUNT = 0.1F;

static bool lift(const struct frame *frame, int x, int y, struct vec3 *point)
{
    uint16_t depth_mm = frame->depth_mm[y * frame->camera.width + x];
    *point = camera_lift(&frame->camera, (float)x, (float)y, (float)depth_mm / MM_PER_M);
    return depth_mm != NO_DEPTH;
}

static bool is_straight(struct vec3 from, struct vec3 middle, struct vec3 to)
{
    struct vec3 bend = vec3_cross(vec3_unit(vec3_sub(middle, from)), vec3_unit(vec3_sub(to, middle)));
    return vec3_length(bend) < MOST_BEND_SINE && vec3_dot(vec3_sub(middle, from), vec3_sub(to, middle)) > 0;
}

static void add_patch(struct up_evidence *evidence, const struct frame *frame, const struct mat3 *axes, int x,
                      int y, int reach)
{
    struct vec3 centre, left, right, above, below;
    if (!lift(frame, x, y, &centre) || !lift(frame, x - reach, y, &left) ||
        !lift(frame, x + reach, y, &right) || !lift(frame, x, y - reach, &above) ||
        !lift(frame, x, y + reach, &below))
        return;
    evidence->patches++;
    struct vec3 normal = vec3_unit(vec3_cross(vec3_sub(below, above), vec3_sub(right, left)));
    if (!is_straight(left, centre, right) || !is_straight(above, centre, below) ||
        -vec3_dot(normal, vec3_unit(centre)) < GRAZING_COSINE)
        return;
    evidence->flat_patches++;
    for (int axis = 0; axis < 3; axis++) {
        float cosine = vec3_dot(normal, axes->row[axis]);
        evidence->facing[axis] += cosine > COSINE_TOLERANCE;
        evidence->facing[axis + 3] += cosine < -COSINE_TOLERANCE;
        evidence->upright_patches += axis == PLUS_Z && fabsf(cosine) < SINE_TOLERANCE;
    }
}

void up_evidence_add(struct up_evidence *evidence, const struct frame *frame,
                     const struct mat3 *camera_to_world)
{
    evidence->frames++;
    evidence->looking_down_sum -= camera_to_world->row[PLUS_Z].z;
    for (int axis = 0; axis < 3; axis++) {
        evidence->image_up_sum[axis] -= camera_to_world->row[axis].y;
        evidence->image_up_sum[axis + 3] += camera_to_world->row[axis].y;
    }
    int reach = max_int(max_int(frame->camera.width, frame->camera.height) / PATCHES_ACROSS, 1);
    for (int y = reach; y < frame->camera.height - reach; y += reach)
        for (int x = reach; x < frame->camera.width - reach; x += reach)
            add_patch(evidence, frame, camera_to_world, x, y, reach);
}

/* Where z points at the camera, its "floor" may be a wall that fills the view, so less counts against it. */
static bool has_better_axis(const struct up_evidence *evidence)
{
    float frames = (float)evidence->frames, floors = (float)evidence->facing[PLUS_Z];
    if (evidence->looking_down_sum > STEEP_COSINE * frames)
        floors *= WALL_DISCOUNT;
    floors = max_float(floors, LEAST_LEVEL_SHARE * (float)evidence->flat_patches);
    float least_up_sum = max_float(RIVAL_UPRIGHT_COSINE * frames,
                                   evidence->image_up_sum[PLUS_Z] + CLEARLY_NEARER_COSINE * frames);
    for (int axis = 0; axis < WORLD_AXES; axis++)
        if (evidence->image_up_sum[axis] > least_up_sum && (float)evidence->facing[axis] > floors)
            return true;
    return false;
}

enum up_finding up_evidence_finding(const struct up_evidence *evidence)
{
    float flat = (float)evidence->flat_patches;
    if (flat <= LEAST_FLAT_SHARE * (float)evidence->patches)
        return UP_UNTESTED;
    float level = (float)evidence->facing[PLUS_Z] / flat;
    float aligned = level + (float)(evidence->upright_patches + evidence->facing[MINUS_Z]) / flat;
    bool is_held_upright = evidence->image_up_sum[PLUS_Z] > HELD_UPRIGHT_COSINE * (float)evidence->frames;
    if (has_better_axis(evidence))
        return UP_CONTRADICTED;
    if (level >= PLAIN_LEVEL_SHARE)
        return is_held_upright ? UP_PLAIN : UP_AGREED;
    return aligned >= LEAST_ALIGNED_SHARE && (level >= LEAST_LEVEL_SHARE || is_held_upright)
               ? UP_AGREED
               : UP_CONTRADICTED;
}
