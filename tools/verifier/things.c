#include "tools/verifier/things.h"

#include <string.h>

#include "base/memory.h"
#include "vision/render/shapes.h"

enum outline { OUTLINE_STRAIGHT, OUTLINE_BOTTLE, OUTLINE_BALL, OUTLINE_CUP };
enum { SIDES = 48, WALL_RINGS = 16, CAP_RINGS = 4, PAINTS = 4, MOST_PATCHES = 80 };

struct solid {
    enum outline outline;
    float squareness; /* the exponent of its cross-section: 2 is round */
    float bend;       /* how far its ends lean, in lengths */
    struct vec3 least_m, most_m;
};

static const struct solid WHOLES[] = {
    {OUTLINE_STRAIGHT, 60, 0, {0.06F, 0.04F, 0.04F}, {0.2F, 0.11F, 0.24F}},
    {OUTLINE_STRAIGHT, 60, 0, {0.05F, 0.03F, 0.1F}, {0.16F, 0.07F, 0.22F}},
    {OUTLINE_STRAIGHT, 60, 0, {0.07F, 0.05F, 0.03F}, {0.2F, 0.16F, 0.08F}},
    {OUTLINE_STRAIGHT, 4, 0, {0.06F, 0.04F, 0.04F}, {0.16F, 0.1F, 0.2F}},
    {OUTLINE_STRAIGHT, 2, 0, {0.06F, 0, 0.035F}, {0.12F, 0, 0.2F}},
    {OUTLINE_BOTTLE, 2, 0, {0.06F, 0, 0.08F}, {0.12F, 0, 0.24F}},
    {OUTLINE_CUP, 2, 0, {0.07F, 0, 0.05F}, {0.16F, 0, 0.12F}},
    {OUTLINE_BALL, 2, 0.2F, {0.03F, 0, 0.13F}, {0.06F, 0, 0.24F}},
    {OUTLINE_STRAIGHT, 2, 0, {0.06F, 0, 0.03F}, {0.11F, 0, 0.14F}},
    {OUTLINE_CUP, 2, 0, {0.13F, 0, 0.025F}, {0.24F, 0, 0.06F}},
    {OUTLINE_STRAIGHT, 60, 0, {0.1F, 0.08F, 0.003F}, {0.28F, 0.2F, 0.02F}},
};
static const struct solid PIECES[] = {
    {OUTLINE_STRAIGHT, 60, 0, {0.03F, 0.03F, 0.05F}, {0.08F, 0.06F, 0.17F}},
    {OUTLINE_STRAIGHT, 2, 0, {0.03F, 0, 0.05F}, {0.07F, 0, 0.17F}},
    {OUTLINE_BOTTLE, 4, 0, {0.03F, 0.03F, 0.05F}, {0.08F, 0.06F, 0.17F}},
    {OUTLINE_BALL, 2, 0, {0.04F, 0.03F, 0.05F}, {0.08F, 0.07F, 0.15F}},
};
static const float TOOL_SHARE = 0.3F; /* of things, those that are made of several pieces */
static const float SHEET_SHARE = 0.13F, LEAST_SHEET_M = 0.002F, MOST_SHEET_M = 0.012F;
static const float CUP_INSIDE = 0.92F;

struct mat3 random_rotation(struct random *random)
{
    return mat3_from_quaternion((double[]){random_normal(random), random_normal(random),
                                           random_normal(random), random_normal(random)});
}

/* Within a cube of side 1. Many rings let the colour vary over it. */
static int trace_outline(enum outline outline, struct random *random, struct lathe_ring *rings)
{
    const float foot = random_between(random, 0.4F, 1), neck = random_between(random, 0.3F, 0.8F);
    int count = CAP_RINGS;
    for (int i = 0; i < WALL_RINGS; i++) {
        float up = (float)i / (WALL_RINGS - 1), rising = foot + (1 - foot) * up;
        const float radii[] = {1, min_float(rising + up, neck + 3 * (1 - up) * (1 - neck)),
                               2 * sqrtf(up * (1 - up)), rising};
        rings[count++] = (struct lathe_ring){min_float(radii[outline], 1) / 2, up - 0.5F, 0};
    }
    for (int i = WALL_RINGS - 1; i > 0 && outline == OUTLINE_CUP; i--)
        rings[count++] =
            (struct lathe_ring){CUP_INSIDE * rings[CAP_RINGS + i].radius_m, rings[CAP_RINGS + i].height_m, 0};
    for (int i = 0; i < CAP_RINGS; i++) {
        rings[i] = rings[CAP_RINGS];
        rings[i].radius_m *= (float)i / CAP_RINGS;
        rings[count + CAP_RINGS - 1 - i] = rings[count - 1];
        rings[count + CAP_RINGS - 1 - i].radius_m *= (float)i / CAP_RINGS;
    }
    return count + CAP_RINGS;
}

/* A solid that has no depth of its own is as deep as it is wide. */
static struct mesh make_solid(const struct solid *solid, struct random *random)
{
    struct lathe_ring rings[2 * (WALL_RINGS + CAP_RINGS)];
    struct mesh mesh = {0};
    struct vec3 size_m = {random_between(random, solid->least_m.x, solid->most_m.x), 0, 0};
    size_m.y = solid->most_m.y > 0 ? random_between(random, solid->least_m.y, solid->most_m.y) : size_m.x;
    size_m.z = random_between(random, solid->least_m.z, solid->most_m.z);
    shape_add_lathe(&mesh, POSE_IDENTITY, rings, trace_outline(solid->outline, random, rings), SIDES);
    for (struct vec3 *vertex = mesh.vertices; vertex < mesh.vertices + mesh.vertex_count; vertex++) {
        struct vec3 out = vec3_unit(vec3(vertex->x, vertex->y, 0));
        float norm = powf(powf(fabsf(out.x), solid->squareness) + powf(fabsf(out.y), solid->squareness),
                          1 / solid->squareness);
        float stretch = norm > 0 ? 1 / norm : 1, lean_m = 4 * solid->bend * square(vertex->z) * size_m.z;
        *vertex = vec3(vertex->x * stretch * size_m.x + lean_m, vertex->y * stretch * size_m.y,
                       vertex->z * size_m.z);
    }
    return mesh;
}

static struct mesh make_tool(struct random *random)
{
    struct mesh mesh = make_solid(&PIECES[random_below(random, COUNT_OF(PIECES))], random);
    for (int more = 1 + (int)random_below(random, 3); more > 0; more--) {
        struct mesh piece = make_solid(&PIECES[random_below(random, COUNT_OF(PIECES))], random);
        struct vec3 joint = mesh.vertices[random_below(random, mesh.vertex_count)];
        mesh_append(&mesh, &piece, (struct pose){random_rotation(random), joint});
        mesh_clear(&piece);
    }
    return mesh;
}

/* Plain, or in patches: each vertex takes the paint of the nearest of a few others. */
void thing_paint(struct mesh *mesh, struct random *random)
{
    const int patch_counts[] = {1, 3, MOST_PATCHES / 4, MOST_PATCHES / 2, MOST_PATCHES};
    int count = patch_counts[random_below(random, COUNT_OF(patch_counts))], centres[MOST_PATCHES];
    uint8_t paints[PAINTS][3];
    for (int i = 0; i < PAINTS; i++) {
        float grey = random_between(random, 0.05F, 0.95F), vividness = random_between(random, 0.1F, 1);
        for (int channel = 0; channel < 3; channel++)
            paints[i][channel] =
                (uint8_t)(UINT8_MAX * (grey + vividness * (random_between(random, 0.02F, 0.98F) - grey)));
    }
    for (int i = 0; i < count; i++)
        centres[i] = (int)random_below(random, mesh->vertex_count);
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++) {
        float least_m = INFINITY;
        for (int i = 0; i < count; i++) {
            float gap_m = vec3_length(vec3_sub(mesh->vertices[vertex], mesh->vertices[centres[i]]));
            if (gap_m < least_m)
                memcpy(mesh->colours[vertex], paints[i % PAINTS], sizeof paints[0]);
            least_m = min_float(least_m, gap_m);
        }
        mesh->colours[vertex][0] ^= vertex & 1; /* a scan is never of exactly one colour */
    }
}

struct mesh thing_invent(struct random *random)
{
    struct mesh mesh = random_between(random, 0, 1) < TOOL_SHARE
                           ? make_tool(random)
                           : make_solid(&WHOLES[random_below(random, COUNT_OF(WHOLES))], random);
    if (random_chance(random, SHEET_SHARE))
        mesh_scale(
            &mesh,
            vec3(1, random_between(random, LEAST_SHEET_M, MOST_SHEET_M) / bounds_size(mesh_bounds(&mesh)).y,
                 1));
    mesh_transform(&mesh, (struct pose){MAT3_IDENTITY, vec3_scale(bounds_centre(mesh_bounds(&mesh)), -1)});
    thing_paint(&mesh, random);
    return mesh;
}
