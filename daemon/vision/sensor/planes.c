/* A plane is fitted to each of the widest segments by trimmed least squares. Its extent is the convex hull,
 * in the image, of the segments that lie in it, so that it also covers what hides it. */
#include "vision/sensor/planes.h"

#include <assert.h>
#include <string.h>

#include "base/algebra.h"
#include "base/memory.h"
#include "base/ranking.h"

enum { PLANE_SAMPLES = 160, PLANE_ROUNDS = 3, SEGMENTS_TRIED = 6 };
static const float LEAST_SUPPORT_M2 = 0.03F;
static const float FLATNESS_PER_M = 0.012F;
static const float LEAST_FLAT_SHARE = 0.7F;
static const float LEVEL = 0.94F; /* the cosine of 20 degrees */

/* The top of a large object, such as a laptop, must not pass for a table. The widest plane need be less. */
static const float LEAST_PLANE_M2 = 0.15F, LEAST_FIRST_PLANE_M2 = 0.08F;
static const float COPLANAR_NOISES = 3; /* a Kinect bends a table by about so much */
static const float PARALLEL = 0.9F;     /* a cosine */
static const float TALLEST_M = 0.8F;    /* of a segment's centre over what it stands on */
enum { FEW_CELLS = 40 };                /* too few for a segment's own normal to be trusted */

bool segment_as_support(const struct surface *surface, const struct segments *segments, int id,
                        const struct vec3 *up, struct plane *plane)
{
    const struct segment *segment = &segments->list[id];
    if (segment->area_m2 < LEAST_SUPPORT_M2)
        return false;
    struct moments moments = {0};
    *plane = segment->plane;
    for (int slack = PLANE_ROUNDS; slack > 0; slack--) {
        moments = (struct moments){0};
        for (int i = 0; i < PLANE_SAMPLES; i++) {
            struct vec3 point = surface_point(surface, segment_sample(segments, segment, i));
            if (fabsf(plane_height_m(plane, point)) < (float)slack * FLATNESS_PER_M * point.z)
                moments_add(&moments, point);
        }
        if (moments.count == 0)
            return false;
        *plane = moments_plane(&moments);
    }
    return moments.count >= LEAST_FLAT_SHARE * PLANE_SAMPLES && (!up || vec3_dot(plane->normal, *up) > LEVEL);
}

static bool lies_in(const struct surface *surface, const struct segment *segment, const struct plane *plane)
{
    float slack_m = COPLANAR_NOISES * sensor_noise_m(&surface->image.sensor, segment->centre.z);
    return fabsf(plane_height_m(plane, segment->centre)) < slack_m &&
           (segment->count < FEW_CELLS || vec3_dot(plane->normal, segment->plane.normal) > PARALLEL);
}

static void add_plane(struct planes *planes, const struct surface *surface, const struct segments *segments,
                      struct plane plane)
{
    planes->list[planes->count] = plane;
    for (int id = 1; id < segments->count; id++)
        if (planes->of_segment[id] == NO_PLANE && lies_in(surface, &segments->list[id], &plane))
            planes->of_segment[id] = planes->count;
    planes->count++;
}

static void fit_widest(struct planes *planes, const struct surface *surface, const struct segments *segments)
{
    struct ranked widest[SEGMENTS_TRIED];
    int count = 0;
    for (int id = 1; id < segments->count; id++)
        count = ranking_insert(widest, count, SEGMENTS_TRIED,
                               (struct ranked){(float)-segments->list[id].count, id});
    for (int i = 0; i < count && planes->count <= MOST_PLANES; i++) {
        int id = widest[i].item;
        struct plane plane;
        if (planes->of_segment[id] == NO_PLANE &&
            segments->list[id].area_m2 > (i == 0 ? LEAST_FIRST_PLANE_M2 : LEAST_PLANE_M2) &&
            segment_as_support(surface, segments, id, NULL, &plane)) {
            planes->of_segment[id] = planes->count;
            add_plane(planes, surface, segments, plane);
        }
    }
}

/* Lowers each value to the convex hull of all (Andrew's monotone chain). Rows without one hold INT16_MAX. */
static void take_lower_hull(int *values, int count)
{
    int chain[MOST_GRID_SIDE], length = 0;
    for (int y = 0; y < count; y++) {
        if (values[y] == INT16_MAX)
            continue;
        for (; length >= 2; length--) {
            int a = chain[length - 2], b = chain[length - 1];
            if ((values[b] - values[a]) * (y - a) < (values[y] - values[a]) * (b - a))
                break;
        }
        chain[length++] = y;
    }
    for (int i = 1; i < length; i++)
        for (int a = chain[i - 1], b = chain[i], y = a + 1; y < b; y++)
            values[y] = values[a] + (values[b] - values[a]) * (y - a) / (b - a);
}

/* The first column of each row, and the last one negated. Specks far from the plane's body are left out. */
struct hull {
    int left[MOST_GRID_SIDE], negated_right[MOST_GRID_SIDE];
};

static void find_hull(const struct planes *planes, const struct surface *surface,
                      const struct segments *segments, int plane, struct hull *hull)
{
    int width = surface->grid.width, height = surface->grid.height;
    for (int y = 0; y < height; y++)
        hull->left[y] = hull->negated_right[y] = INT16_MAX;
    const struct components *components = &segments->components;
    for (const struct run *run = components->runs; run < components->runs + components->run_count; run++) {
        if (planes->of_segment[run->component] != plane || segments->list[run->component].count < FEW_CELLS)
            continue;
        int y = run->first / width, x = run->first % width;
        hull->left[y] = min_int(hull->left[y], x);
        hull->negated_right[y] = min_int(hull->negated_right[y], 1 - x - run->length);
    }
    take_lower_hull(hull->left, height);
    take_lower_hull(hull->negated_right, height);
}

/* Where hulls overlap, the nearer plane hides the farther. */
static void paint_hull(struct planes *planes, const struct surface *surface, const struct hull *hull,
                       int plane)
{
    for (int y = 0; y < surface->grid.height; y++) {
        uint8_t *ids = planes->ids + y * surface->grid.width;
        for (int x = hull->left[y]; x <= -hull->negated_right[y]; x++) {
            struct vec3 ray = vec3(surface->ray_x[x], surface->ray_y[y], 1);
            if (ids[x] == NO_PLANE ||
                plane_depth_m(&planes->list[plane], ray) < plane_depth_m(&planes->list[ids[x]], ray))
                ids[x] = plane;
        }
    }
}

/* The nearest plane that is under a segment, or behind it. */
static int plane_under(const struct planes *planes, const struct surface *surface,
                       const struct segment *segment)
{
    int best = NO_PLANE, behind = planes->ids[surface_cell_at(surface, segment->centre)];
    float least_m = TALLEST_M;
    for (int id = 1; id < planes->count; id++) {
        float height_m = plane_height_m(&planes->list[id], segment->centre);
        struct vec3 foot = vec3_sub(segment->centre, vec3_scale(planes->list[id].normal, height_m));
        if (height_m > 0 && height_m < least_m &&
            (id == behind || id == planes->ids[surface_cell_at(surface, foot)])) {
            best = id;
            least_m = height_m;
        }
    }
    return best;
}

static void assign_segments(struct planes *planes, const struct surface *surface,
                            const struct segments *segments)
{
    uint8_t *chosen = planes->of_segment + segments->count;
    for (int id = 1; id < segments->count; id++)
        chosen[id] = planes->of_segment[id] ? planes->of_segment[id]
                                            : plane_under(planes, surface, &segments->list[id]);
    for (int id = 1; id < segments->count; id++) {
        const int32_t *cells = segments->cells + segments->list[id].first;
        for (int i = 0, count = segments->list[id].count, plane = chosen[id]; i < count; i++)
            planes->ids[cells[i]] = plane;
    }
}

void planes_find(struct planes *planes, const struct surface *surface, const struct segments *segments,
                 const struct plane *known)
{
    assert(surface->grid.height <= MOST_GRID_SIDE);
    memset(RESIZE(planes->ids, camera_pixels(&surface->grid)), NO_PLANE, camera_pixels(&surface->grid));
    memset(RESIZE(planes->of_segment, 2 * (size_t)segments->count), NO_PLANE, segments->count);
    planes->count = 1;
    if (known)
        add_plane(planes, surface, segments, *known);
    else
        fit_widest(planes, surface, segments);
    for (int plane = 1; plane < planes->count; plane++) {
        struct hull hull;
        find_hull(planes, surface, segments, plane, &hull);
        paint_hull(planes, surface, &hull, plane);
    }
    assign_segments(planes, surface, segments);
}

void planes_clear(struct planes *planes)
{
    free(planes->ids);
    free(planes->of_segment);
    *planes = (struct planes){0};
}
