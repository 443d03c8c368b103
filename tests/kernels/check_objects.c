#include <string.h>

#include "base/memory.h"
#include "tests/kernels/check.h"
#include "vision/models/appearance.h"
#include "vision/models/templates/match_kernels.h"
#include "vision/objects/kernels/pose_kernels.h"
#include "vision/objects/objects.h"
#include "vision/sensor/ground.h"

enum { MOST_SIDE_PX = 150, MOST_STEP_PX = 5, PX_A_STEP = 131, TABLE_MM = 1000, LEAST_TABLE_CELLS = 24 };

KERNEL_CHECK(nearest_keys)
{
    int quads = (random_below(&check->random, 2) ? KEY_BYTES : KEY_SHAPE_BYTES) / 4;
    int blocks_a_run = check_size(check, 10), blocks = 2 * blocks_a_run, most = check_size(check, KEY_LANES);
    uint8_t *key = check_input(check, KEY_BYTES, 1);
    struct key_row *rows = check_input(check, (size_t)blocks * (quads + 1) * KEY_LANES, sizeof(int32_t));
    for (int i = 0; i < KEY_BYTES; i++)
        key[i] &= INT8_MAX;
    for (int i = 0; i < blocks * (quads + 1) * KEY_LANES; i++) {
        int32_t *lane = &rows[i / KEY_LANES].lanes[i % KEY_LANES];
        int32_t last_row = *lane & 1 ? KEY_EMPTY : -(*lane & 0x3ffff);
        *lane = i / KEY_LANES % (quads + 1) == quads ? last_row : *lane & 0x7f7f7f7f;
    }
    struct key_scan scan = {(const struct key_row *[]){rows + blocks_a_run * (quads + 1), rows}, 2,
                            blocks_a_run, quads};
    struct check_output best = check_output(check, KEY_LANES + 1, sizeof(int32_t)); /* then their count */
    int32_t *expected = memset(best.expected, 0, KEY_LANES * sizeof(int32_t)),
            *actual = memset(best.actual, 0, KEY_LANES * sizeof(int32_t));
    expected[KEY_LANES] = match_kernels_reference.nearest_keys(key, &scan, most, expected);
    actual[KEY_LANES] = match_kernels_for(check->level)->nearest_keys(key, &scan, most, actual);
}

KERNEL_CHECK(match_rolls)
{
    const struct match_kernels *kernels = match_kernels_for(check->level);
    const struct patch *patch = check_input(check, sizeof *patch, 1);
    struct root_template *root = check_input(check, sizeof *root, 1);
    int likeness = (int)random_below(&check->random, 8); /* near values stay under the limits */
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        root->places[i] %= 3;
        for (int kind = 0; kind < PATCH_BITS_COUNT; kind++)
            root->bits[kind][i] &= -root->bits[kind][i];
        for (int value = 0; value < PATCH_VALUE_COUNT; value++)
            root->values[value][i] = patch->values[value][i] ^ root->values[value][i] >> likeness;
    }
    struct check_output rolled = check_output(check, sizeof(struct rolled_patch), 1);
    struct check_output costs =
        check_output(check, PATCH_ROLLS + 1, sizeof(int32_t)); /* then the best roll */
    unsigned modalities = 1 + random_below(&check->random, MODALITY_ALL);
    match_kernels_reference.roll_patch(patch, rolled.expected);
    ((int32_t *)costs.expected)[PATCH_ROLLS] =
        match_kernels_reference.match_rolls(rolled.expected, root, modalities, costs.expected);
    kernels->roll_patch(patch, rolled.actual);
    ((int32_t *)costs.actual)[PATCH_ROLLS] =
        kernels->match_rolls(rolled.actual, root, modalities, costs.actual);
}

/* Hills with holes and spikes in them, in random colours. */
static struct rgbd_image make_image(struct check *check, int least_cells)
{
    int step_px = check_size(check, MOST_STEP_PX);
    int width = least_cells * step_px + check_size(check, MOST_SIDE_PX),
        height = least_cells * step_px + check_size(check, MOST_SIDE_PX / 3);
    float focal_px = (float)(PX_A_STEP * step_px);
    uint16_t *depth_mm = check_input(check, (size_t)width * height, sizeof *depth_mm);
    for (int y = 0, i = 0; y < height; y++)
        for (int x = 0; x < width; x++, i++)
            if (depth_mm[i] % 16 > 0)
                depth_mm[i] =
                    (uint16_t)(800 + 30 * sinf(40 * (float)x / focal_px) + 200 * (float)y / focal_px);
    return (struct rgbd_image){{width, height, focal_px, focal_px, (float)width / 2, (float)height / 2},
                               depth_mm,
                               depth_mm,
                               check_input(check, (size_t)width * height, 3),
                               SENSOR_KINECT};
}

#define SAME_MAP(name)                                                                                       \
    (memcmp((const void *)a.name, (const void *)b.name, camera_pixels(&a.grid) * sizeof *a.name) == 0)

KERNEL_CHECK(surface)
{
    struct rgbd_image image = make_image(check, 1);
    struct surface a = {0}, b = {0};
    surface_compute(&a, &image, ANY_DEPTH, CPU_REFERENCE);
    surface_compute(&b, &image, ANY_DEPTH, check->level);
    CHECK_THAT(SAME_MAP(depth_m) && SAME_MAP(normal_x) && SAME_MAP(normal_y) && SAME_MAP(normal_z) &&
               SAME_MAP(open));
    CHECK_THAT(SAME_MAP(holes) && SAME_MAP(colours) && SAME_MAP(tints) && SAME_MAP(spread_gradients) &&
               SAME_MAP(spread_hues));
    surface_clear(&a);
    surface_clear(&b);
}

/* The hills stand in the middle third of a table that faces the camera. */
static struct rgbd_image make_table(struct check *check)
{
    struct rgbd_image image = make_image(check, LEAST_TABLE_CELLS);
    for (size_t i = 0, width = image.camera.width; i < camera_pixels(&image.camera); i++)
        if (i % width * 3 / width != 1)
            ((uint16_t *)image.measured_mm)[i] = TABLE_MM;
    return image;
}

static bool same_segments(const struct segments *a, const struct segments *b, size_t cells)
{
    return a->count == b->count && memcmp(a->ids, b->ids, cells * sizeof *a->ids) == 0 &&
           memcmp((const void *)a->list, (const void *)b->list, a->count * sizeof *a->list) == 0;
}

/* What is compiled for each level from plain C: a scene on a given plane, a region's appearance, and the
 * ground. */
KERNEL_CHECK(scene)
{
    struct rgbd_image image = make_table(check);
    const struct frame frame = {.camera = image.camera, .depth_mm = (uint16_t *)image.measured_mm};
    const struct plane table = {vec3(0, 0, -1), TABLE_MM / MM_PER_M};
    struct scene scenes[2] = {0};
    struct results {
        struct profile lengthwise;
        struct colour_summary colours[ILLUMINANT_COUNT];
        float log_extents[EXTENT_COUNT], distance;
        struct plane floor;
        struct vec3 ahead;
    };
    struct check_output output = check_output(check, sizeof(struct results) / sizeof(float), sizeof(float));
    for (int fast = 0; fast < 2; fast++) {
        enum cpu_level level = fast ? check->level : CPU_REFERENCE;
        const struct segments *blobs = &scenes[fast].foreground.blobs;
        struct appearance seen = {0};
        scene_prepare(&scenes[fast], &image, ANY_DEPTH, &table, level);
        if (blobs->count > 1)
            appearance_describe(&scenes[fast],
                                (struct cell_list){blobs->cells, blobs->list[1].count, true, 1}, &table,
                                DESCRIBE_FULLY, &seen);
        struct ground ground = ground_find_near(&frame, table.normal, GROUND_MOUNT_ERROR_RAD, level);
        struct results *results = fast ? output.actual : output.expected;
        *results = (struct results){.lengthwise = seen.lengthwise,
                                    .colours = {seen.colours[AS_SEEN], seen.colours[RELATIVE_TO_PLANE]},
                                    .distance =
                                        histogram_distance(&seen.colours[AS_SEEN].histogram,
                                                           &seen.colours[RELATIVE_TO_PLANE].histogram, level),
                                    .floor = ground.floor,
                                    .ahead = ground.ahead};
        memcpy(results->log_extents, seen.log_extents, sizeof seen.log_extents);
    }
    const struct foreground *a = &scenes[0].foreground, *b = &scenes[1].foreground;
    size_t cells = camera_pixels(&scenes[0].surface.grid);
    CHECK_THAT(same_segments(&scenes[0].segments, &scenes[1].segments, cells));
    CHECK_THAT(memcmp(a->cues, b->cues, cells) == 0 &&
               memcmp((const void *)a->heights_m, (const void *)b->heights_m, cells * sizeof(float)) == 0);
    CHECK_THAT(same_segments(&a->blobs, &b->blobs, cells) && same_segments(&a->pieces, &b->pieces, cells));
    scene_clear(&scenes[0]);
    scene_clear(&scenes[1]);
}

static int random_cell(struct check *check, const struct camera *grid)
{
    return (SURFACE_BORDER + (int)random_below(&check->random, grid->height - 2 * SURFACE_BORDER)) *
               grid->width +
           SURFACE_BORDER + (int)random_below(&check->random, grid->width - 2 * SURFACE_BORDER);
}

/* Points of the surface itself, about a point of it. */
static void sample_view(struct check *check, const struct surface *surface, struct vec3 middle,
                        struct view_cloud *cloud, struct silhouette *silhouette)
{
    for (int i = 0; i < VIEW_POINTS; i++) {
        int cell = random_cell(check, &surface->grid);
        struct vec3 point = vec3_sub(surface_point(surface, cell), middle);
        point = vec3_length(point) < 1 ? point : vec3(0, 0, 0);
        cloud_put(cloud, i, point, surface_normal(surface, cell),
                  surface->tints[random_cell(check, &surface->grid)]);
        if (i < SILHOUETTE_POINTS)
            silhouette_add(silhouette, point, vec3(cosf((float)i), sinf((float)i), 0));
    }
}

/* The kernels that read the frame at scattered places. */
KERNEL_CHECK(sampling)
{
    struct rgbd_image image = make_image(check, 1);
    struct surface surface = {0};
    struct segments segments = {0};
    struct view_cloud cloud;
    struct silhouette silhouette = {0};
    surface_compute(&surface, &image, ANY_DEPTH, CPU_REFERENCE);
    segments_find(&segments, &surface);
    struct vec3 middle = vec3(0, 0, 0.8F);
    sample_view(check, &surface, middle, &cloud, &silhouette);
    struct pose pose = {mat3_rotation(vec3(0.02F, 0.01F, random_normal(&check->random) / 10)),
                        vec3_add(middle, vec3(0.004F, 0, random_normal(&check->random) / 200))};
    int points = 32 * check_size(check, VIEW_POINTS / 32), cell = random_cell(check, &surface.grid);
    struct icp_step step = {&image, &cloud, &silhouette, points, 16 * (int)random_below(&check->random, 3),
                            pose,   1,      0.01F};
    struct results {
        struct icp_sums sums;
        struct comparison comparison;
        int covered;
        struct patch_site site;
        struct patch patch;
        struct patch_key key;
    };
    struct check_output output = check_output(check, sizeof(struct results) / sizeof(float), sizeof(float));
    for (int fast = 0; fast < 2; fast++) {
        const struct match_kernels *kernels = match_kernels_for(fast ? check->level : CPU_REFERENCE);
        struct results *results = fast ? output.actual : output.expected;
        pose_kernels_for(fast ? check->level : CPU_REFERENCE)->icp_sums(&step, &results->sums);
        pose_kernels_for(fast ? check->level : CPU_REFERENCE)
            ->compare_view(&(struct comparison_task){&surface, segments.ids, &cloud, points, pose},
                           &results->comparison);
        results->covered = pose_kernels_for(fast ? check->level : CPU_REFERENCE)
                               ->count_covered(&cloud, pose.rotation.row, 3, 0.97F);
        if (segments.ids[cell] != NO_SEGMENT) {
            kernels->patch_read(&surface, segments.ids, cell, &results->site, &results->patch);
            results->key = kernels->patch_key(&results->site, &results->patch);
        }
    }
    segments_clear(&segments);
    surface_clear(&surface);
}
