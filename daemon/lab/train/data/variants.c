/* Shape augmentation. The priors are rough guesses at how homes and offices are furnished. */
#include "lab/train/data/variants.h"

#include <string.h>

#include "base/memory.h"
#include "vision/render/shapes.h"

enum { ROUND_SIDES = 10 };

#define RECOMBINED_SHARE 0.3F
#define WAIST_SHIFT 0.1F /* of the height */
#define BOARD_M 0.03F

/* The last serves all other labels. */
static const struct class_prior PRIORS[] = {
    /* label, scale, proportions, height, against and along walls, seated, cluttered, soft, frequency,
     * in rows, child-sized */
    {"chair", 0.82F, 1.1F, 0.1F, 0.88F, 1.18F, 0.25F, 0.4F, 0, 0.2F, true, 1.3F, 0.4F, 0.15F},
    {"table", 0.5F, 1.3F, 0.35F, 0.85F, 1.1F, 0.25F, 0.75F, 0.6F, 0.7F, false, 1.7F, 0, 0},
    {"desk", 0.85F, 1.2F, 0.15F, 0.92F, 1.08F, 0.9F, 0.95F, 0.6F, 0.95F, false, 0.3F, 0, 0},
    {"sofa", 0.9F, 1.1F, 0.12F, 0.92F, 1.18F, 0.7F, 0.9F, 0, 0.7F, true, 1, 0, 0},
    {"bed", 0.95F, 1.1F, 0.1F, 0.9F, 1.4F, 0.95F, 0.95F, 0, 0.9F, true, 1.2F, 0, 0},
    {"toilet", 0.9F, 1.12F, 0.1F, 0.92F, 1.15F, 0.95F, 0.95F, 0, 0.1F, false, 0.5F, 0, 0},
    {"", 0.85F, 1.15F, 0.12F, 0.85F, 1.15F, 0.5F, 0.6F, 0, 0.25F, false, 1, 0, 0},
};

const struct class_prior *class_prior_of(const char *label)
{
    const struct class_prior *class_prior = PRIORS;
    while (*class_prior->label && strcasecmp(class_prior->label, label) != 0)
        class_prior++;
    return class_prior;
}

static struct mesh copy_any(const struct catalogue_class *class, struct random *random)
{
    struct mesh mesh = {0};
    mesh_append(&mesh, &class->meshes[random_below(random, class->mesh_count)], POSE_IDENTITY);
    return mesh;
}

/* Keeps the triangles that reach above the height, or those that reach below it, pressed to that side. */
static void cut(struct mesh *mesh, float height_m, bool keep_above)
{
    int kept = 0;
    for (int i = 0; i < mesh->triangle_count; i++) {
        bool reaches = false;
        for (int corner = 0; corner < 3; corner++)
            reaches |= (mesh->vertices[mesh->triangles[i][corner]].z > height_m) == keep_above;
        if (reaches)
            memmove(mesh->triangles[kept++], mesh->triangles[i], sizeof *mesh->triangles);
    }
    mesh->triangle_count = kept;
    for (int i = 0; i < mesh->vertex_count; i++)
        mesh->vertices[i].z = (keep_above ? max_float : min_float)(mesh->vertices[i].z, height_m);
}

static void replace_bottom(struct mesh *mesh, struct vec3 size_m, struct mesh donor, float height_m)
{
    struct vec3 donor_m = bounds_size(mesh_bounds(&donor));
    mesh_scale(&donor, vec3(size_m.x / donor_m.x, size_m.y / donor_m.y, size_m.z / donor_m.z));
    cut(&donor, height_m, false);
    cut(mesh, height_m, true);
    mesh_append(mesh, &donor, POSE_IDENTITY);
    mesh_clear(&donor);
}

struct mesh variant_of(const struct catalogue_class *class, struct random *random)
{
    const struct class_prior *class_prior = class_prior_of(class->label);
    struct mesh mesh = copy_any(class, random);
    struct vec3 size_m = bounds_size(mesh_bounds(&mesh));
    if (random_chance(random, RECOMBINED_SHARE)) {
        float height_m = random_between(random, 0.2F, 0.45F) * size_m.z;
        replace_bottom(&mesh, size_m, copy_any(class, random), height_m);
    }
    /* Moving the waist changes the height of a seat or a mattress against that of the whole. */
    float shift = 4 * random_within(random, WAIST_SHIFT);
    for (int i = 0; i < mesh.vertex_count; i++)
        mesh.vertices[i].z *= 1 + shift * (1 - mesh.vertices[i].z / size_m.z);
    float scale = random_between(random, class_prior->least_scale, class_prior->most_scale);
    float depth = scale * (1 + random_within(random, class_prior->proportions));
    float width = scale * (1 + random_within(random, class_prior->proportions));
    float mirror = random_chance(random, 0.5F) ? -1 : 1;
    mesh_scale(&mesh, vec3(depth, mirror * width,
                           random_between(random, class_prior->least_height, class_prior->most_height)));
    if (random_chance(random, class_prior->child_sized)) {
        float share = random_between(random, 0.65F, 0.85F);
        mesh_scale(&mesh, vec3(share, share, share));
    }
    return mesh;
}

static void add_block(struct mesh *mesh, struct vec3 centre, struct vec3 size_m)
{
    shape_add_box(mesh, (struct pose){MAT3_IDENTITY, centre}, size_m, 0);
}

static void add_shelves(struct mesh *mesh, struct vec3 size_m, struct random *random)
{
    int gaps = max_int(2, round_int(size_m.z / random_between(random, 0.25F, 0.4F)));
    for (int board = 0; board <= gaps; board++)
        add_block(mesh, vec3(0, 0, size_m.z * board / gaps), vec3(size_m.x, size_m.y, BOARD_M));
    for (int side = -1; side <= 1; side += 2)
        add_block(mesh, vec3(0, side * size_m.y / 2, size_m.z / 2), vec3(size_m.x, BOARD_M, size_m.z));
    add_block(mesh, vec3(-size_m.x / 2, 0, size_m.z / 2), vec3(BOARD_M, size_m.y, size_m.z));
}

struct mesh clutter_piece(struct vec3 size_m, struct random *random)
{
    const float round_share = 0.3F, shelved_share = 0.3F, widest_round_m = 0.6F;
    struct mesh mesh = {0};
    if (size_m.y < widest_round_m && random_chance(random, round_share))
        shape_add_cylinder(&mesh, vec3(0, 0, 0), vec3(0, 0, size_m.z), min_float(size_m.x, size_m.y) / 2,
                           ROUND_SIDES, 0);
    else if (random_chance(random, shelved_share))
        add_shelves(&mesh, size_m, random);
    else
        add_block(&mesh, vec3(0, 0, size_m.z / 2), size_m);
    return mesh;
}

struct mesh clutter_cushion(struct vec3 size_m)
{
    static const struct lathe_ring rings[] = {{0, -0.2F, 0},    {0.4F, -0.1F, 0},  {0.55F, 0.4F, 0},
                                              {0.45F, 0.8F, 0}, {0.25F, 0.97F, 0}, {0, 1, 0}};
    struct mesh mesh = {0};
    shape_add_lathe(&mesh, POSE_IDENTITY, rings, COUNT_OF(rings), ROUND_SIDES);
    mesh_scale(&mesh, size_m);
    return mesh;
}

float surface_height_m(const struct mesh *mesh, float x_m, float y_m)
{
    struct vec3 foot = vec3(x_m, y_m, 0);
    float height_m = 0;
    for (int i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i];
        struct vec3 a = vec3_sub(mesh->vertices[corners[0]], foot),
                    b = vec3_sub(mesh->vertices[corners[1]], foot),
                    c = vec3_sub(mesh->vertices[corners[2]], foot);
        struct vec3 areas = vec3(vec3_cross(b, c).z, vec3_cross(c, a).z, vec3_cross(a, b).z);
        if (areas.x * areas.y > 0 && areas.y * areas.z > 0)
            height_m =
                max_float(height_m, vec3_dot(areas, vec3(a.z, b.z, c.z)) / (areas.x + areas.y + areas.z));
    }
    return height_m;
}
