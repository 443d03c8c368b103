/* Local Delaunay triangulation in tangent planes (Gopi, Krishnan and Silva, 2000).
 *
 * Points are first averaged in small cubes, which evens their density and takes out noise. Each then fits a
 * plane to its nearest neighbours and finds its Voronoi cell in that plane, by clipping a square with the
 * bisector towards each neighbour. Where two bisectors meet in a corner of the cell, the point and those two
 * neighbours make a triangle. The paper goes on to make the fans agree; here all are kept, since triangles
 * that overlap do a rendering no harm. It needs no normals, and leaves an open scan open. */
#include "lab/mesh/reconstruction.h"

#include <errno.h>
#include <float.h>
#include <string.h>

#include "base/algebra.h"
#include "formats/bytes.h"
#include "lab/mesh/strays.h"

enum {
    LEAST_POINTS = 100,
    CUBES_ACROSS = 128, /* the diagonal: about the detail that templates keep */
    NEIGHBOURS = 24,
    PLANE_NEIGHBOURS = 10,
    MOST_CORNERS = NEIGHBOURS + 4,
    NO_NEIGHBOUR = -1,
};

/* A point whose neighbours are this many times as far as most points' is noise. */
static const float OUTLIER_SPACING = 4;
static const double NOISE_DENSITY = 0.05, MOST_NOISE_SHARE = 0.05;

struct cube_member {
    uint32_t cube;
    int point;
};

struct neighbourhood {
    int points[NEIGHBOURS];
    float distances[NEIGHBOURS]; /* squared, rising */
};

/* `neighbour` made the edge that leaves this corner. */
struct cell {
    int count;
    struct corner {
        float x, y;
        int neighbour;
    } corners[MOST_CORNERS];
};

static int compare_members(const void *a, const void *b)
{
    const struct cube_member *first = a, *second = b;
    return first->cube != second->cube ? (first->cube > second->cube) - (first->cube < second->cube)
                                       : first->point - second->point;
}

static void add_mean(struct mesh *means, const struct mesh *cloud, const struct cube_member *members,
                     int count)
{
    double sum[3] = {0}, colour[3] = {0};
    for (int i = 0; i < count; i++) {
        double point[3];
        vec3_to_array(cloud->vertices[members[i].point], point);
        for (int k = 0; k < 3; k++) {
            sum[k] += point[k] / count;
            colour[k] += cloud->colours ? cloud->colours[members[i].point][k] : 0;
        }
    }
    for (int k = 0; means->colours && k < 3; k++)
        means->colours[means->vertex_count][k] = (uint8_t)lround(colour[k] / count);
    means->vertices[means->vertex_count++] = vec3_from_array(sum);
}

/* Sorts the points by cube, and so by x to within a cube's side. Release with free(). */
static struct cube_member *sort_into_cubes(const struct mesh *cloud, float *side)
{
    _Static_assert(CUBES_ACROSS < UINT8_MAX, "a cube's place has a byte for each axis");
    struct bounds bounds = mesh_bounds(cloud);
    *side = max_float(vec3_length(bounds_size(bounds)) / CUBES_ACROSS, FLT_MIN);
    struct cube_member *members = NEW(struct cube_member, cloud->vertex_count);
    for (int i = 0; i < cloud->vertex_count; i++) {
        struct vec3 place = vec3_scale(vec3_sub(cloud->vertices[i], bounds.low), 1 / *side);
        members[i] =
            (struct cube_member){((uint32_t)place.x << 8 | (uint32_t)place.y) << 8 | (uint32_t)place.z, i};
    }
    qsort(members, cloud->vertex_count, sizeof *members, compare_members);
    return members;
}

/* Of the cube that begins at `first`. */
static int count_members(const struct cube_member *members, int count, int first)
{
    int end = first;
    while (end < count && members[end].cube == members[first].cube)
        end++;
    return end - first;
}

/* Once averaged, a dense scan's scattered noise would fill as many cubes as its surface. So the points of
 * cubes that are far emptier than a usual point's go first, if they are few. */
static void drop_noise(struct mesh *cloud)
{
    int count = cloud->vertex_count, kept = 0;
    struct cube_member *members = sort_into_cubes(cloud, &(float){0});
    int *company = NEW(int, count);
    double usual = 0;
    for (int first = 0, size; first < count; first += size) {
        size = count_members(members, count, first);
        usual += (double)size * size / count;
        for (int i = first; i < first + size; i++)
            company[members[i].point] = size;
    }
    for (int i = 0; i < count; i++)
        kept += company[i] >= NOISE_DENSITY * usual;
    if (kept >= (1 - MOST_NOISE_SHARE) * count) {
        cloud->vertex_count = 0;
        for (int i = 0; i < count; i++)
            if (company[i] >= NOISE_DENSITY * usual)
                mesh_move_vertex(cloud, i, cloud->vertex_count++);
    }
    free(company);
    free(members);
}

/* Returns the cubes' side. */
static float average_in_cubes(struct mesh *cloud)
{
    float side;
    int count = cloud->vertex_count;
    struct cube_member *members = sort_into_cubes(cloud, &side);
    struct mesh means = {.vertices = NEW(struct vec3, count)};
    if (cloud->colours)
        RESIZE(means.colours, count);
    for (int first = 0, size; first < count; first += size) {
        size = count_members(members, count, first);
        add_mean(&means, cloud, members + first, size);
    }
    free(members);
    mesh_clear(cloud);
    *cloud = means;
    return side;
}

/* Looks outwards along x, in whose order the points lie to within `slack`. */
static struct neighbourhood find_neighbours(const struct mesh *cloud, int point, float slack)
{
    struct neighbourhood near;
    for (int i = 0; i < NEIGHBOURS; i++) {
        near.points[i] = point;
        near.distances[i] = INFINITY;
    }
    for (int step = 1, open = 2; open > 0; step++) {
        open = 0;
        for (int other = point - step; other <= point + step; other += 2 * step) {
            if (other < 0 || other >= cloud->vertex_count)
                continue;
            struct vec3 offset = vec3_sub(cloud->vertices[other], cloud->vertices[point]);
            open += square(max_float(fabsf(offset.x) - slack, 0)) < near.distances[NEIGHBOURS - 1];
            float distance = vec3_dot(offset, offset);
            for (int place = NEIGHBOURS - 1; place >= 0 && distance < near.distances[place]; place--) {
                bool is_last = place == 0 || distance >= near.distances[place - 1];
                near.points[place] = is_last ? other : near.points[place - 1];
                near.distances[place] = is_last ? distance : near.distances[place - 1];
            }
        }
    }
    return near;
}

/* Keeps the part of the cell where x * a + y * b <= limit. */
static void clip_cell(struct cell *cell, float a, float b, float limit, int neighbour)
{
    struct cell kept = {0};
    for (int i = 0; i < cell->count && kept.count < MOST_CORNERS - 1; i++) {
        struct corner from = cell->corners[i], to = cell->corners[(i + 1) % cell->count];
        float from_excess = from.x * a + from.y * b - limit, to_excess = to.x * a + to.y * b - limit;
        if (from_excess <= 0)
            kept.corners[kept.count++] = from;
        if ((from_excess <= 0) == (to_excess <= 0))
            continue;
        float share = from_excess / (from_excess - to_excess);
        kept.corners[kept.count++] =
            (struct corner){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y),
                            from_excess <= 0 ? neighbour : from.neighbour};
    }
    *cell = kept;
}

static int compare_words(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static int compare_triangles(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t[3]));
}

static void add_fan(const struct mesh *cloud, int point, const struct neighbourhood *near,
                    const bool *is_outlier, struct byte_buffer *triangles)
{
    struct moments moments = {0};
    moments_add(&moments, vec3(0, 0, 0));
    for (int i = 0; i < PLANE_NEIGHBOURS; i++)
        moments_add(&moments, vec3_sub(cloud->vertices[near->points[i]], cloud->vertices[point]));
    struct mat3 axes = moments_axes(&moments).axes;
    float reach = sqrtf(near->distances[NEIGHBOURS - 1]);
    struct cell cell = {4,
                        {{-reach, -reach, NO_NEIGHBOUR},
                         {reach, -reach, NO_NEIGHBOUR},
                         {reach, reach, NO_NEIGHBOUR},
                         {-reach, reach, NO_NEIGHBOUR}}};
    for (int i = 0; i < NEIGHBOURS; i++) {
        struct vec3 offset =
            mat3_apply(&axes, vec3_sub(cloud->vertices[near->points[i]], cloud->vertices[point]));
        if (!is_outlier[near->points[i]])
            clip_cell(&cell, offset.x, offset.y, near->distances[i] / 2, near->points[i]);
    }
    for (int i = 0; i < cell.count; i++) {
        int before = cell.corners[i].neighbour, after = cell.corners[(i + 1) % cell.count].neighbour;
        uint32_t corners[3] = {point, before, after};
        qsort(corners, 3, sizeof *corners, compare_words);
        if (before != NO_NEIGHBOUR && after != NO_NEIGHBOUR && before != after)
            buffer_put(triangles, corners, sizeof corners);
    }
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Release with free(). */
static bool *find_outliers(const struct neighbourhood *neighbourhoods, int count)
{
    float *spacings = NEW(float, count);
    for (int i = 0; i < count; i++)
        spacings[i] = neighbourhoods[i].distances[PLANE_NEIGHBOURS / 2];
    qsort(spacings, count, sizeof *spacings, compare_floats);
    bool *is_outlier = NEW(bool, count);
    for (int i = 0; i < count; i++)
        is_outlier[i] =
            neighbourhoods[i].distances[PLANE_NEIGHBOURS / 2] > square(OUTLIER_SPACING) * spacings[count / 2];
    free(spacings);
    return is_outlier;
}

static void triangulate(struct mesh *cloud, float slack)
{
    struct neighbourhood *neighbourhoods = NEW(struct neighbourhood, cloud->vertex_count);
    for (int i = 0; i < cloud->vertex_count; i++)
        neighbourhoods[i] = find_neighbours(cloud, i, slack);
    bool *is_outlier = find_outliers(neighbourhoods, cloud->vertex_count);
    struct byte_buffer fans = {0};
    for (int i = 0; i < cloud->vertex_count; i++)
        if (!is_outlier[i])
            add_fan(cloud, i, &neighbourhoods[i], is_outlier, &fans);
    size_t count = fans.size / sizeof *cloud->triangles;
    cloud->triangles = memory_resize(fans.bytes, count, sizeof *cloud->triangles);
    qsort(cloud->triangles, count, sizeof *cloud->triangles, compare_triangles);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_triangles(cloud->triangles[i], cloud->triangles[i + 1]) != 0)
            memmove(cloud->triangles[cloud->triangle_count++], cloud->triangles[i], sizeof *cloud->triangles);
    free(is_outlier);
    free(neighbourhoods);
}

int mesh_reconstruct(struct mesh *mesh, struct error *error)
{
    int given = mesh->vertex_count;
    if (given >= LEAST_POINTS) {
        mesh_drop_strays(mesh);
        drop_noise(mesh);
        float side = average_in_cubes(mesh);
        if (mesh->vertex_count >= LEAST_POINTS)
            triangulate(mesh, side);
    }
    if (mesh->triangle_count == 0)
        return FAIL(error, EINVAL,
                    "it has no faces, and as a point cloud its %d points make no surface; that takes %d or "
                    "more, spread over the object",
                    given, LEAST_POINTS);
    mesh_drop_unused(mesh);
    return 0;
}
