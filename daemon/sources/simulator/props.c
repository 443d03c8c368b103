#include "sources/simulator/props.h"

#include "base/memory.h"
#include "base/random.h"
#include "vision/render/shapes.h"

enum { ROUND_SIDES = 32, TUBE_SIDES = 8 };

enum colour {
    WHITE = 0xf4f1ea,
    RED = 0xd2302c,
    YELLOW = 0xf6c51e,
    ORANGE = 0xee7a1c,
    GREEN = 0x23934a,
    BLUE = 0x2a62c9,
    NAVY = 0x1c2c5e,
    PURPLE = 0x7b3f98,
    OAK = 0xc9a577,
    WALNUT = 0x7c5236,
    TEAL = 0x3d7f86,
    PLASTER = 0xe2ded2,
    SLATE = 0x8792a0,
};

/* How far print stands off its surface, so that it wins the depth test. */
#define PRINT_M 0.0003F

static void add_block(struct mesh *mesh, struct vec3 low, struct vec3 high, uint32_t colour)
{
    struct bounds bounds = {low, high};
    shape_add_box(mesh, pose_upright(bounds_centre(bounds), 0), bounds_size(bounds), colour);
}

/* Half a ring in the plane x = 0, on the side of y that `width_m` has. */
static void add_handle(struct mesh *mesh, struct vec3 centre, float width_m, float half_height_m,
                       uint32_t colour)
{
    const int pieces = 8;
    const float radius_m = 0.007F, overlap = 0.15F;
    for (int piece = 0; piece < pieces; piece++) {
        struct vec3 ends[2];
        for (int end = 0; end < 2; end++) {
            float angle_rad = PI_F * (piece + (end ? 1 + overlap : -overlap)) / pieces;
            ends[end] = vec3_add(centre, vec3(0, width_m * sinf(angle_rad), half_height_m * cosf(angle_rad)));
        }
        shape_add_cylinder(mesh, ends[0], ends[1], radius_m, TUBE_SIDES, colour);
    }
}

static void build_mug(struct mesh *mesh)
{
    static const struct lathe_ring rings[] = {{0, 0, RED},
                                              {0.043F, 0, RED},
                                              {0.048F, 0.008F, RED},
                                              {0.048F, 0.04F, RED},
                                              {0.048F, 0.04F, WHITE},
                                              {0.048F, 0.066F, WHITE},
                                              {0.048F, 0.066F, RED},
                                              {0.048F, 0.11F, RED},
                                              {0.043F, 0.11F, WHITE},
                                              {0.042F, 0.01F, SLATE},
                                              {0, 0.01F, SLATE}};
    shape_add_lathe(mesh, POSE_IDENTITY, rings, COUNT_OF(rings), ROUND_SIDES);
    add_handle(mesh, vec3(0, 0.046F, 0.057F), 0.036F, 0.034F, RED);
}

static void build_carton(struct mesh *mesh)
{
    const float x = 0.03F, y = 0.065F, top = 0.19F;
    add_block(mesh, vec3(-x, -y, 0), vec3(x, y, top), YELLOW);
    add_block(mesh, vec3(-x - PRINT_M, -y - PRINT_M, 0.14F), vec3(x + PRINT_M, y + PRINT_M, 0.172F), NAVY);
    shape_add_cylinder(mesh, vec3(0, 0.012F, 0.082F), vec3(x + PRINT_M, 0.012F, 0.082F), 0.04F, ROUND_SIDES,
                       ORANGE);
    shape_add_panel(mesh, vec3(x + 2 * PRINT_M, -0.055F, 0.012F), vec3(0, 0.03F, 0), vec3(0, 0.055F, 0.075F),
                    PURPLE);
    for (int line = 0; line < 4; line++)
        shape_add_panel(mesh, vec3(-x - PRINT_M, -0.05F, 0.025F + 0.027F * line),
                        vec3(0, 0.1F - 0.018F * line, 0), vec3(0, 0, 0.012F), WALNUT);
}

static void build_bottle(struct mesh *mesh)
{
    static const struct lathe_ring rings[] = {
        {0, 0, GREEN},           {0.036F, 0, GREEN},       {0.04F, 0.008F, GREEN},
        {0.04F, 0.045F, GREEN},  {0.04F, 0.045F, WHITE},   {0.04F, 0.07F, WHITE},
        {0.04F, 0.07F, PURPLE},  {0.04F, 0.088F, PURPLE},  {0.04F, 0.088F, WHITE},
        {0.04F, 0.112F, WHITE},  {0.04F, 0.112F, GREEN},   {0.04F, 0.135F, GREEN},
        {0.035F, 0.155F, GREEN}, {0.022F, 0.177F, GREEN},  {0.016F, 0.195F, GREEN},
        {0.015F, 0.215F, GREEN}, {0.018F, 0.215F, ORANGE}, {0.018F, 0.235F, ORANGE},
        {0, 0.235F, ORANGE}};
    shape_add_lathe(mesh, POSE_IDENTITY, rings, COUNT_OF(rings), ROUND_SIDES);
}

static void build_teapot(struct mesh *mesh)
{
    static const struct lathe_ring body[] = {
        {0, 0, BLUE},           {0.042F, 0, BLUE},       {0.058F, 0.015F, BLUE},  {0.067F, 0.035F, BLUE},
        {0.069F, 0.055F, BLUE}, {0.069F, 0.055F, WHITE}, {0.066F, 0.07F, WHITE},  {0.066F, 0.07F, BLUE},
        {0.056F, 0.09F, BLUE},  {0.038F, 0.104F, BLUE},  {0.038F, 0.104F, NAVY},  {0.024F, 0.113F, NAVY},
        {0.007F, 0.117F, NAVY}, {0.012F, 0.128F, WHITE}, {0.008F, 0.135F, WHITE}, {0, 0.136F, WHITE}};
    static const struct lathe_ring spout[] = {
        {0.02F, 0, BLUE}, {0.013F, 0.05F, BLUE}, {0.009F, 0.09F, BLUE}, {0, 0.085F, NAVY}};
    shape_add_lathe(mesh, POSE_IDENTITY, body, COUNT_OF(body), ROUND_SIDES);
    struct pose leaning = {mat3_rotation(vec3(45 * RAD_PER_DEG, 0, 0)), vec3(0, -0.048F, 0.04F)};
    shape_add_lathe(mesh, leaning, spout, COUNT_OF(spout), 2 * TUBE_SIDES);
    add_handle(mesh, vec3(0, 0.058F, 0.057F), 0.046F, 0.033F, NAVY);
}

static void add_legs(struct mesh *mesh, float x, float y, float side_m, float height_m, uint32_t colour)
{
    for (int leg = 0; leg < 4; leg++)
        shape_add_box(mesh, pose_upright(vec3(leg & 1 ? x : -x, leg & 2 ? y : -y, height_m / 2), 0),
                      vec3(side_m, side_m, height_m), colour);
}

/* A dining chair with a padded seat and a padded back that leans. */
static void build_chair(struct mesh *mesh)
{
    add_legs(mesh, 0.2F, 0.2F, 0.04F, 0.42F, WALNUT);
    add_block(mesh, vec3(-0.21F, -0.21F, 0.37F), vec3(0.21F, 0.21F, 0.425F), WALNUT);
    add_block(mesh, vec3(-0.2F, -0.23F, 0.425F), vec3(0.24F, 0.23F, 0.46F), TEAL);
    add_block(mesh, vec3(-0.18F, -0.21F, 0.46F), vec3(0.22F, 0.21F, 0.472F), TEAL);

    struct pose back = {mat3_rotation(vec3(0, -9 * RAD_PER_DEG, 0)), vec3(-0.2F, 0, 0.41F)};
    for (int side = -1; side <= 1; side += 2) {
        shape_add_box(mesh, pose_compose(back, pose_upright(vec3(0, 0.2F * side, 0.24F), 0)),
                      vec3(0.036F, 0.038F, 0.48F), WALNUT);
        shape_add_box(mesh, pose_upright(vec3(0, 0.2F * side, 0.17F), 0), vec3(0.38F, 0.02F, 0.025F), WALNUT);
    }
    shape_add_box(mesh, pose_compose(back, pose_upright(vec3(0.012F, 0, 0.33F), 0)),
                  vec3(0.045F, 0.42F, 0.29F), TEAL);
}

/* Covers a level rectangle with boards that run along y, each of its own shade. */
static void add_boards(struct mesh *mesh, struct bounds area, int count, uint32_t colour)
{
    const uint32_t shades = 14;
    struct random random = {colour};
    struct vec3 size = bounds_size(area);
    for (int board = 0; board < count; board++)
        shape_add_panel(mesh, vec3_add(area.low, vec3(size.x * board / count, 0, 0)),
                        vec3(size.x / count, 0, 0), vec3(0, size.y, 0),
                        colour - 0x010101 * random_below(&random, shades));
}

static void build_table(struct mesh *mesh)
{
    const float x = 0.33F, y = 0.48F, top = TABLE_HEIGHT_M;
    add_legs(mesh, x - 0.05F, y - 0.05F, 0.05F, top - 0.03F, OAK);
    add_block(mesh, vec3(0.04F - x, 0.04F - y, top - 0.1F), vec3(x - 0.04F, y - 0.04F, top - 0.03F), OAK);
    add_block(mesh, vec3(-x, -y, top - 0.03F), vec3(x, y, top - PRINT_M), OAK);
    add_boards(mesh, (struct bounds){{-x, -y, top}, {x, y, top}}, 6, OAK);
}

static void add_bookcase(struct mesh *mesh, float left, float right)
{
    static const uint32_t covers[] = {0x8c3b36, 0x35506e, 0xc9b68a, 0x4d6b4b, 0x3a3a42, 0xb9763a, WHITE};
    const int shelves = 4;
    const float front = BACK_WALL_Y_M - 0.3F, back = BACK_WALL_Y_M, spacing_m = 0.36F, board_m = 0.025F;
    struct random random = {1};
    add_block(mesh, vec3(left - board_m, front, 0), vec3(left, back, shelves * spacing_m), WHITE);
    add_block(mesh, vec3(right, front, 0), vec3(right + board_m, back, shelves * spacing_m), WHITE);
    for (int shelf = 0; shelf < shelves; shelf++) {
        float top = (shelf + 1) * spacing_m, bottom = top - spacing_m, x = left;
        add_block(mesh, vec3(left, front, top - board_m), vec3(right, back, top), WHITE);
        for (int books = 9 + (int)random_below(&random, 7); books > 0; books--) {
            float thickness_m = random_between(&random, 0.03F, 0.06F),
                  height_m = random_between(&random, 0.19F, 0.3F);
            add_block(mesh, vec3(x, front + 0.04F, bottom), vec3(x + thickness_m, back, bottom + height_m),
                      covers[random_below(&random, COUNT_OF(covers))]);
            x += thickness_m;
        }
    }
}

static void add_picture(struct mesh *mesh, float left, float bottom)
{
    const float y = BACK_WALL_Y_M - 0.03F;
    add_block(mesh, vec3(left, y, bottom), vec3(left + 0.8F, BACK_WALL_Y_M, bottom + 0.55F), WALNUT);
    shape_add_panel(mesh, vec3(left + 0.03F, y - PRINT_M, bottom + 0.03F), vec3(0.74F, 0, 0),
                    vec3(0, 0, 0.18F), 0x6f9a62);
    shape_add_panel(mesh, vec3(left + 0.03F, y - PRINT_M, bottom + 0.21F), vec3(0.74F, 0, 0),
                    vec3(0, 0, 0.31F), 0xa9cbe6);
}

static void build_room(struct mesh *mesh)
{
    const struct vec3 corners[] = {
        {-2.3F, -1, 0}, {-2.3F, BACK_WALL_Y_M, 0}, {2.1F, BACK_WALL_Y_M, 0}, {2.1F, -1, 0}};
    const float ceiling_m = 2.6F, skirting_m = 0.09F;
    add_boards(mesh, (struct bounds){corners[0], corners[2]}, 28, 0xa8a097);
    for (int wall = 0; wall < 3; wall++) {
        struct vec3 along = vec3_sub(corners[wall + 1], corners[wall]);
        shape_add_panel(mesh, corners[wall], along, vec3(0, 0, skirting_m), SLATE);
        shape_add_panel(mesh, vec3_add(corners[wall], vec3(0, 0, skirting_m)), along, vec3(0, 0, ceiling_m),
                        PLASTER);
    }
    add_bookcase(mesh, -2.0F, -1.1F);
    add_picture(mesh, 0.7F, 0.8F);
}

static const struct {
    const char *label;
    void (*build)(struct mesh *mesh);
    bool is_symmetric;
} props[PROP_COUNT] = {
    [PROP_MUG] = {"mug", build_mug, false},         [PROP_CARTON] = {"carton", build_carton, true},
    [PROP_BOTTLE] = {"bottle", build_bottle, true}, [PROP_TEAPOT] = {"teapot", build_teapot, false},
    [PROP_CHAIR] = {"chair", build_chair, false},   [PROP_TABLE] = {"table", build_table, true},
    [PROP_ROOM] = {NULL, build_room, false},
};

const char *prop_label(enum prop prop)
{
    return props[prop].label;
}

bool prop_is_symmetric(enum prop prop)
{
    return props[prop].is_symmetric;
}

struct mesh prop_build(enum prop prop)
{
    struct mesh mesh = {0};
    props[prop].build(&mesh);
    return mesh;
}
