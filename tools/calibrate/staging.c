#include "tools/calibrate/staging.h"

#include <string.h>

#include "base/memory.h"
#include "tools/calibrate/things.h"
#include "vision/objects/surface/supporting_plane.h"
#include "vision/render/sensor_noise.h"
#include "vision/render/shapes.h"

static const float LEANING_SHARE = 0.25F;
static const float HUDDLE_M = 0.25F; /* things stand this near the middle of the table, to hide each other */
static const float LEAST_GAP_M = 0.1F;
static const float SIZE_ERROR = 0.015F, LIGHT_ERROR = 0.2F, BALANCE_ERROR = 0.04F;
static const float MOST_WARP_MM = 3, MOST_BLOTCH = 0.25F, LEAST_VIVIDNESS = 0.6F, MOST_HAZE = 30,
                   WAVE_RAD = 0.12F;
static const float SMOOTHED_SHARE = 0.5F;
enum { WAVES = 8 };
enum { MOST_THINGS = 16, SPOT_TRIALS = 200, MOST_SMOOTHING_PX = 5, MOST_SMOOTHED_STEP_MM = 60 };

struct table {
    struct surface surface;
    struct segments segments;
    const struct segment *top;
    struct plane plane;
};

static void find_table(const struct frame *frame, struct table *table)
{
    surface_compute(&table->surface,
                    &(struct rgbd_image){frame->camera, frame->depth_mm, frame->depth_mm, NULL}, ANY_DEPTH,
                    cpu_best_level());
    segments_find(&table->segments, &table->surface);
    table->top = &table->segments.list[1];
    table->plane = table->top->plane;
    for (int id = 1; id < table->segments.count; id++)
        if (table->segments.list[id].count >= table->top->count &&
            segment_as_support(&table->surface, &table->segments, id, NULL, &table->plane))
            table->top = &table->segments.list[id];
}

static struct vec3 find_spot(const struct table *table, const struct vec3 *taken, int count,
                             struct random *random)
{
    const struct camera *grid = &table->surface.grid;
    struct vec3 ray = camera_lift(grid, grid->cx, grid->cy + (float)grid->height / 8, 1), spot = {0};
    struct vec3 middle = vec3_scale(ray, -table->plane.offset_m / vec3_dot(table->plane.normal, ray));
    bool fits = false;
    for (int trial = 0; trial < SPOT_TRIALS && !fits; trial++) {
        spot =
            surface_point(&table->surface,
                          table->segments.cells[table->top->first + random_below(random, table->top->count)]);
        fits = vec3_length(vec3_sub(spot, middle)) < HUDDLE_M;
        for (int i = 0; i < count; i++)
            fits &= vec3_length(vec3_sub(spot, taken[i])) > LEAST_GAP_M;
    }
    return spot;
}

static struct pose rest_on(const struct mesh *mesh, struct vec3 spot, struct vec3 up, struct random *random)
{
    float tip_rad = PI_F / 2 * (float)random_below(random, 4) * (float)random_below(random, 2);
    struct mat3 tip = mat3_rotation(vec3_scale(MAT3_IDENTITY.row[random_below(random, 2)], tip_rad));
    struct mat3 rotation =
        random_between(random, 0, 1) < LEANING_SHARE
            ? random_rotation(random)
            : mat3_multiply(
                  mat3_rotation_between(vec3(0, 0, 1), up),
                  mat3_multiply(mat3_rotation(vec3(0, 0, random_between(random, -PI_F, PI_F))), tip));
    float lowest_m = INFINITY;
    for (int i = 0; i < mesh->vertex_count; i++)
        lowest_m = min_float(lowest_m, vec3_dot(up, mat3_apply(&rotation, mesh->vertices[i])));
    return (struct pose){rotation, vec3_sub(spot, vec3_scale(up, lowest_m))};
}

/* A real object is never just like its mesh: it is warped, glossy, and of other colours than were scanned. */
struct flaws {
    struct vec3 waves[WAVES]; /* radians for each pixel across and down, and a phase */
    float warp_mm, blotch, vividness, haze, gains[3];
};

static struct flaws choose_flaws(struct random *random)
{
    struct flaws flaws = {.warp_mm = random_between(random, 0, MOST_WARP_MM),
                          .blotch = random_between(random, 0, MOST_BLOTCH),
                          .vividness = random_between(random, LEAST_VIVIDNESS, 1),
                          .haze = random_between(random, 0, MOST_HAZE)};
    for (int i = 0; i < WAVES; i++)
        flaws.waves[i] = vec3(WAVE_RAD * random_normal(random), WAVE_RAD * random_normal(random),
                              random_between(random, -PI_F, PI_F));
    float light = 1 + LIGHT_ERROR * random_normal(random);
    for (int channel = 0; channel < 3; channel++)
        flaws.gains[channel] = light * (1 + 2 * BALANCE_ERROR * random_normal(random));
    return flaws;
}

static void put_pixel(const struct flaws *flaws, uint16_t depth_mm, const uint8_t *rgb, int pixel,
                      struct frame *frame)
{
    int x = pixel % frame->camera.width, y = pixel / frame->camera.width;
    float swells[2] = {0}, grey = (float)(rgb[0] + rgb[1] + rgb[2]) / 3;
    for (int i = 0; i < WAVES; i++)
        swells[i % 2] += sinf(vec3_dot(flaws->waves[i], vec3((float)x, (float)y, 1))) / sqrtf(WAVES / 4.0F);
    frame->depth_mm[pixel] =
        depth_mm == NO_DEPTH ? NO_DEPTH : depth_mm + round_int(flaws->warp_mm * swells[0]);
    for (int channel = 0; channel < 3; channel++) {
        float value = (grey + flaws->vividness * ((float)rgb[channel] - grey)) * flaws->gains[channel];
        frame->rgb[3 * pixel + channel] =
            (uint8_t)clamp_float(value * (1 + flaws->blotch * swells[1]) + flaws->haze, 0, UINT8_MAX);
    }
}

/* No object is just the size of its mesh. */
static void draw_things(struct frame *frame, const struct placed_mesh *things, int count,
                        struct random *random, uint16_t *owners)
{
    struct placed_mesh drawn[MOST_THINGS];
    for (int i = 0; i < count; i++) {
        struct mat3 error = MAT3_IDENTITY;
        for (int axis = 0; axis < 3; axis++)
            error.row[axis] = vec3_scale(error.row[axis], 1 + SIZE_ERROR * random_normal(random));
        drawn[i] = (struct placed_mesh){
            things[i].mesh, {mat3_multiply(things[i].pose.rotation, error), things[i].pose.position}};
    }
    size_t pixels = camera_pixels(&frame->camera);
    struct lighting lighting = {vec3_unit(vec3(random_normal(random) / 2, -random_between(random, 0, 1), -1)),
                                random_between(random, 0.4F, 0.8F)};
    struct renderer *renderer = renderer_create();
    const struct rendering *rendering = render(renderer, &frame->camera, drawn, count, &lighting);
    uint16_t *depth_mm = NEW(uint16_t, pixels);
    uint8_t *rgb = NEW(uint8_t, 3 * pixels);
    sensor_measure_depth(rendering, random_bits(random), depth_mm);
    sensor_measure_colour(rendering, random_bits(random), rgb);
    struct flaws flaws[MOST_THINGS];
    for (int i = 0; i < count; i++)
        flaws[i] = choose_flaws(random);
    for (int i = 0; i < (int)pixels; i++) {
        bool in_front =
            frame->depth_mm[i] == NO_DEPTH || rendering->depth_m[i] * MM_PER_M < (float)frame->depth_mm[i];
        owners[i] = in_front ? rendering->ids[i] : 0;
        if (owners[i])
            put_pixel(&flaws[owners[i] - 1], depth_mm[i], rgb + 3 * i, i, frame);
    }
    free(depth_mm);
    free(rgb);
    renderer_destroy(renderer);
}

/* Along one axis, and not across large steps. */
static void smooth_depth(struct frame *frame, int stride, int reach_px, int most_step_mm)
{
    int pixels = (int)camera_pixels(&frame->camera);
    uint16_t *before_mm = memory_copy(frame->depth_mm, pixels, sizeof *before_mm);
    for (int i = reach_px * stride; i < pixels - reach_px * stride; i++) {
        int sum = 0, count = 0;
        for (int k = -reach_px; k <= reach_px; k++) {
            bool near = abs(before_mm[i + k * stride] - before_mm[i]) < most_step_mm;
            sum += near * before_mm[i + k * stride];
            count += near;
        }
        frame->depth_mm[i] = (sum + count / 2) / max_int(count, 1);
    }
    free(before_mm);
}

static void vary_sensor(struct frame *frame, struct random *random)
{
    if (random_between(random, 0, 1) < SMOOTHED_SHARE) {
        int reach_px = 1 + (int)random_below(random, MOST_SMOOTHING_PX);
        int most_step_mm = MOST_SMOOTHED_STEP_MM / (1 + (int)random_below(random, 3));
        smooth_depth(frame, 1, reach_px, most_step_mm);
        smooth_depth(frame, frame->camera.width, reach_px, most_step_mm);
    }
    float light = random_between(random, 1 - LIGHT_ERROR, 1 + LIGHT_ERROR);
    for (int channel = 0; channel < 3; channel++) {
        float gain = light * (1 + BALANCE_ERROR * random_normal(random));
        for (size_t i = channel; i < 3 * camera_pixels(&frame->camera); i += 3)
            frame->rgb[i] = (uint8_t)min_float(gain * (float)frame->rgb[i], UINT8_MAX);
    }
}

void staging_compose(struct frame *frame, struct placed_mesh *things, int count, struct random *random,
                     uint16_t *owners)
{
    struct table table = {0};
    struct vec3 spots[MOST_THINGS];
    find_table(frame, &table);
    for (int i = 0; i < count; i++) {
        spots[i] = find_spot(&table, spots, i, random);
        things[i].pose = rest_on(things[i].mesh, spots[i], table.plane.normal, random);
    }
    draw_things(frame, things, count, random, owners);
    vary_sensor(frame, random);
    segments_clear(&table.segments);
    surface_clear(&table.surface);
}
