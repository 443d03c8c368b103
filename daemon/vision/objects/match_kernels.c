#include "vision/objects/match_kernels.h"

#include "base/vector.h"
#include "vision/objects/objects.h"

static void nearest_keys(const uint8_t *key, int quad_count, const struct key_row *blocks, int block_count,
                         struct key_row *best)
{
    u8v quads[KEY_BYTES / 4];
    for (int quad = 0; quad < quad_count; quad++) {
        int32_t bytes;
        memcpy(&bytes, key + 4 * quad, sizeof bytes);
        quads[quad] = (u8v)splat_i32(bytes);
    }
    for (int lane = 0; lane < KEY_LANES; lane += LANES_32) {
        i32v greatest = splat_i32(INT32_MIN);
        for (int block = 0; block < block_count; block++) {
            const struct key_row *rows = blocks + block * (quad_count + 1);
            i32v sums = load_i32(rows[quad_count].lanes + lane);
#pragma GCC unroll 6
            for (int quad = 0; quad < quad_count; quad++)
                sums = add_dot_quads(sums, quads[quad], (i8v)load_i32(rows[quad].lanes + lane));
            sums = sums * KEY_MOST_BLOCKS + block;
            greatest = select_i32(sums > greatest, sums, greatest);
        }
        store_i32(best->lanes + lane, greatest);
    }
}

/* Each bit, and those on either side of it round the byte. */
static u8v with_neighbours(u8v bits)
{
    return bits | bits << 1 | bits >> 7 | bits >> 1 | bits << 7;
}

/* Turns every ring in `bytes` by one sample. */
static void roll_once(const uint8_t *from, uint8_t *to, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += LANES_8)
        store_u8(to + i, rotate_sixteens(load_u8(from + i)));
}

static void roll_patch(const struct patch *patch, struct rolled_patch *rolled)
{
    rolled->rolls[0] = *patch;
    for (int kind = 0; kind < PATCH_BITS_COUNT; kind++)
        for (int i = 0; i < PATCH_SAMPLES; i += LANES_8)
            store_u8(rolled->near_bits[0][kind] + i, with_neighbours(load_u8(patch->bits[kind] + i)));
    for (int roll = 1; roll < PATCH_ROLLS; roll++) {
        roll_once((uint8_t *)&rolled->rolls[roll - 1], (uint8_t *)&rolled->rolls[roll], sizeof *patch);
        roll_once((uint8_t *)rolled->near_bits[roll - 1], (uint8_t *)rolled->near_bits[roll],
                  sizeof rolled->near_bits[0]);
    }
}

/* Saturation loses nothing in these sums: each ends under a limit of less than 255. */
static inline u8v add_value_costs(u8v cost, const struct patch *patch, const struct root_template *root,
                                  int i, int first, int end)
{
    for (int value = first; value < end; value++) {
        u8v seen = load_u8(patch->values[value] + i), taught = load_u8(root->values[value] + i);
        cost = add_saturated_u8(cost, max_u8(seen, taught) - min_u8(seen, taught));
    }
    return cost;
}

static inline u8v add_bit_costs(u8v cost, const struct rolled_patch *rolled, int roll,
                                const struct root_template *root, int i, int kind)
{
    u8v bit = load_u8(root->bits[kind] + i), worth = (u8v)(bit != 0) & BIT_COST;
    u8v unmatched = (u8v)((bit & load_u8(rolled->rolls[roll].bits[kind] + i)) == 0) & worth;
    u8v far = (u8v)((bit & load_u8(rolled->near_bits[roll][kind] + i)) == 0) & worth;
    return add_saturated_u8(cost, unmatched + far);
}

static inline u8v sample_costs(const struct rolled_patch *rolled, int roll, const struct root_template *root,
                               unsigned modalities, int i)
{
    const struct patch *patch = &rolled->rolls[roll];
    u8v cost = {0}, places = load_u8(root->places + i);
    if (modalities & MODALITY_DEPTH)
        cost = add_value_costs(cost, patch, root, i, 0, SHAPE_VALUE_COUNT);
    if (modalities & MODALITY_GRADIENT)
        cost = add_bit_costs(cost, rolled, roll, root, i, BITS_GRADIENT);
    if (modalities & MODALITY_HUE) {
        cost = add_value_costs(cost, patch, root, i, SHAPE_VALUE_COUNT, PATCH_VALUE_COUNT);
        cost = add_bit_costs(cost, rolled, roll, root, i, BITS_HUE);
    }
    u8v elsewhere =
        select_u8(places == PLACE_OFF_OBJECT, load_u8(patch->off_cost + i), splat_u8(UNKNOWN_COST));
    return select_u8(places == PLACE_ON_OBJECT, min_u8(cost, load_u8(patch->on_limit + i)), elsewhere);
}

/* Four rolls share each 64-bit lane, since a roll's cost fits in 16 bits: one sum across serves all four. */
static inline void match_rolls_on(const struct rolled_patch *rolled, const struct root_template *root,
                                  unsigned modalities, int32_t *restrict costs)
{
    for (int first = 0; first < PATCH_ROLLS; first += 4) {
        u64v packed = {0};
        for (int i = 0; i < PATCH_SAMPLES; i += LANES_8)
            for (int k = 0; k < 4; k++)
                packed += sum_octets(sample_costs(rolled, first + k, root, modalities, i)) << 16 * k;
        uint64_t sums = 0;
        for (int lane = 0; lane < LANES_64; lane++)
            sums += packed[lane];
        for (int k = 0; k < 4; k++)
            costs[first + k] = (uint16_t)(sums >> 16 * k);
    }
}

/* The usual sets of modalities get loops without tests. */
static void match_rolls(const struct rolled_patch *rolled, const struct root_template *root,
                        unsigned modalities, int32_t costs[PATCH_ROLLS])
{
    if (modalities == MODALITY_ALL)
        match_rolls_on(rolled, root, MODALITY_ALL, costs);
    else if (modalities == MODALITY_DEPTH)
        match_rolls_on(rolled, root, MODALITY_DEPTH, costs);
    else
        match_rolls_on(rolled, root, modalities, costs);
}

struct vec3v {
    f32v x, y, z;
};

static inline struct vec3v load_turned(const struct mat3 *m, const float *xs, const float *ys,
                                       const float *zs)
{
    f32v x = load_f32(xs), y = load_f32(ys), z = load_f32(zs);
    return (struct vec3v){m->row[0].x * x + m->row[0].y * y + m->row[0].z * z,
                          m->row[1].x * x + m->row[1].y * y + m->row[1].z * z,
                          m->row[2].x * x + m->row[2].y * y + m->row[2].z * z};
}

struct align_counts {
    i32v facing, near, floating;
};

/* Writes the rows of the points from `first`, as columns; those of points outside the gate are 0. */
static inline void align_points(const struct align_step *step, int first, int16_t (*columns)[VIEW_POINTS],
                                struct align_counts *counts)
{
    const struct view_cloud *cloud = step->cloud;
    const struct camera *camera = &step->camera;
    struct vec3 origin = step->pose.position;
    struct vec3v arm =
        load_turned(&step->pose.rotation, cloud->x + first, cloud->y + first, cloud->z + first);
    struct vec3v normal = load_turned(&step->pose.rotation, cloud->normal_x + first, cloud->normal_y + first,
                                      cloud->normal_z + first);
    struct vec3v point = {arm.x + origin.x, arm.y + origin.y, arm.z + origin.z};
    f32v nearness = 1 / point.z, plane_m = normal.x * point.x + normal.y * point.y + normal.z * point.z;
    f32v x = camera->fx * point.x * nearness + camera->cx + 0.5F,
         y = camera->fy * point.y * nearness + camera->cy + 0.5F;
    i32v facing = (plane_m < -LEAST_FACING * point.z) & (point.z > 0);
    i32v inside = facing & (x >= 0) & (x < (float)camera->width) & (y >= 0) & (y < (float)camera->height);
    i32v pixel = to_i32((f32v)((i32v)y & inside)) * camera->width + to_i32((f32v)((i32v)x & inside));
    i32v depth_mm = gather_u16(step->depth_mm, pixel), measured = inside & (depth_mm != NO_DEPTH);
    f32v gap_m = to_f32(depth_mm) * (1 / MM_PER_M) - point.z, distance_m = plane_m * gap_m * nearness;
    i32v near = measured & (abs_f32(distance_m) < step->gate_m) & (abs_f32(gap_m) < 2 * step->gate_m);
    counts->facing -= facing;
    counts->near -= near;
    counts->floating -= measured & ~near & (gap_m > 0);

    float per_radius = ALIGN_UNIT / step->radius_m;
    const f32v row[ALIGN_COLUMNS] = {(arm.y * normal.z - arm.z * normal.y) * per_radius,
                                     (arm.z * normal.x - arm.x * normal.z) * per_radius,
                                     (arm.x * normal.y - arm.y * normal.x) * per_radius,
                                     normal.x * ALIGN_UNIT,
                                     normal.y * ALIGN_UNIT,
                                     normal.z * ALIGN_UNIT,
                                     distance_m * (ALIGN_UNIT / step->gate_m)};
    for (int i = 0; i < ALIGN_COLUMNS; i++)
        store_i32_as_u16((uint16_t *)columns[i] + first, to_i32((f32v)((i32v)row[i] & near)));
}

/* No sum passes VIEW_POINTS * ALIGN_UNIT^2, which is under 2^30. */
static void align_sums(const struct align_step *step, struct align_sums *sums)
{
    int16_t columns[ALIGN_COLUMNS][VIEW_POINTS];
    struct align_counts counts = {0};
    for (int first = 0; first < step->point_count; first += LANES_32)
        align_points(step, first, columns, &counts);
    *sums = (struct align_sums){
        .facing = sum_i32(counts.facing), .near = sum_i32(counts.near), .floating = sum_i32(counts.floating)};
    for (int i = 0; i < ALIGN_COLUMNS; i++) {
        for (int j = 0; j <= i; j++) {
            i32v products = {0};
            for (int first = 0; first < step->point_count; first += LANES_16)
                products += dot_pairs(load_i16(columns[i] + first), load_i16(columns[j] + first));
            sums->products[i][j] = sum_i32(products);
        }
    }
}

const struct match_kernels KERNEL_TABLE(match) = {nearest_keys, roll_patch, match_rolls, align_sums};
