/* A few hundred pixels of the region are sampled. Extents come from their second moments: a uniform bar of
 * length L has a deviation of L / sqrt(12). */
#include "vision/models/appearance.h"

#include "base/algebra.h"
#include "base/memory.h"

enum {
    FACT_CELLS = 64,
    LEAST_SAMPLES = 12,
    SLICE_SAMPLES = 128,
    MOST_PRINT = 40,
    MOST_DETAIL = 48 /* levels of green */
};
static const float STEPS_A_METRE = 2048; /* outlines are summed as integers, whose order is immaterial */
static const float MOST_REACH_M = 0.7F;  /* so that no sum of squares overflows */
static const float LENGTH_IN_DEVIATIONS = 3.4641F;
static const float CAMOUFLAGE_SHARE = 0.5F; /* with less in colour, the outline is that of the cells */
static const float LEAST_ELONGATION = 1.25F, CLEAR_ELONGATION = 2.8F;
static const float REFERENCE_GREY = 170;
static const float EVEN_SHADE = 4;     /* a deviation that noise alone gives */
static const float FOOT_WEIGHT = 0.8F; /* how far towards its foot a region of holes is placed */

/* Sums over the cells that are surely the object's. */
struct cell_facts {
    int count, holes, raised, coloured, inner, print, detail;
    backdrop behind;
    float tallest_m, levelness;
    int measured;
    struct vec3 relief[FACT_CELLS]; /* of those that are measured: x and y of the ray, and the height */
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

static void add_print(const struct scene *scene, int cell, struct cell_facts *facts)
{
    const struct surface *surface = &scene->surface;
    const uint8_t *cues = scene->foreground.cues;
    int width = surface->grid.width;
    bool is_inner = surface->open[cell - 1] & surface->open[cell + 2] & surface->open[cell - width] &
                    surface->open[cell + 2 * width];
    if (!is_inner || (cues[cell] && !(cues[cell - 2] && cues[cell + 2] && cues[cell - 2 * width] &&
                                      cues[cell + 2 * width])))
        return;
    facts->inner++;
    facts->print += min_int(tint_gap(surface->tints[cell], surface->tints[cell + 1]) +
                                tint_gap(surface->tints[cell], surface->tints[cell + width]),
                            MOST_PRINT);
}

static void measure_cells(const struct scene *scene, struct cell_list list, const struct plane *plane,
                          struct cell_facts *facts)
{
    const struct surface *surface = &scene->surface;
    float first_m = 0, second_m = 0; /* the highest cell may be a stray */
    *facts = (struct cell_facts){0};
    for (int i = 0; i < list.count; i += list.count / FACT_CELLS + 1) {
        int cell = list.cells[i], cues = scene->foreground.cues[cell];
        if (list.has_margin && !cues)
            continue;
        facts->count++;
        add_print(scene, cell, facts);
        facts->behind +=
            background_at(&scene->background, cell % surface->grid.width, cell / surface->grid.width);
        facts->detail += min_int(surface->colours[cell].contrast, MOST_DETAIL);
        facts->holes += surface->holes[cell];
        facts->coloured += (cues & CUE_COLOUR) != 0;
        if (surface->holes[cell] || surface->depth_m[cell] == 0)
            continue;
        struct vec3 point = surface_point(surface, cell);
        bool on_plane = scene->planes.ids[cell] != NO_PLANE;
        float height_m = on_plane ? scene->foreground.heights_m[cell]
                         : plane  ? plane_height_m(plane, point)
                                  : 0;
        struct vec3 ray = surface_ray(surface, cell);
        facts->relief[facts->measured++] = vec3(ray.x, ray.y, height_m);
        facts->levelness += plane ? vec3_dot(plane->normal, surface_normal(surface, cell)) : 0;
        second_m = max_float(second_m, min_float(first_m, height_m));
        first_m = max_float(first_m, height_m);
        if (cues & CUE_RAISED || !on_plane) {
            facts->raised++;
            if (facts->raised % 2)
                moments_add(&facts->solid, point);
        }
    }
    facts->tallest_m = second_m;
}

/* Points in two dimensions, about their mean, in STEPS_A_METRE. */
struct outline {
    int16_t x[MOST_REGION_SAMPLES], y[MOST_REGION_SAMPLES];
    float length_m, width_m, x_length_m, y_length_m, area_m2;
    struct vec3 along;
};

static void measure_outline(struct outline *outline, int count)
{
    int sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0;
    for (int i = 0; i < count; i++) {
        sum_x += outline->x[i];
        sum_y += outline->y[i];
        sum_xx += outline->x[i] * outline->x[i];
        sum_xy += outline->x[i] * outline->y[i];
        sum_yy += outline->y[i] * outline->y[i];
    }
    float each = 1 / (float)count, mean_x = (float)sum_x * each, mean_y = (float)sum_y * each,
          unit_m = LENGTH_IN_DEVIATIONS / STEPS_A_METRE;
    float xx = max_float((float)sum_xx * each - square(mean_x), 0),
          yy = max_float((float)sum_yy * each - square(mean_y), 0),
          xy = (float)sum_xy * each - mean_x * mean_y;
    float middle = (xx + yy) / 2, half_gap = sqrtf(square((xx - yy) / 2) + xy * xy);
    for (int i = 0, x = round_int(mean_x), y = round_int(mean_y); i < count; i++) {
        outline->x[i] = (int16_t)(outline->x[i] - x);
        outline->y[i] = (int16_t)(outline->y[i] - y);
    }
    outline->along = vec3_unit(xx > yy ? vec3(middle + half_gap - yy, xy, 0)
                                       : vec3(xy, middle + half_gap - xx + 0x1p-10F, 0));
    outline->length_m = unit_m * sqrtf(middle + half_gap);
    outline->width_m = unit_m * sqrtf(max_float(middle - half_gap, 0));
    outline->x_length_m = unit_m * sqrtf(xx);
    outline->y_length_m = unit_m * sqrtf(yy);
}

/* Casts the rays on the plane through `centre`, whose axes are `across` and `normal` x `across`. */
static void cast_outline(const struct region_samples *samples, const struct camera *grid, struct vec3 centre,
                         struct vec3 normal, struct vec3 across, struct outline *restrict outline)
{
    const struct vec3 ahead = vec3_cross(normal, across);
    const struct plane plane = {normal, max_float(-vec3_dot(normal, centre), EXTENT_SLACK_M)};
    for (int i = 0; i < samples->count; i++) {
        struct vec3 ray = vec3(samples->ray_x[i], samples->ray_y[i], 1),
                    arm = vec3_sub(vec3_scale(ray, plane_depth_m(&plane, ray)), centre);
        outline->x[i] =
            (int16_t)(int)(clamp_float(vec3_dot(arm, across), -MOST_REACH_M, MOST_REACH_M) * STEPS_A_METRE);
        outline->y[i] =
            (int16_t)(int)(clamp_float(vec3_dot(arm, ahead), -MOST_REACH_M, MOST_REACH_M) * STEPS_A_METRE);
    }
    measure_outline(outline, samples->count);
    outline->area_m2 = (float)samples->count * samples->cells_each * centre.z * square(centre.z) /
                       (plane.offset_m * grid->fx * grid->fy);
}

/* The opponent colours of some of the samples, taken at an even stride. */
struct colours {
    int count;
    int samples[SLICE_SAMPLES];
    float shade[SLICE_SAMPLES], red_green[SLICE_SAMPLES], yellow_blue[SLICE_SAMPLES];
};

static void take_colours(const struct region_samples *samples, int most, struct vec3 gains,
                         struct colours *restrict colours)
{
    int32_t bits[SLICE_SAMPLES];
    int count = colours->count = min_int(samples->count, most);
    float stride = (float)samples->count / (float)count;
    for (int i = 0; i < count; i++)
        colours->samples[i] = (int)((float)i * stride);
    for (int i = 0; i < count; i++)
        bits[i] = samples->colours[colours->samples[i]];
    for (int i = 0; i < count; i++) {
        struct vec3 rgb = unpack_rgb(bits[i]),
                    colour = opponent_colour(vec3(rgb.x * gains.x, rgb.y * gains.y, rgb.z * gains.z));
        colours->shade[i] = colour.x;
        colours->red_green[i] = colour.y;
        colours->yellow_blue[i] = colour.z;
    }
}

static void slice(const struct colours *colours, const struct outline *outline, struct vec3 along,
                  float length_m, struct vec3 mean, struct profile *profile)
{
    const float prior_samples = 1;
    backdrop sums[PROFILE_BINS] = {0}; /* three channels, and the offset */
    int counts[PROFILE_BINS] = {0}, bins[SLICE_SAMPLES];
    float x[SLICE_SAMPLES], y[SLICE_SAMPLES], offsets[SLICE_SAMPLES];
    along = vec3_scale(along, 1 / (STEPS_A_METRE * max_float(length_m, EXTENT_SLACK_M)));
    for (int i = 0; i < colours->count; i++) {
        x[i] = outline->x[colours->samples[i]];
        y[i] = outline->y[colours->samples[i]];
    }
    for (int i = 0; i < colours->count; i++) {
        bins[i] =
            (int)clamp_float((x[i] * along.x + y[i] * along.y + 0.5F) * PROFILE_BINS, 0, PROFILE_BINS - 1);
        offsets[i] = y[i] * along.x - x[i] * along.y;
    }
    for (int i = 0; i < colours->count; i++) {
        counts[bins[i]]++;
        sums[bins[i]] +=
            (backdrop){colours->shade[i], colours->red_green[i], colours->yellow_blue[i], offsets[i]};
    }
    for (int bin = 0; bin < PROFILE_BINS; bin++) {
        backdrop means = (sums[bin] - (float)counts[bin] * (backdrop){mean.x, mean.y, mean.z, 0}) /
                         ((float)counts[bin] + prior_samples);
        profile->colours[bin] = vec3(means[0], means[1], means[2]);
        profile->offsets[bin] = means[3];
        profile->shares[bin] = (float)counts[bin] / (float)colours->count;
    }
}

static void summarise(const struct region_samples *samples, struct vec3 gains, enum cpu_level level,
                      struct colour_summary *summary)
{
    struct colours colours;
    backdrop sum = {0}, squares = {0};
    take_colours(samples, HISTOGRAM_MOST_COLOURS, gains, &colours);
    for (int i = 0; i < colours.count; i++) {
        backdrop colour = {colours.shade[i], colours.red_green[i], colours.yellow_blue[i], 0};
        sum += colour;
        squares += colour * colour;
    }
    backdrop mean = sum / (float)colours.count, variance = squares / (float)colours.count - mean * mean;
    summary->mean = vec3(mean[0], mean[1], mean[2]);
    summary->spread = vec3(sqrtf(max_float(variance[0], 0)), sqrtf(max_float(variance[1], 0)),
                           sqrtf(max_float(variance[2], 0)));
    backdrop products = {0};
    float per_deviation = 1 / (summary->spread.x + EVEN_SHADE);
    for (int i = 0; i < colours.count; i++) {
        float deviations = (colours.shade[i] - mean[0]) * per_deviation;
        products +=
            deviations * (backdrop){square(deviations), colours.red_green[i], colours.yellow_blue[i], 0};
    }
    summary->shading = vec3_scale(vec3(products[0], products[1], products[2]), 1 / (float)colours.count);
    histogram_fill(&summary->histogram, colours.shade, colours.red_green, colours.yellow_blue, colours.count,
                   level);
}

static void describe_colours(const struct region_samples *samples, const struct cell_facts *facts,
                             enum description description, enum cpu_level level,
                             struct appearance *appearance)
{
    bool has_backdrop = facts->behind[0] + facts->behind[1] + facts->behind[2] > 0;
    backdrop behind = has_backdrop ? facts->behind / (float)facts->count : (backdrop){0} + REFERENCE_GREY;
    appearance->plane_colour = opponent_colour(vec3(behind[0], behind[1], behind[2]));
    summarise(samples, vec3(1, 1, 1), level, &appearance->colours[AS_SEEN]);
    if (description == DESCRIBE_FULLY)
        summarise(samples, vec3_scale(backdrop_reciprocal(behind), REFERENCE_GREY + DARK_CHANNEL), level,
                  &appearance->colours[RELATIVE_TO_PLANE]);
}

/* From measured points if there are enough. Otherwise it lies on the plane or, if it is a hole, stands on it.
 */
static struct vec3 find_centre(const struct region_samples *samples, const struct cell_facts *facts,
                               const struct plane *plane)
{
    const float steps = 1 << 16;
    int sum_x = 0, sum_y = 0;
    for (int i = 0; i < samples->count; i++) {
        sum_x += (int)(samples->ray_x[i] * steps);
        sum_y += (int)(samples->ray_y[i] * steps);
    }
    struct vec3 ray = vec3((float)sum_x / (steps * (float)samples->count),
                           (float)sum_y / (steps * (float)samples->count), 1);
    if (!plane || (float)facts->raised > LEAST_RAISED_SHARE * (float)facts->count)
        return vec3_scale(ray, (float)(facts->solid.sum[2] / facts->solid.count));
    float lying_m = plane_depth_m(plane, ray), foot_m = lying_m,
          standing = FOOT_WEIGHT * square((float)facts->holes / (float)facts->count);
    for (int i = 0; i < samples->count; i += 3)
        foot_m = min_float(foot_m, plane_depth_m(plane, vec3(samples->ray_x[i], samples->ray_y[i], 1)));
    return vec3_scale(ray, lying_m + standing * (foot_m - lying_m));
}

static void describe_shape(const struct region_samples *samples, const struct cell_facts *facts,
                           const struct camera *grid, enum description description,
                           struct appearance *appearance)
{
    const float least_cosine = 0.3F;
    struct vec3 centre = appearance->centre, up = appearance->up, sight = vec3_unit(centre),
                across = across_sight(centre, up);
    struct outline plan, front;
    cast_outline(samples, grid, centre, vec3_scale(sight, -1), across, &front);
    if (description == DESCRIBE_FULLY)
        cast_outline(samples, grid, centre, up, across, &plan);
    else
        plan = front;
    float sine = fabsf(vec3_dot(sight, up)),
          cosine = max_float(sqrtf(max_float(1 - sine * sine, 0)), least_cosine);
    bool is_solid = description == DESCRIBE_FULLY && has_relief(appearance);
    struct principal_axes solid = is_solid ? moments_axes(&facts->solid) : (struct principal_axes){0};
    const float extents_m[EXTENT_COUNT] = {
        plan.length_m,
        plan.width_m,
        sqrtf(plan.area_m2),
        front.length_m,
        front.width_m,
        sqrtf(front.area_m2),
        front.x_length_m,
        front.y_length_m,
        max_float(front.y_length_m - front.x_length_m * sine, 0) / cosine + front.x_length_m / 2,
        facts->tallest_m,
        is_solid ? LENGTH_IN_DEVIATIONS * sqrtf(max_float(solid.variance[0], 0)) : front.length_m,
        is_solid ? LENGTH_IN_DEVIATIONS * sqrtf(max_float(solid.variance[1], 0)) : front.width_m};
    for (int i = 0; i < EXTENT_COUNT; i++)
        appearance->log_extents[i] = logf(extents_m[i] + EXTENT_SLACK_M);

    if (description == DESCRIBE_BRIEFLY)
        return;
    struct colours colours;
    take_colours(samples, SLICE_SAMPLES, vec3(1, 1, 1), &colours);
    slice(&colours, &plan, plan.along, plan.length_m, appearance->colours[AS_SEEN].mean,
          &appearance->lengthwise);
    slice(&colours, &front, vec3(0, 1, 0), front.y_length_m, appearance->colours[AS_SEEN].mean,
          &appearance->upward);
    /* What stands tall casts its outline away from the camera, whichever way it is turned. */
    bool is_low = facts->tallest_m < plan.width_m / 2 + 2 * EXTENT_SLACK_M;
    appearance->heading =
        vec3_add(vec3_scale(across, plan.along.x), vec3_scale(vec3_cross(up, across), plan.along.y));
    appearance->has_heading =
        is_low && plan.length_m >
                      (2 * facts->holes < facts->count ? LEAST_ELONGATION : CLEAR_ELONGATION) * plan.width_m;
}

/* The rim is the mean height with each cell weighted by the square of its radius, less the plain mean. */
static void describe_relief(const struct cell_facts *facts, struct appearance *appearance)
{
    const struct vec3 middle = vec3_scale(appearance->centre, 1 / appearance->centre.z);
    float heights_m = 0, outer_m = 0, weights = 0, each = 1 / (float)max_int(facts->measured, 1);
    for (const struct vec3 *cell = facts->relief; cell < facts->relief + facts->measured; cell++) {
        float weight = square(cell->x - middle.x) + square(cell->y - middle.y);
        heights_m += cell->z;
        outer_m += weight * cell->z;
        weights += weight;
    }
    appearance->mean_height_m = heights_m * each;
    appearance->rim_m = weights > 0 ? outer_m / weights - heights_m * each : 0;
    appearance->levelness = facts->levelness * each;
}

static bool describe(const struct scene *scene, struct cell_list list, const struct plane *plane,
                     enum description description, struct appearance *appearance)
{
    struct cell_facts facts;
    struct region_samples samples;
    measure_cells(scene, list, plane, &facts);
    if (facts.count == 0 || (!plane && facts.raised == 0))
        return false;
    region_sample(scene, list, (float)facts.coloured > CAMOUFLAGE_SHARE * (float)facts.count, &samples);
    if (samples.count < LEAST_SAMPLES)
        return false;
    *appearance =
        (struct appearance){.hole_share = (float)facts.holes / (float)facts.count,
                            .raised_share = (float)facts.raised / (float)facts.count,
                            .print = (float)facts.print / (float)(MOST_PRINT * max_int(facts.inner, 1)),
                            .has_plane = plane != NULL,
                            .centre = find_centre(&samples, &facts, plane),
                            .cell_count = (float)samples.count * samples.cells_each,
                            .detail = (float)facts.detail / (float)(MOST_DETAIL * facts.count),
                            .box2d = samples.box2d};
    appearance->border_share =
        min_float((float)samples.on_border * samples.cells_each / sqrtf(appearance->cell_count), 1);
    appearance->up = plane ? plane->normal : vec3_scale(vec3_unit(appearance->centre), -1);
    describe_relief(&facts, appearance);
    describe_colours(&samples, &facts, description, scene->surface.level, appearance);
    describe_shape(&samples, &facts, &scene->surface.grid, description, appearance);
    return true;
}

COMPILE_FOR_LEVELS(bool, describe,
                   (const struct scene *scene, struct cell_list list, const struct plane *plane,
                    enum description description, struct appearance *appearance),
                   (scene, list, plane, description, appearance))

bool appearance_describe(const struct scene *scene, struct cell_list list, const struct plane *plane,
                         enum description description, struct appearance *appearance)
{
    return describe_by_level[scene->surface.level](scene, list, plane, description, appearance);
}
