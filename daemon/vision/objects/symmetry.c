#include "vision/objects/symmetry.h"

#include "base/memory.h"
#include "vision/render/renderer.h"

enum { SIDE_PX = 64, MOST_ORDER = 8, COLOUR_TOLERANCE = 60 };
static const float DISTANCE = 8;            /* in radii: nearly no perspective */
static const float DEPTH_TOLERANCE = 0.04F; /* in radii */
static const float MOST_CHANGED = 0.025F;   /* of the object's pixels */
static const float ODD_TURN_RAD = 1;        /* no whole part of a turn, so only a round object survives it */
static const struct vec3 AXES[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
static const struct vec3 SIGHTS[] = {
    {0.8F, 0.36F, 0.48F}, {-0.48F, 0.8F, -0.36F}, {0.36F, -0.48F, -0.8F}, {-0.6F, -0.64F, 0.48F}};

struct comparer {
    const struct mesh *mesh;
    struct vec3 centre;
    float radius_m;
    struct renderer *renderers[2];
};

static const struct rendering *draw(const struct comparer *comparer, int slot, struct vec3 sight,
                                    struct mat3 turn)
{
    const float half_px = SIDE_PX / 2.0F, focal_px = half_px * (DISTANCE - 1);
    const struct lighting flat = {{0, 0, -1}, 1};
    struct pose centred = {turn, vec3_scale(mat3_apply(&turn, comparer->centre), -1)};
    struct pose viewer =
        camera_looking_at(vec3_scale(sight, DISTANCE * comparer->radius_m), vec3(0, 0, 0), AXES[2]);
    return render(comparer->renderers[slot],
                  &(struct camera){SIDE_PX, SIDE_PX, focal_px, focal_px, half_px, half_px},
                  &(struct placed_mesh){comparer->mesh, pose_compose(viewer, centred)}, 1, &flat);
}

static bool pixels_agree(const struct rendering *a, int here, const struct rendering *b, int there,
                         float tolerance_m)
{
    int difference = 0;
    for (int channel = 0; channel < 3; channel++)
        difference += abs(a->rgb[3 * here + channel] - b->rgb[3 * there + channel]);
    return fabsf(a->depth_m[here] - b->depth_m[there]) < tolerance_m && difference < COLOUR_TOLERANCE;
}

/* A pixel may match a neighbour, which forgives the facets of a curve. */
static bool has_changed(const struct rendering *a, const struct rendering *b, int pixel, float tolerance_m)
{
    const int offsets[] = {0, -1, 1, -SIDE_PX, SIDE_PX};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        if (pixels_agree(a, pixel, b, pixel + offsets[i], tolerance_m))
            return false;
    return true;
}

static bool survives(const struct comparer *comparer, struct vec3 turn_rad)
{
    for (size_t i = 0; i < COUNT_OF(SIGHTS); i++) {
        const struct rendering *before = draw(comparer, 0, SIGHTS[i], MAT3_IDENTITY);
        const struct rendering *after = draw(comparer, 1, SIGHTS[i], mat3_rotation(turn_rad));
        int covered = 0, changed = 0;
        for (int pixel = SIDE_PX; pixel < SIDE_PX * (SIDE_PX - 1); pixel++) {
            covered += before->ids[pixel] != 0;
            changed += has_changed(before, after, pixel, DEPTH_TOLERANCE * comparer->radius_m);
        }
        if ((float)changed > MOST_CHANGED * (float)covered)
            return false;
    }
    return true;
}

static int find_order(const struct comparer *comparer, struct vec3 axis)
{
    if (survives(comparer, vec3_scale(axis, ODD_TURN_RAD)) &&
        survives(comparer, vec3_scale(axis, 2 * ODD_TURN_RAD)))
        return SYMMETRY_ROUND;
    int order = MOST_ORDER;
    while (order > SYMMETRY_NONE && !survives(comparer, vec3_scale(axis, 2 * PI_F / (float)order)))
        order--;
    return order;
}

struct symmetry symmetry_find(const struct mesh *mesh)
{
    struct bounds bounds = mesh_bounds(mesh);
    struct comparer comparer = {mesh,
                                bounds_centre(bounds),
                                vec3_length(bounds_size(bounds)) / 2,
                                {renderer_create(), renderer_create()}};
    struct symmetry symmetry = {0};
    for (int axis = 0; axis < 3; axis++)
        symmetry.order[axis] = find_order(&comparer, AXES[axis]);
    renderer_destroy(comparer.renderers[0]);
    renderer_destroy(comparer.renderers[1]);
    return symmetry;
}

/* Removes as much of the rotation's twist about one of the object's own axes as the order allows. */
static struct mat3 untwist(struct mat3 rotation, int axis, int order)
{
    double quaternion[4];
    mat3_to_quaternion(rotation, quaternion);
    float twist_rad = 2 * atan2f((float)quaternion[axis], (float)quaternion[3]);
    if (order != SYMMETRY_ROUND) {
        float step_rad = 2 * PI_F / (float)order;
        twist_rad = step_rad * roundf(twist_rad / step_rad);
    }
    return mat3_multiply(rotation, mat3_rotation(vec3_scale(AXES[axis], -twist_rad)));
}

struct mat3 symmetry_settle(const struct symmetry *symmetry, struct mat3 rotation)
{
    /* A turn about one axis can open a better one about another, so each is tried twice. */
    for (int step = 0; step < 6; step++)
        if (symmetry->order[step % 3] != SYMMETRY_NONE)
            rotation = untwist(rotation, step % 3, symmetry->order[step % 3]);
    return rotation;
}
