/* k-means over each positive's log size, height, yaw, bearing and log range. The positive nearest to a centre
 * gives the window. The occupation mask is the cells that enough of the cluster occupy, dilated by one. */
#include "lab/train/exemplars/shapes.h"

#include <string.h>

#include "base/kmeans.h"
#include "base/memory.h"

enum {
    KEY_WIDTH = 8,
    POSITIVES_PER_EXEMPLAR = 12,
    MOST_EXEMPLARS = 96,
    LOCAL_MARGIN_CELLS = 6,
    CELLS_PER_STRIDE = 6,
};

#define MASK_SHARE 0.15F /* of the positives must occupy a cell; its neighbours come with it */
#define LEAST_OCCUPIED_SHARE 0.45F

struct occupation {
    int positive_count, cell_count; /* the second above the floor */
    uint16_t counts[EXEMPLAR_MOST_ACROSS + 2][EXEMPLAR_MOST_ACROSS + 2][VOLUME_HIGH + 2]; /* with a rim */
};

/* Scaled so that equal differences change a window's contents about equally. */
static void cluster_key(const struct upright_box *box, float *key)
{
    float range_m = max_float(hypotf(box->x, box->y), CELL_M);
    const float listed[KEY_WIDTH] = {2.5F * logf(box->depth_m), 2.5F * logf(box->width_m), 3.5F * box->top,
                                     cosf(box->yaw_rad),        sinf(box->yaw_rad),        box->x / range_m,
                                     box->y / range_m,          0.8F * logf(range_m)};
    memcpy(key, listed, sizeof listed);
}

static struct exemplar_shape shape_round(struct upright_box box)
{
    float cosine = fabsf(cosf(box.yaw_rad)), sine = fabsf(sinf(box.yaw_rad));
    struct exemplar_shape shape = {
        .width = min_int(round_int((cosine * box.depth_m + sine * box.width_m) / CELL_M) + 2,
                         EXEMPLAR_MOST_ACROSS),
        .length = min_int(round_int((sine * box.depth_m + cosine * box.width_m) / CELL_M) + 2,
                          EXEMPLAR_MOST_ACROSS),
        .height = clamp_int((int)((box.top - CELLS_BOTTOM_M) / CELL_M) + 1, FIRST_LAYER_ABOVE_FLOOR + 1,
                            VOLUME_HIGH),
        .stride = max_int(1, round_int(sqrtf(box.depth_m * box.width_m) / CELL_M / CELLS_PER_STRIDE)),
        .left = CELLS_ACROSS,
        .back = CELLS_ACROSS,
        .box = box};
    shape.box.x = (shape.width - 1) * CELL_M / 2;
    shape.box.y = (shape.length - 1) * CELL_M / 2;
    return shape;
}

static void include(struct exemplar *exemplar, const struct positive *positive, struct occupation *occupation)
{
    struct exemplar_shape *shape = &exemplar->shape;
    struct window window = window_at(exemplar, positive->box.x, positive->box.y);
    int left = window.x, back = window.y;
    shape->left = min_int(shape->left, left - LOCAL_MARGIN_CELLS);
    shape->right = max_int(shape->right, left + LOCAL_MARGIN_CELLS);
    shape->back = min_int(shape->back, back - LOCAL_MARGIN_CELLS);
    shape->front = max_int(shape->front, back + LOCAL_MARGIN_CELLS);
    occupation->positive_count++;
    for (int i = 0; i < positive->cell_count; i++) {
        int x = positive->cells[i].x - left, y = positive->cells[i].y - back, z = positive->cells[i].z;
        if (x >= 0 && y >= 0 && x < shape->width && y < shape->length && z < VOLUME_HIGH) {
            occupation->counts[y + 1][x + 1][z + 1]++;
            occupation->cell_count += z >= FIRST_LAYER_ABOVE_FLOOR && z < shape->height;
        }
    }
}

static bool is_in_mask(const struct occupation *occupation, int x, int y, int z)
{
    static const int8_t steps[][3] = {{1, 1, 1}, {0, 1, 1}, {2, 1, 1}, {1, 0, 1},
                                      {1, 2, 1}, {1, 1, 0}, {1, 1, 2}};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (occupation->counts[y + steps[i][0]][x + steps[i][1]][z + steps[i][2]] >
            MASK_SHARE * occupation->positive_count)
            return true;
    return false;
}

static void make_blocks(const struct occupation *occupation, struct exemplar *exemplar)
{
    struct exemplar_shape *shape = &exemplar->shape;
    struct block blocks[EXEMPLAR_MOST_BLOCKS] = {0};
    int count = 0;
    for (int y = 0; y < shape->length; y++)
        for (int x = 0; x < shape->width; x++)
            for (int level = 0; level < VOLUME_HIGH / BLOCK_CELLS && count < EXEMPLAR_MOST_BLOCKS; level++) {
                struct block block = {x, y, level, 0};
                for (int cell = 0; cell < BLOCK_CELLS; cell++)
                    block.mask |= is_in_mask(occupation, x, y, level * BLOCK_CELLS + cell) << cell;
                if (block.mask)
                    blocks[count++] = block;
            }
    shape->block_count = max_int(count, 1);
    exemplar->blocks = memory_copy(blocks, shape->block_count, sizeof *blocks);
    exemplar->weights = memory_allocate_aligned(shape->block_count * PRODUCT_BLOCK_BYTES);
}

/* The exemplar is the positive nearest to the cluster's centre. */
static void add_exemplar(struct positive *positives, int count, const int *clusters, int cluster,
                         const float *centre, struct furniture_class *class)
{
    const struct positive *typical = NULL;
    float least = INFINITY;
    for (int i = 0; i < count; i++) {
        float key[KEY_WIDTH];
        cluster_key(&positives[i].box, key);
        if (clusters[i] == cluster && squared_distance(key, centre, KEY_WIDTH) < least) {
            least = squared_distance(key, centre, KEY_WIDTH);
            typical = &positives[i];
        }
    }
    if (!typical)
        return;
    struct exemplar *exemplar = &class->exemplars[class->exemplar_count];
    struct occupation occupation = {0};
    exemplar->shape = shape_round(typical->box);
    for (int i = 0; i < count; i++)
        if (clusters[i] == cluster) {
            positives[i].exemplar = class->exemplar_count;
            include(exemplar, &positives[i], &occupation);
        }
    exemplar->shape.least_cells =
        1 + (int)(LEAST_OCCUPIED_SHARE * occupation.cell_count / max_int(occupation.positive_count, 1));
    make_blocks(&occupation, exemplar);
    class->exemplar_count++;
}

void exemplars_shape(struct positive *positives, int count, struct random *random,
                     struct furniture_class *class)
{
    furniture_class_clear_exemplars(class);
    if (count == 0)
        return;
    int cluster_count = clamp_int(count / POSITIVES_PER_EXEMPLAR, 1, MOST_EXEMPLARS),
        *clusters = NEW(int, count);
    float *key = NEW(float, count *KEY_WIDTH), centres[MOST_EXEMPLARS * KEY_WIDTH];
    for (int i = 0; i < count; i++)
        cluster_key(&positives[i].box, key + i * KEY_WIDTH);
    kmeans((struct point_set){key, count, KEY_WIDTH, KEY_WIDTH}, cluster_count, random, centres, clusters);
    for (int cluster = 0; cluster < cluster_count; cluster++)
        add_exemplar(positives, count, clusters, cluster, centres + cluster * KEY_WIDTH, class);
    free(key);
    free(clusters);
}
