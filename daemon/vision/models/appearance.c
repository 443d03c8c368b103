/* A few hundred pixels of the region are sampled. Extents come from their second moments: a uniform bar of
 * length L has a deviation of L / sqrt(12). */
#include "vision/models/appearance.h"

#include "base/algebra.h"
#include "base/memory.h"

enum {
    MOST_SAMPLES = 640, /* of a small region, whose every pixel tells */
    WIDE_SAMPLES = 256,
    SMALL_CELLS = 110,
    LEAST_SAMPLES = 12,
    HISTOGRAM_SAMPLES = 96,
    DITHER_SIDE = 4,
    MOST_DETAIL = 48, /* levels of green */
    BORDER_PX = 3,
};
static const float LENGTH_IN_DEVIATIONS = 3.4641F;
static const float CAMOUFLAGE_SHARE = 0.5F; /* with less in colour, the outline is that of the cells */
static const float LEAST_ELONGATION = 1.25F, CLEAR_ELONGATION = 2.8F;
static const float REFERENCE_GREY = 170;
static const float FOOT_WEIGHT = 0.8F; /* how far towards its foot a region of holes is placed */

/* The order of a Bayer matrix, so that any beginning covers a cell evenly. */
static const uint8_t DITHER[DITHER_SIDE * DITHER_SIDE] = {5, 15, 7, 13, 0, 10, 2, 8,
                                                          4, 14, 6, 12, 1, 11, 3, 9};

struct samples {
    int count, detail;
    float cells_each; /* how many cells one sample stands for */
    int left, top, right, bottom, on_border;
    struct vec3 rays[MOST_SAMPLES], colours[MOST_SAMPLES];
    backdrop behind;
};

/* Sums over the cells that are surely the object's. */
struct cell_facts {
    int count, holes, raised, coloured;
    float tallest_m;
    struct moments solid;
};

const struct plane *plane_under_cells(const struct scene *scene, struct cell_list list)
{
    const int most_votes = 16;
    int votes[MOST_PLANES + 1] = {0}, best = 1;
    for (int i = 0; i < list.count; i += list.count / most_votes + 1)
        votes[scene->planes.ids[list.cells[i]]]++;
    for (int id = 2; id <= MOST_PLANES; id++)
        best = votes[id] > votes[best] ? id : best;
    return votes[best] > 0 ? &scene->planes.list[best] : NULL;
}

static void measure_cells(const struct scene *scene, struct cell_list list, const struct plane *plane,
                          struct cell_facts *facts)
{
    const struct surface *surface = &scene->surface;
    float first_m = 0, second_m = 0; /* the highest cell may be a stray */
    *facts = (struct cell_facts){0};
    for (int i = 0; i < list.count; i += list.count / SMALL_CELLS + 1) {
        int cell = list.cells[i], cues = scene->foreground.cues[cell];
        if (list.has_margin && !cues)
            continue;
        facts->count++;
        facts->holes += surface->holes[cell];
        facts->coloured += (cues & CUE_COLOUR) != 0;
        if (surface->holes[cell] || surface->depth_m[cell] == 0)
            continue;
        struct vec3 point = surface_point(surface, cell);
        bool on_plane = scene->planes.ids[cell] != NO_PLANE;
        float height_m = on_plane ? scene->foreground.heights_m[cell]
                         : plane  ? plane_height_m(plane, point)
                                  : 0;
        second_m = max_float(second_m, min_float(first_m, height_m));
        first_m = max_float(first_m, height_m);
        if (cues & CUE_RAISED || !on_plane) {
            facts->raised++;
            moments_add(&facts->solid, point);
        }
    }
    facts->tallest_m = second_m;
}

static void add_sample(const struct rgbd_image *image, int x, int y, struct vec3 rgb, struct samples *samples)
{
    const struct camera *camera = &image->camera;
    samples->rays[samples->count] = camera_lift(camera, (float)x, (float)y, 1);
    samples->colours[samples->count++] = rgb;
    samples->left = min_int(samples->left, x);
    samples->top = min_int(samples->top, y);
    samples->right = max_int(samples->right, x);
    samples->bottom = max_int(samples->bottom, y);
    samples->on_border +=
        min_int(min_int(x, camera->width - 1 - x), min_int(y, camera->height - 1 - y)) < BORDER_PX;
}

/* Takes the pixels whose deviation from the plane is over `least_deviation`. */
static void sample_cell(const struct scene *scene, int cell, int first, int count, float least_deviation,
                        struct samples *samples)
{
    const struct surface *surface = &scene->surface;
    const struct rgbd_image *image = &surface->image;
    int column = cell % surface->grid.width, row = cell / surface->grid.width, step = surface->step_px;
    backdrop behind = background_at(&scene->background, column, row);
    struct vec3 reciprocal = backdrop_reciprocal(behind);
    int before = samples->count;
    for (int k = first; k < first + count; k++) {
        int place = DITHER[k % COUNT_OF(DITHER)];
        int x = (column - SURFACE_BORDER) * step + place % DITHER_SIDE * step / DITHER_SIDE;
        int y = (row - SURFACE_BORDER) * step + place / DITHER_SIDE * step / DITHER_SIDE;
        const uint8_t *pixel =
            image->rgb ? image->rgb + 3 * (y * image->camera.width + x) : (const uint8_t[3]){0};
        struct vec3 rgb = vec3(pixel[0], pixel[1], pixel[2]);
        if (least_deviation == 0 || colour_deviation(rgb, reciprocal) > least_deviation)
            add_sample(image, x, y, rgb, samples);
    }
    samples->behind += behind * (float)(samples->count - before);
    samples->detail += (samples->count - before) * min_int(surface->colours[cell].contrast, MOST_DETAIL);
}

static void take_samples(const struct scene *scene, struct cell_list list, bool by_colour,
                         struct samples *samples)
{
    const uint8_t *cues = scene->foreground.cues;
    int width = scene->surface.grid.width, budget = list.count < SMALL_CELLS ? MOST_SAMPLES : WIDE_SAMPLES;
    int each = clamp_int(budget / list.count, 1, COUNT_OF(DITHER)), taken = min_int(list.count, budget);
    samples->count = samples->detail = samples->on_border = samples->right = samples->bottom = 0;
    samples->left = samples->top = INT32_MAX;
    samples->behind = (backdrop){0};
    samples->cells_each = list.cells_each * (float)list.count / (float)(taken * each);
    for (int i = 0; i < taken; i++) {
        int cell = list.cells[i * list.count / taken], plane = scene->planes.ids[cell];
        bool is_inner =
            cues[cell] && cues[cell - 1] && cues[cell + 1] && cues[cell - width] && cues[cell + width];
        if (!list.has_margin || is_inner || (cues[cell] && !by_colour))
            sample_cell(scene, cell, i * each, each, 0, samples);
        else if (by_colour && plane != NO_PLANE)
            sample_cell(scene, cell, i * each, each, scene->foreground.least_deviation[plane], samples);
    }
}

/* Points in two dimensions. */
struct outline {
    float x[MOST_SAMPLES], y[MOST_SAMPLES];
    float length_m, width_m, x_length_m, y_length_m;
    float along_x, along_y;
};

/* Moves the points to have their mean at 0, and measures them. */
static void measure_outline(struct outline *outline, int count)
{
    float mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0, each = 1 / (float)count;
    for (int i = 0; i < count; i++) {
        mean_x += outline->x[i];
        mean_y += outline->y[i];
    }
    for (int i = 0; i < count; i++) {
        float x = outline->x[i] -= mean_x * each, y = outline->y[i] -= mean_y * each;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    float middle = (xx + yy) / 2, half_gap = sqrtf(square((xx - yy) / 2) + xy * xy);
    struct vec3 along = vec3_unit(xx > yy ? vec3(middle + half_gap - yy, xy, 0)
                                          : vec3(xy, middle + half_gap - xx + 1e-12F, 0));
    outline->length_m = LENGTH_IN_DEVIATIONS * sqrtf((middle + half_gap) * each);
    outline->width_m = LENGTH_IN_DEVIATIONS * sqrtf(max_float(middle - half_gap, 0) * each);
    outline->x_length_m = LENGTH_IN_DEVIATIONS * sqrtf(xx * each);
    outline->y_length_m = LENGTH_IN_DEVIATIONS * sqrtf(yy * each);
    outline->along_x = along.x;
    outline->along_y = along.y;
}

/* Casts the rays on a plane, whose axes are `across` and `normal` x `across`. Returns the area that they
 * cover. */
static float cast_outline(const struct samples *samples, const struct camera *grid, struct plane plane,
                          struct vec3 across, struct outline *outline)
{
    struct vec3 ahead = vec3_cross(plane.normal, across);
    float cubes = 0;
    for (int i = 0; i < samples->count; i++) {
        float depth_m = plane_depth_m(&plane, samples->rays[i]);
        outline->x[i] = vec3_dot(samples->rays[i], across) * depth_m;
        outline->y[i] = vec3_dot(samples->rays[i], ahead) * depth_m;
        cubes += depth_m * depth_m * depth_m;
    }
    measure_outline(outline, samples->count);
    return cubes * samples->cells_each / (plane.offset_m * grid->fx * grid->fy);
}

static void slice(const struct samples *samples, const struct outline *outline, struct vec3 along,
                  float length_m, struct vec3 mean_colour, struct profile *profile)
{
    const float prior_samples = 1;
    float per_length = 1 / max_float(length_m, EXTENT_SLACK_M);
    *profile = (struct profile){0};
    for (int i = 0; i < samples->count; i++) {
        float place = (outline->x[i] * along.x + outline->y[i] * along.y) * per_length + 0.5F;
        int bin = (int)clamp_float(place * PROFILE_BINS, 0, PROFILE_BINS - 1);
        profile->shares[bin]++;
        profile->offsets[bin] += (outline->y[i] * along.x - outline->x[i] * along.y) * per_length;
        profile->colours[bin] = vec3_add(profile->colours[bin], vec3_sub(samples->colours[i], mean_colour));
    }
    for (int bin = 0; bin < PROFILE_BINS; bin++) {
        profile->offsets[bin] /= profile->shares[bin] + prior_samples;
        profile->colours[bin] = vec3_scale(profile->colours[bin], 1 / (profile->shares[bin] + prior_samples));
        profile->shares[bin] /= (float)samples->count;
    }
}

static void summarise(const struct samples *samples, struct vec3 gains, struct colour_summary *summary)
{
    struct vec3 colours[HISTOGRAM_SAMPLES], sum = {0}, squares = {0};
    int count = min_int(samples->count, HISTOGRAM_SAMPLES);
    for (int i = 0; i < count; i++) {
        struct vec3 rgb = samples->colours[i * samples->count / count];
        struct vec3 colour = colours[i] =
            opponent_colour(vec3(rgb.x * gains.x, rgb.y * gains.y, rgb.z * gains.z));
        sum = vec3_add(sum, colour);
        squares = vec3_add(squares, vec3(square(colour.x), square(colour.y), square(colour.z)));
    }
    struct vec3 mean = summary->mean = vec3_scale(sum, 1 / (float)count);
    struct vec3 variance = vec3_max(
        vec3_sub(vec3_scale(squares, 1 / (float)count), vec3(square(mean.x), square(mean.y), square(mean.z))),
        vec3(0, 0, 0));
    summary->spread = vec3(sqrtf(variance.x), sqrtf(variance.y), sqrtf(variance.z));
    histogram_fill(&summary->histogram, colours, count);
}

/* Leaves the samples in opponent colours. */
static void describe_colours(struct samples *samples, struct appearance *appearance)
{
    bool has_backdrop = samples->behind[0] + samples->behind[1] + samples->behind[2] > 0;
    backdrop behind = has_backdrop ? samples->behind / (float)samples->count : (backdrop){0} + REFERENCE_GREY;
    appearance->plane_colour = opponent_colour(vec3(behind[0], behind[1], behind[2]));
    appearance->detail = (float)samples->detail / (float)(MOST_DETAIL * samples->count);
    summarise(samples, vec3(1, 1, 1), &appearance->colours[AS_SEEN]);
    summarise(samples, vec3_scale(backdrop_reciprocal(behind), REFERENCE_GREY + DARK_CHANNEL),
              &appearance->colours[RELATIVE_TO_PLANE]);
    for (int i = 0; i < samples->count; i++)
        samples->colours[i] = opponent_colour(samples->colours[i]);
}

/* From measured points if there are enough. Otherwise it lies on the plane or, if it is a hole, stands on it.
 */
static struct vec3 find_centre(const struct samples *samples, const struct cell_facts *facts,
                               const struct plane *plane)
{
    struct vec3 ray = {0};
    float foot_m = INFINITY;
    for (int i = 0; i < samples->count; i++)
        ray = vec3_add(ray, samples->rays[i]);
    ray = vec3_scale(ray, 1 / ray.z);
    if (!plane || (float)facts->raised > LEAST_RAISED_SHARE * (float)facts->count)
        return vec3_scale(ray, (float)(facts->solid.sum[2] / facts->solid.count));
    for (int i = 0; i < samples->count; i++)
        foot_m = min_float(foot_m, plane_depth_m(plane, samples->rays[i]));
    float lying_m = plane_depth_m(plane, ray),
          standing = FOOT_WEIGHT * square((float)facts->holes / (float)facts->count);
    return vec3_scale(ray, lying_m + standing * (foot_m - lying_m));
}

static void describe_shape(const struct samples *samples, const struct cell_facts *facts,
                           const struct camera *grid, struct appearance *appearance)
{
    const float least_cosine = 0.3F;
    struct vec3 centre = appearance->centre, up = appearance->up, sight = vec3_unit(centre),
                across = across_sight(centre, up);
    struct outline plan, front;
    struct plane level = {up, max_float(-vec3_dot(up, centre), EXTENT_SLACK_M)};
    float plan_m2 = cast_outline(samples, grid, level, across, &plan);
    float front_m2 = cast_outline(samples, grid, (struct plane){vec3_scale(sight, -1), vec3_length(centre)},
                                  across, &front);
    float sine = fabsf(vec3_dot(sight, up)),
          cosine = max_float(sqrtf(max_float(1 - sine * sine, 0)), least_cosine);
    bool is_solid = (float)facts->raised > LEAST_RAISED_SHARE * (float)facts->count;
    struct principal_axes solid = is_solid ? moments_axes(&facts->solid) : (struct principal_axes){0};
    const float extents_m[EXTENT_COUNT] = {
        plan.length_m,
        plan.width_m,
        sqrtf(plan_m2),
        front.length_m,
        front.width_m,
        sqrtf(front_m2),
        front.x_length_m,
        front.y_length_m,
        max_float(front.y_length_m - front.x_length_m * sine, 0) / cosine + front.x_length_m / 2,
        facts->tallest_m,
        is_solid ? LENGTH_IN_DEVIATIONS * sqrtf(max_float(solid.variance[0], 0)) : front.length_m,
        is_solid ? LENGTH_IN_DEVIATIONS * sqrtf(max_float(solid.variance[1], 0)) : front.width_m};
    for (int i = 0; i < EXTENT_COUNT; i++)
        appearance->log_extents[i] = logf(extents_m[i] + EXTENT_SLACK_M);

    struct vec3 mean = appearance->colours[AS_SEEN].mean;
    slice(samples, &plan, vec3(plan.along_x, plan.along_y, 0), plan.length_m, mean, &appearance->lengthwise);
    slice(samples, &front, vec3(0, 1, 0), front.y_length_m, mean, &appearance->upward);
    /* What stands tall casts its outline away from the camera, whichever way it is turned. */
    bool is_low = facts->tallest_m < plan.width_m / 2 + 2 * EXTENT_SLACK_M;
    appearance->heading =
        vec3_add(vec3_scale(across, plan.along_x), vec3_scale(vec3_cross(up, across), plan.along_y));
    appearance->has_heading =
        is_low && plan.length_m >
                      (2 * facts->holes < facts->count ? LEAST_ELONGATION : CLEAR_ELONGATION) * plan.width_m;
}

bool appearance_describe(const struct scene *scene, struct cell_list list, const struct plane *plane,
                         struct appearance *appearance)
{
    struct cell_facts facts;
    struct samples samples;
    measure_cells(scene, list, plane, &facts);
    if (facts.count == 0 || (!plane && facts.raised == 0))
        return false;
    take_samples(scene, list, (float)facts.coloured > CAMOUFLAGE_SHARE * (float)facts.count, &samples);
    if (samples.count < LEAST_SAMPLES)
        return false;
    int pad_px = (int)(sqrtf(samples.cells_each) * (float)scene->surface.step_px / 2);
    const struct camera *camera = &scene->surface.image.camera;
    int left = max_int(samples.left - pad_px, 0), top = max_int(samples.top - pad_px, 0);
    *appearance =
        (struct appearance){.hole_share = (float)facts.holes / (float)facts.count,
                            .raised_share = (float)facts.raised / (float)facts.count,
                            .has_plane = plane != NULL,
                            .centre = find_centre(&samples, &facts, plane),
                            .cell_count = (float)samples.count * samples.cells_each,
                            .box2d = {left, top, min_int(samples.right + pad_px + 1, camera->width) - left,
                                      min_int(samples.bottom + pad_px + 1, camera->height) - top}};
    appearance->border_share =
        min_float((float)samples.on_border * samples.cells_each / sqrtf(appearance->cell_count), 1);
    appearance->up = plane ? plane->normal : vec3_scale(vec3_unit(appearance->centre), -1);
    describe_colours(&samples, appearance);
    describe_shape(&samples, &facts, &scene->surface.grid, appearance);
    return true;
}
