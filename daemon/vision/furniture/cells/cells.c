/* The cell features of Sliding Shapes (Song and Xiao, 2014), section 2.3: point density, 3D shape, normals
 * and TSDF. The paper counts raw points in 6 x 6 x 6 voxels. Here a point at depth z counts for the surface
 * that its pixel covers, (z / f)^2, so that one descriptor serves every distance and camera, and voxels are
 * as coarse as a Kinect's noise at a few metres. Nearly all values lie within -2 to 2.
 *
 * Stored models depend on every number here: see FURNITURE_FEATURES_VERSION. */
#include "vision/furniture/cells/cells.h"

#include <string.h>

#include "base/memory.h"

enum { VOXELS = 3, FACES = 6, GRID_CELLS = CELLS_ACROSS * CELLS_ACROSS * CELLS_HIGH };

#define NORMALS_SCALE 1.5F
#define TRUNCATION_M 0.08F
#define BEYOND_TRUNCATION_M 0.3F
#define DIRECTION_COSINE 0.383F /* a normal leans along an axis if within 67.5 degrees of it */

static const float REACHES_M[] = {0.18F, 0.45F};

/* Of the points in a cell, in cell sides from its centre. */
struct cell_sums {
    float area[VOXELS * VOXELS * VOXELS];
    struct vec3 offsets, squares, products, normals;
    float directions[NORMAL_DIRECTIONS + 1]; /* the last counts points that have no normal */
};

struct cell_scratch {
    int32_t grid[GRID_CELLS]; /* zero between frames; a point count, then -1 - the cell's index */
    int32_t pixel_keys[CELLS_MOST_PIXELS];
    int32_t keys[CELLS_MOST_PIXELS]; /* of the cells with any point */
    int key_count;
    struct cell_sums sums[CELLS_MOST];
};

struct cells *cells_create(void)
{
    struct cells *cells = NEW(struct cells, 1);
    cells->scratch = NEW(struct cell_scratch, 1);
    return cells;
}

void cells_destroy(struct cells *cells)
{
    if (cells)
        free(cells->scratch);
    free(cells);
}

static inline int32_t key_of(struct vec3 point)
{
    struct vec3 at = in_cell_sides(point);
    if (!(at.x >= 0 && at.y >= 0 && at.z >= 0 && at.x < CELLS_ACROSS && at.y < CELLS_ACROSS &&
          at.z < CELLS_HIGH))
        return NO_GRID_CELL;
    return ((int)at.y * CELLS_ACROSS + (int)at.x) * CELLS_HIGH + (int)at.z;
}

static void count_points(struct cells *cells, const struct search_options *range)
{
    struct cell_scratch *scratch = cells->scratch;
    const struct camera *camera = &cells->depth->camera;
    const struct pose from_camera = cells->room.from_camera;
    scratch->key_count = 0;
    for (int y = 0, pixel = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++, pixel++) {
            float depth_m = cells->depth->depth_mm[pixel] * (1 / MM_PER_M);
            cells->points[pixel] = pose_apply(&from_camera, camera_lift(camera, x, y, depth_m));
            bool inner = x > 0 && y > 0 && x < camera->width - 1 && y < camera->height - 1;
            bool wanted = inner && depth_m > 0 && depth_m >= range->near_m && depth_m <= range->far_m;
            int32_t key = scratch->pixel_keys[pixel] = wanted ? key_of(cells->points[pixel]) : NO_GRID_CELL;
            if (key != NO_GRID_CELL && scratch->grid[key]++ == 0)
                scratch->keys[scratch->key_count++] = key;
        }
}

static int count_cells_with(const struct cell_scratch *scratch, int least_points)
{
    int count = 0;
    for (int i = 0; i < scratch->key_count; i++)
        count += scratch->grid[scratch->keys[i]] >= least_points;
    return count;
}

static void number_cells(struct cells *cells)
{
    struct cell_scratch *scratch = cells->scratch;
    int least_points = 2;
    while (count_cells_with(scratch, least_points) > CELLS_MOST)
        least_points++;
    cells->count = 0;
    for (int i = 0; i < scratch->key_count; i++) {
        int32_t key = scratch->keys[i], column = key / CELLS_HIGH;
        if (scratch->grid[key] < least_points)
            continue;
        cells->places[cells->count] =
            (struct cell_place){column % CELLS_ACROSS, column / CELLS_ACROSS, key % CELLS_HIGH};
        cells->point_counts[cells->count] = scratch->grid[key];
        scratch->grid[key] = -1 - cells->count++;
    }
    memset(scratch->sums, 0, cells->count * sizeof *scratch->sums);
}

/* One of the 13 lines from a cube's centre to its faces, edges and corners; 13 for the zero vector. */
static inline int direction_of(struct vec3 normal)
{
    int x = (normal.x > DIRECTION_COSINE) - (normal.x < -DIRECTION_COSINE);
    int y = (normal.y > DIRECTION_COSINE) - (normal.y < -DIRECTION_COSINE);
    int z = (normal.z > DIRECTION_COSINE) - (normal.z < -DIRECTION_COSINE);
    return NORMAL_DIRECTIONS - abs(9 * z + 3 * y + x);
}

static void add_point(const struct cells *cells, int pixel, struct cell_place place, struct cell_sums *sums)
{
    const struct camera *camera = &cells->depth->camera;
    struct vec3 point = cells->points[pixel];
    struct vec3 at = vec3_sub(in_cell_sides(point), vec3(place.x, place.y, place.z));
    int voxel = ((int)(at.z * VOXELS) * VOXELS + (int)(at.y * VOXELS)) * VOXELS + (int)(at.x * VOXELS);
    sums->area[min_int(voxel, COUNT_OF(sums->area) - 1)] +=
        square(cells->depth->depth_mm[pixel] / (MM_PER_M * CELL_M * camera->fx));

    at = vec3_sub(at, vec3(0.5F, 0.5F, 0.5F));
    sums->offsets = vec3_add(sums->offsets, at);
    sums->squares = vec3_add(sums->squares, vec3(at.x * at.x, at.y * at.y, at.z * at.z));
    sums->products = vec3_add(sums->products, vec3(at.y * at.z, at.z * at.x, at.x * at.y));

    struct vec3 normal = thin_normal(cells->depth, cells->points, pixel);
    if (vec3_dot(normal, vec3_sub(point, cells->room.from_camera.position)) > 0)
        normal = vec3_scale(normal, -1);
    sums->normals = vec3_add(sums->normals, normal);
    sums->directions[direction_of(normal)]++;
}

static void sum_points(struct cells *cells)
{
    struct cell_scratch *scratch = cells->scratch;
    int pixel_count = (int)camera_pixels(&cells->depth->camera);
    for (int pixel = 0; pixel < pixel_count; pixel++) {
        int32_t key = scratch->pixel_keys[pixel];
        int cell = key != NO_GRID_CELL && scratch->grid[key] < 0 ? -1 - scratch->grid[key] : NO_GRID_CELL;
        cells->pixel_cells[pixel] = cell;
        if (cell != NO_GRID_CELL)
            add_point(cells, pixel, cells->places[cell], &scratch->sums[cell]);
    }
    for (int i = 0; i < scratch->key_count; i++)
        scratch->grid[scratch->keys[i]] = 0;
}

static float *put_vector(float *out, struct vec3 vector, float scale)
{
    out[0] = vector.x * scale;
    out[1] = vector.y * scale;
    out[2] = vector.z * scale;
    return out + 3;
}

static void describe_density(const struct cell_sums *sums, float *out)
{
    const float voxel_faces = VOXELS * VOXELS;
    float total = 0;
    for (size_t voxel = 0; voxel < COUNT_OF(sums->area); voxel++) {
        total += sums->area[voxel];
        *out++ = sqrtf(min_float(2, sums->area[voxel] * voxel_faces));
    }
    *out = sqrtf(min_float(2, total));
}

/* Of a symmetric matrix, largest first, by the cosine rule for its cubic. */
static struct vec3 eigenvalues(struct vec3 diagonal, struct vec3 off)
{
    float mean = (diagonal.x + diagonal.y + diagonal.z) / 3;
    struct vec3 rest = vec3_sub(diagonal, vec3(mean, mean, mean));
    float spread = sqrtf((vec3_dot(rest, rest) + 2 * vec3_dot(off, off)) / 6) + 1e-6F;
    float determinant = rest.x * rest.y * rest.z + 2 * off.x * off.y * off.z - rest.x * square(off.x) -
                        rest.y * square(off.y) - rest.z * square(off.z);
    float cosine = cosf(arc_cosine(clamp_float(determinant / (2 * spread * square(spread)), -1, 1)) / 3);
    float sine = sqrtf(3 * (1 - square(cosine)));
    return vec3(mean + 2 * spread * cosine, mean - spread * (cosine - sine), mean - spread * (cosine + sine));
}

static void describe_shape(const struct cell_sums *sums, float share, float *out)
{
    const float uniform_variance = 1 / 12.0F;
    struct vec3 mean = vec3_scale(sums->offsets, share);
    struct vec3 diagonal =
        vec3_sub(vec3_scale(sums->squares, share), vec3(square(mean.x), square(mean.y), square(mean.z)));
    struct vec3 off =
        vec3_sub(vec3_scale(sums->products, share), vec3(mean.y * mean.z, mean.z * mean.x, mean.x * mean.y));
    struct vec3 spread = eigenvalues(diagonal, off);
    out = put_vector(out, mean, 3);
    out = put_vector(out, diagonal, 1 / uniform_variance);
    out = put_vector(out, off, 2 / uniform_variance);
    put_vector(out, vec3(2 * spread.z, spread.x - spread.y, spread.y - spread.z), 1 / uniform_variance);
}

static void describe_normals(const struct cell_sums *sums, float share, float *out)
{
    for (int direction = 0; direction < NORMAL_DIRECTIONS; direction++)
        *out++ = NORMALS_SCALE * share * sums->directions[direction];
    struct vec3 mean = vec3_scale(sums->normals, share);
    float cosine = square(mean.x) - square(mean.y), sine = 2 * mean.x * mean.y;
    *out++ = NORMALS_SCALE * cosine;
    *out++ = NORMALS_SCALE * sine;
    *out++ = NORMALS_SCALE * (square(cosine) - square(sine));
    *out++ = NORMALS_SCALE * 2 * cosine * sine;
    put_vector(out, mean, NORMALS_SCALE);
}

/* Positive in front of the surface, negative behind it, and 0 where nothing is known, which is counted. */
static inline float signed_distance(const struct thin_depth *depth, struct vec3 point, float truncation_m,
                                    float *unknown)
{
    int pixel = sight_pixel(&depth->camera, point);
    if (pixel == SIGHT_OUT_OF_VIEW || depth->depth_mm[pixel] == NO_DEPTH) {
        ++*unknown;
        return 0;
    }
    return clamp_float((depth->depth_mm[pixel] * (1 / MM_PER_M) - point.z) * (1 / truncation_m), -1, 1);
}

/* Also writes what is unknown, which follows. */
static void describe_distances(const struct cells *cells, struct vec3 centre, float *out)
{
    struct mat3 axes = mat3_transpose(cells->room.to_camera.rotation);
    struct vec3 middle = pose_apply(&cells->room.to_camera, centre);
    float unknown[1 + FACES] = {0};
    for (int voxel = 0; voxel < 8; voxel++) {
        struct vec3 point = middle;
        for (int axis = 0; axis < 3; axis++)
            point = vec3_add(point, vec3_scale(axes.row[axis], voxel >> axis & 1 ? CELL_M / 4 : -CELL_M / 4));
        *out++ = signed_distance(cells->depth, point, TRUNCATION_M, &unknown[0]);
    }
    for (int face = 0; face < FACES; face++) {
        struct vec3 outwards = vec3_scale(axes.row[face / 2], face % 2 ? 1 : -1);
        for (size_t reach = 0; reach < COUNT_OF(REACHES_M); reach++)
            *out++ = signed_distance(cells->depth, vec3_add(middle, vec3_scale(outwards, REACHES_M[reach])),
                                     BEYOND_TRUNCATION_M, &unknown[1 + face]);
    }
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        *out++ = unknown[i] / (i == 0 ? 4 : 2);
}

static void describe_place(const struct room_frame *room, struct vec3 mean, float *out)
{
    const float wave_rad_per_m = 6, usual_range_m = 3, usual_height_m = 1.3F;
    struct vec3 camera = room->from_camera.position, sight = vec3_sub(mean, camera);
    float range_m = vec3_length(sight);
    *out++ = 2 * mean.z - 1.4F;
    *out++ = sinf(wave_rad_per_m * mean.z);
    *out++ = cosf(wave_rad_per_m * mean.z);
    *out++ = sight.x / range_m;
    *out++ = sight.y / range_m;
    *out++ = 2 * sight.z / range_m;
    *out++ = range_m / usual_range_m - 1;
    *out++ = clamp_float(camera.z - usual_height_m, -2, 2);
    *out = room->has_floor ? 0 : 1;
}

void cells_describe(struct cells *cells, const struct thin_depth *depth, const struct room_frame *room,
                    const struct search_options *range)
{
    cells->depth = depth;
    cells->room = *room;
    count_points(cells, range);
    number_cells(cells);
    sum_points(cells);
    for (int cell = 0; cell < cells->count; cell++) {
        const struct cell_sums *sums = &cells->scratch->sums[cell];
        struct cell_place place = cells->places[cell];
        struct vec3 centre = cell_centre(place.x, place.y, place.z);
        float share = 1 / (float)cells->point_counts[cell], *out = cells->descriptors[cell];
        cells->means[cell] = vec3_add(centre, vec3_scale(sums->offsets, share * CELL_M));
        describe_density(sums, out + DESCRIPTOR_DENSITY);
        describe_shape(sums, share, out + DESCRIPTOR_SHAPE);
        describe_normals(sums, share, out + DESCRIPTOR_NORMALS);
        describe_distances(cells, centre, out + DESCRIPTOR_TSDF);
        describe_place(room, cells->means[cell], out + DESCRIPTOR_PLACE);
    }
}
