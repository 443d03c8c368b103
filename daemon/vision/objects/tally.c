#include "vision/objects/tally.h"

#include <stdlib.h>

#include "vision/objects/align.h"

static const float TOLERANCE_M = 0.008F; /* at a metre */
static const float TINT_LIMIT = 60;      /* so that glare and stray points do not swamp the mean */
static const float FLAT_VARIANCE = 60;   /* of a colour that is too even to correlate */
enum { CHANNELS = 3 };

struct colour_sums {
    int taught[CHANNELS], seen[CHANNELS];
    int taught_squares, seen_squares, products;
    int tint, shade;
};

static void add_colours(struct colour_sums *sums, struct tint taught, struct tint seen)
{
    const int a[CHANNELS] = {taught.shade, taught.red_green, taught.yellow_blue};
    const int b[CHANNELS] = {seen.shade, seen.red_green, seen.yellow_blue};
    for (int i = 0; i < CHANNELS; i++) {
        sums->taught[i] += a[i];
        sums->seen[i] += b[i];
        sums->taught_squares += a[i] * a[i];
        sums->seen_squares += b[i] * b[i];
        sums->products += a[i] * b[i];
    }
    sums->shade += abs(a[0] - b[0]);
    sums->tint += min_int(abs(a[1] - b[1]) + abs(a[2] - b[2]), (int)TINT_LIMIT);
}

static float correlation(const struct colour_sums *sums, float count)
{
    float taught = (float)sums->taught_squares, seen = (float)sums->seen_squares,
          both = (float)sums->products;
    for (int i = 0; i < CHANNELS; i++) {
        taught -= square((float)sums->taught[i]) / count;
        seen -= square((float)sums->seen[i]) / count;
        both -= (float)sums->taught[i] * (float)sums->seen[i] / count;
    }
    return both / sqrtf((taught + FLAT_VARIANCE * count) * (seen + FLAT_VARIANCE * count));
}

/* The last place takes all that overflow, and is never read. */
static struct segment_tally *tally_of_segment(struct tally *tally, int id)
{
    for (int i = 0; i < tally->segment_count; i++)
        if (tally->segments[i].id == id)
            return &tally->segments[i];
    if (tally->segment_count == TALLY_SEGMENTS - 1)
        return &tally->segments[TALLY_SEGMENTS - 1];
    tally->segments[tally->segment_count].id = id;
    return &tally->segments[tally->segment_count++];
}

void tally_view(const struct search *search, const struct view *view, const struct pose *pose,
                int point_count, struct tally *tally)
{
    const struct surface *surface = &search->surface;
    const struct camera *camera = &surface->image.camera;
    const struct view_cloud *cloud = &view->cloud;
    float tolerance_m = TOLERANCE_M * noise_factor(pose->position.z);
    struct colour_sums colours = {0};
    struct vec3 normal_sum = {0};
    *tally = (struct tally){0};
    for (int i = 0; i < point_count; i++) {
        struct vec3 point = pose_apply(pose, vec3(cloud->x[i], cloud->y[i], cloud->z[i]));
        struct vec3 normal =
            mat3_apply(&pose->rotation, vec3(cloud->normal_x[i], cloud->normal_y[i], cloud->normal_z[i]));
        float plane_m = vec3_dot(normal, point);
        if (plane_m >= -LEAST_FACING * point.z)
            continue;
        tally->facing++;
        int cell = surface_cell_at(surface, point);
        if (cell == NO_CELL) {
            tally->hidden++;
            continue;
        }
        struct vec3 at = camera_project(camera, point);
        int pixel = clamp_int((int)(at.y + 0.5F), 0, camera->height - 1) * camera->width +
                    clamp_int((int)(at.x + 0.5F), 0, camera->width - 1);
        int depth_mm = surface->image.measured_mm[pixel];
        if (depth_mm == NO_DEPTH) {
            int filled_mm = surface->image.filled_mm[pixel];
            bool behind = filled_mm == NO_DEPTH || (float)filled_mm / MM_PER_M > point.z + 4 * tolerance_m;
            tally->floating += behind && (i & 1);
            tally->hidden += !(behind && (i & 1));
            continue;
        }
        float gap_m = (float)depth_mm / MM_PER_M - point.z, distance_m = plane_m * gap_m / point.z;
        if (fabsf(distance_m) < tolerance_m && fabsf(gap_m) < 3 * tolerance_m) {
            tally->on++;
            tally_of_segment(tally, search->segments.ids[cell])->on++;
            tally->residual_m += square(distance_m);
            tally->normals += vec3_dot(normal, surface_normal(surface, cell));
            normal_sum = vec3_add(normal_sum, normal);
            add_colours(&colours, view->tints[i], surface->tints[cell]);
        } else if (gap_m > 0) {
            tally->floating++;
        } else {
            tally->hidden++;
            tally_of_segment(tally, search->segments.ids[cell])->beneath++;
        }
    }
    float on = (float)max_int(tally->on, 1);
    tally->residual_m = sqrtf(tally->residual_m / on);
    tally->normals /= on;
    tally->flatness = vec3_length(normal_sum) / on;
    tally->tint = (float)colours.tint / on;
    tally->shade = (float)colours.shade / on;
    tally->texture = correlation(&colours, on);
}
