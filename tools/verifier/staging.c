#include "tools/verifier/staging.h"

#include <string.h>

#include "base/memory.h"
#include "tools/verifier/things.h"
#include "vision/render/sensor_noise.h"
#include "vision/render/shapes.h"
#include "vision/sensor/scene.h"

static const float USUAL_FACE_SHARE = 0.65F, LEANING_SHARE = 0.2F, STACKED_SHARE = 0.2F;
static const float SIZE_ERROR = 0.015F, MOST_WARP_MM = 3, MOST_BLOTCH = 0.22F, MOST_GLARE = 110,
                   MOST_SHADOW = 0.45F;
static const float PACKED_GAP_M = 0.004F;
static const float MOST_SINKING_M = 0.005F; /* real scans are a little larger than what a sensor measures */
enum {
    PACKED_ROW = 3,
    SPOT_TRIALS = 40,
    FACES = 6,
    BLOTCH_PX = 40,
    GLARE_PX = 14,
    HOLE_PX = 18,
    WARP_PX = 24
};

struct prop prop_create(const struct mesh *mesh, int identity, struct random *random)
{
    const float hole_shares[] = {0, 0, 0, 0, 0.05F, 0.1F, 0.2F, 0.4F};
    struct vec3 size_m = bounds_size(mesh_bounds(mesh));
    int thinnest = size_m.x < min_float(size_m.y, size_m.z) ? 0 : size_m.y < size_m.z ? 1 : 2;
    struct prop prop = {mesh,
                        identity,
                        random_chance(random, 0.6F) ? 2 * thinnest : (int)random_below(random, FACES),
                        hole_shares[random_below(random, COUNT_OF(hole_shares))],
                        random_between(random, 0.6F, 1.6F),
                        random_between(random, -25, 30),
                        expf(0.2F * random_normal(random)),
                        {0}};
    float light = expf(0.22F * random_normal(random));
    for (int channel = 0; channel < 3; channel++)
        prop.gains[channel] = light * expf(0.07F * random_normal(random));
    return prop;
}

static uint32_t random_colour(struct random *random)
{
    float grey = random_between(random, 25, 235), vividness = square(random_between(random, 0, 1));
    uint32_t colour = 0;
    for (int channel = 0; channel < 3; channel++)
        colour = colour << 8 | (uint32_t)(grey + vividness * (random_between(random, 20, 235) - grey));
    return colour;
}

static struct mesh make_table(struct random *random)
{
    struct mesh table = {0};
    float width_m = random_between(random, 0.7F, 1.6F), depth_m = random_between(random, 0.55F, 1.1F);
    int columns = random_chance(random, 0.7F) ? 1 : 3 + (int)random_below(random, 20),
        rows = max_int(columns * 2 / 3, 1);
    uint32_t colours[] = {random_colour(random), random_colour(random), random_colour(random)};
    float other_share = random_between(random, 0.05F, 0.6F);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            shape_add_panel(&table,
                            vec3(width_m * ((float)column / (float)columns - 0.5F),
                                 depth_m * ((float)row / (float)rows - 0.5F), 0),
                            vec3(width_m / (float)columns, 0, 0), vec3(0, depth_m / (float)rows, 0),
                            colours[random_chance(random, other_share) ? 1 + random_below(random, 2) : 0]);
    return table;
}

/* The rendering as a Kinect would measure it. For the caller to free. */
static void photograph(const struct rendering *rendering, struct random *random, uint16_t **depth_mm,
                       uint8_t **rgb)
{
    sensor_measure_depth(&SENSOR_KINECT, rendering, random_bits(random),
                         *depth_mm = NEW(uint16_t, camera_pixels(&rendering->camera)));
    sensor_measure_colour(rendering, random_bits(random),
                          *rgb = NEW(uint8_t, 3 * camera_pixels(&rendering->camera)));
}

void stage_table(struct shot *shot, struct random *random)
{
    const int behind_mm = 400; /* the room is pushed back, so that it stands clear of the table */
    struct frame *frame = shot->frame;
    struct mesh table = make_table(random);
    float distance_m = random_between(random, 0.65F, 1.5F),
          pitch_rad = random_between(random, 20, 75) * RAD_PER_DEG;
    struct vec3 eye =
        vec3_scale(vec3(0.3F * random_normal(random), -cosf(pitch_rad), sinf(pitch_rad)), distance_m);
    struct placed_mesh placed = {
        &table, camera_looking_at(eye, vec3(0, 0, 0.05F), vec3(0.1F * random_normal(random), 0, 1))};
    struct renderer *renderer = renderer_create();
    const struct rendering *rendering = render(renderer, &frame->camera, &placed, 1, &LIGHTING_FROM_CAMERA);
    uint16_t *depth_mm;
    uint8_t *rgb;
    photograph(rendering, random, &depth_mm, &rgb);
    uint64_t seed = random_bits(random);
    float grain = 0.12F * square(random_between(random, 0, 1));
    for (int y = 0, i = 0; y < frame->camera.height; y++) {
        for (int x = 0; x < frame->camera.width; x++, i++) {
            frame->depth_mm[i] = rendering->ids[i]    ? depth_mm[i]
                                 : frame->depth_mm[i] ? frame->depth_mm[i] + behind_mm
                                                      : NO_DEPTH;
            float shade = rendering->ids[i] ? 1 + grain * value_noise(seed, x / 4, y, 3) +
                                                  0.3F * (float)(x - y) / (float)frame->camera.width
                                            : 0;
            for (int channel = 0; channel < 3 && rendering->ids[i]; channel++)
                frame->rgb[3 * i + channel] =
                    (uint8_t)clamp_float(shade * (float)rgb[3 * i + channel], 0, UINT8_MAX);
        }
    }
    free(depth_mm);
    free(rgb);
    renderer_destroy(renderer);
    mesh_clear(&table);
}

struct spot {
    struct vec3 foot;
    float radius_m, height_m;
};

static struct mat3 resting_rotation(const struct prop *prop, struct vec3 up, float crowding,
                                    struct random *random)
{
    int face = random_chance(random, USUAL_FACE_SHARE) ? prop->usual_face : (int)random_below(random, FACES);
    struct mat3 rotation =
        mat3_rotation_between(vec3_scale(MAT3_IDENTITY.row[face / 2], face % 2 ? -1 : 1), up);
    rotation = mat3_multiply(mat3_rotation(vec3_scale(up, random_between(random, -PI_F, PI_F))), rotation);
    float lean_rad = random_chance(random, crowding * LEANING_SHARE) ? 0.45F : 0.02F;
    return mat3_multiply(
        mat3_rotation(
            vec3_scale(vec3(random_normal(random), random_normal(random), random_normal(random)), lean_rad)),
        rotation);
}

static struct vec3 random_foot(const struct scene *scene, struct random *random)
{
    int cell = 0;
    for (int trial = 0; trial < 10 * SPOT_TRIALS; trial++) {
        cell = (int)random_below(random, camera_pixels(&scene->surface.grid));
        if (scene->planes.of_segment[scene->segments.ids[cell]] == 1 && !scene->foreground.cues[cell])
            break;
    }
    struct vec3 ray = surface_ray(&scene->surface, cell);
    return vec3_scale(ray, plane_depth_m(&scene->planes.list[1], ray));
}

/* The free place that is nearest to the first thing, among more trials the greater the crowding. */
static struct vec3 find_foot(const struct scene *scene, const struct spot *spots, int count, float crowding,
                             struct random *random)
{
    struct vec3 best = {0};
    float least_m = INFINITY;
    for (int trial = 0; trial < 3 + (int)(crowding * SPOT_TRIALS); trial++) {
        struct vec3 foot = random_foot(scene, random);
        float cost_m =
            count > 0 ? crowding * vec3_length(vec3_sub(foot, spots[0].foot)) : fabsf(foot.x) + fabsf(foot.y);
        for (int i = 0; i < count; i++)
            cost_m += 20 * max_float(spots[i].radius_m + spots[count].radius_m -
                                         vec3_length(vec3_sub(foot, spots[i].foot)),
                                     0);
        if (cost_m < least_m) {
            least_m = cost_m;
            best = foot;
        }
    }
    return best;
}

static struct pose place(const struct scene *scene, const struct prop *prop, struct spot *spots, int count,
                         float crowding, struct random *random)
{
    const float packing = 0.75F; /* bounding circles may overlap, as few things fill theirs */
    struct vec3 up = scene->planes.list[1].normal;
    struct mat3 rotation = resting_rotation(prop, up, crowding, random);
    float low_m = INFINITY, high_m = -INFINITY, reach_m2 = 0;
    for (int i = 0; i < prop->mesh->vertex_count; i++) {
        struct vec3 point = mat3_apply(&rotation, prop->mesh->vertices[i]);
        low_m = min_float(low_m, vec3_dot(up, point));
        high_m = max_float(high_m, vec3_dot(up, point));
        reach_m2 = max_float(reach_m2, vec3_dot(point, point) - square(vec3_dot(up, point)));
    }
    struct spot *spot = &spots[count], *under = &spots[random_below(random, max_int(count, 1))];
    *spot = (struct spot){.radius_m = packing * sqrtf(reach_m2), .height_m = high_m - low_m};
    if (count > 0 && random_chance(random, crowding * STACKED_SHARE) &&
        under->height_m < 3 * under->radius_m) {
        spot->foot = vec3_add(under->foot, vec3_scale(up, under->height_m));
        under->height_m += spot->height_m;
    } else {
        spot->foot = find_foot(scene, spots, count, crowding, random);
    }
    return (struct pose){
        rotation,
        vec3_sub(spot->foot, vec3_scale(up, low_m + MOST_SINKING_M * square(random_between(random, 0, 1))))};
}

/* The next copy in a grid that starts at `first`, with a gap of a few millimetres between neighbours. */
static struct pose pack(const struct prop *prop, struct pose first, struct vec3 up, int index,
                        struct random *random)
{
    struct vec3 size_m = bounds_size(mesh_bounds(prop->mesh));
    struct mat3 axes = mat3_transpose(first.rotation);
    const float sizes_m[] = {size_m.x, size_m.y, size_m.z};
    for (int axis = 0; axis < 3; axis++) {
        if (fabsf(vec3_dot(axes.row[axis], up)) > 0.8F)
            continue;
        float place_m = (float)(index % PACKED_ROW) * (sizes_m[axis] + PACKED_GAP_M) +
                        random_between(random, 0, PACKED_GAP_M / 2);
        first.position = vec3_add(first.position, vec3_scale(axes.row[axis], place_m));
        index /= PACKED_ROW;
    }
    return first;
}

/* What differs from one picture of a prop to the next. */
struct flaws {
    uint64_t seed;
    float warp_mm, blotch, glare, hole_level;
    uint8_t curves[3][UINT8_MAX + 1];
};

static void choose_flaws(const struct prop *prop, struct random *random, struct flaws *flaws)
{
    float hole_share = prop->hole_share * random_between(random, 0.3F, 1.7F),
          light = expf(0.08F * random_normal(random));
    *flaws = (struct flaws){random_bits(random),
                            random_between(random, 0, MOST_WARP_MM),
                            random_between(random, 0, MOST_BLOTCH),
                            MOST_GLARE * square(random_between(random, 0, 1)),
                            hole_share > 0 ? 1.1F - 2.2F * hole_share : INFINITY,
                            {{0}}};
    for (int channel = 0; channel < 3; channel++)
        for (int value = 0; value <= UINT8_MAX; value++)
            flaws->curves[channel][value] = (uint8_t)clamp_float(
                light * prop->gains[channel] * UINT8_MAX * powf((float)value / UINT8_MAX, prop->gamma) +
                    prop->haze,
                4, UINT8_MAX);
}

static void put_pixel(const struct prop *prop, const struct flaws *flaws, uint16_t depth_mm,
                      const uint8_t *rgb, int pixel, struct frame *frame)
{
    int x = pixel % frame->camera.width, y = pixel / frame->camera.width;
    bool is_hole = depth_mm == NO_DEPTH ||
                   (flaws->hole_level < 2 && value_noise(flaws->seed, x, y, HOLE_PX) > flaws->hole_level);
    frame->depth_mm[pixel] =
        is_hole ? NO_DEPTH : depth_mm + round_int(flaws->warp_mm * value_noise(~flaws->seed, x, y, WARP_PX));
    float grey = (float)(rgb[0] + rgb[1] + rgb[2]) / 3,
          shade = 1 + flaws->blotch * value_noise(flaws->seed * 3, x, y, BLOTCH_PX);
    float glare = flaws->glare * max_float(value_noise(flaws->seed * 5, x, y, GLARE_PX) - 0.6F, 0);
    for (int channel = 0; channel < 3; channel++)
        frame->rgb[3 * pixel + channel] = flaws->curves[channel][(int)clamp_float(
            (grey + prop->vividness * ((float)rgb[channel] - grey)) * shade + glare, 0, UINT8_MAX)];
}

/* Darkens what lies a few pixels to one side of each prop. */
static void cast_shadows(const struct rendering *rendering, struct frame *frame, struct random *random)
{
    enum { STEPS = 3 };
    int step = (int)random_below(random, 7) - 3 + frame->camera.width * (1 + (int)random_below(random, 3));
    float darkness = random_between(random, 0, MOST_SHADOW) / STEPS;
    for (int i = STEPS * step; i < (int)camera_pixels(&frame->camera); i++) {
        int hits = (rendering->ids[i - step] != 0) + (rendering->ids[i - 2 * step] != 0) +
                   (rendering->ids[i - STEPS * step] != 0);
        for (int channel = 0; channel < 3 && hits > 0; channel++)
            frame->rgb[3 * i + channel] =
                (uint8_t)((1 - darkness * (float)hits) * (float)frame->rgb[3 * i + channel]);
    }
}

/* A prop wins against the table within the sensor's noise. The projector's shadow falls on its left. */
static void draw_props(struct shot *shot, const struct prop *props, const struct placed_mesh *placed,
                       int count, struct random *random)
{
    const float slack_mm = 12;
    struct frame *frame = shot->frame;
    struct lighting lighting = {
        vec3_unit(vec3(random_normal(random) / 2, -random_between(random, 0, 1.5F), -1)),
        random_between(random, 0.3F, 0.8F)};
    struct renderer *renderer = renderer_create();
    const struct rendering *rendering = render(renderer, &frame->camera, placed, count, &lighting);
    struct flaws flaws[MOST_PROPS];
    uint16_t *depth_mm;
    uint8_t *rgb;
    photograph(rendering, random, &depth_mm, &rgb);
    cast_shadows(rendering, frame, random);
    for (int i = 0; i < count; i++)
        choose_flaws(&props[i], random, &flaws[i]);
    float parallax_px = random_between(random, 0, 1) * frame->camera.fx * frame->sensor.baseline_m * MM_PER_M;
    for (int i = 1; i < (int)camera_pixels(&frame->camera); i++) {
        int id = rendering->ids[i];
        float near_mm = rendering->depth_m[i] * MM_PER_M;
        if (!id || (frame->depth_mm[i] != NO_DEPTH && near_mm > (float)frame->depth_mm[i] + slack_mm))
            continue;
        for (int k = i - 1; k >= 0 && !rendering->ids[k] && frame->depth_mm[k] &&
                            (float)(i - k) < parallax_px * (1 / near_mm - 1 / (float)frame->depth_mm[k]);
             k--)
            frame->depth_mm[k] = NO_DEPTH;
        shot->owners[i] = shot->count + id - 1;
        put_pixel(&props[id - 1], &flaws[id - 1], depth_mm[i], rgb + 3 * i, i, frame);
    }
    free(depth_mm);
    free(rgb);
    renderer_destroy(renderer);
}

/* Drawn alone and small, by a camera that looks straight at it. */
static int count_whole_pixels(const struct camera *camera, struct placed_mesh placed)
{
    enum { SIDE_PX = 48 };
    float distance_m = vec3_length(placed.pose.position),
          focal_px = SIDE_PX * distance_m / vec3_length(bounds_size(mesh_bounds(placed.mesh)));
    struct renderer *renderer = renderer_create();
    float scale = camera->fx / focal_px * distance_m / placed.pose.position.z;
    placed.pose =
        pose_compose(camera_looking_at(vec3(0, 0, 0), placed.pose.position, vec3(0, -1, 0)), placed.pose);
    const struct rendering *rendering = render(
        renderer, &(struct camera){SIDE_PX, SIDE_PX, focal_px, focal_px, SIDE_PX / 2.0F, SIDE_PX / 2.0F},
        &placed, 1, NULL);
    int count = 0;
    for (int i = 0; i < SIDE_PX * SIDE_PX; i++)
        count += rendering->ids[i] != 0;
    renderer_destroy(renderer);
    return (int)((float)count * square(scale));
}

void stage_props(struct shot *shot, const struct prop *props, int count, float crowding,
                 struct random *random)
{
    struct scene scene = {0};
    struct rgbd_image image = rgbd_image_of(shot->frame, shot->frame->depth_mm);
    image.rgb = NULL;
    scene_prepare(&scene, &image, (struct search_options){0.5F, 1.9F}, NULL, cpu_best_level());
    count = scene.planes.count > 1 ? min_int(count, MOST_INSTANCES - shot->count) : 0;
    struct spot spots[MOST_PROPS];
    struct placed_mesh placed[MOST_PROPS];
    for (int i = 0; i < count; i++) {
        bool is_copy = i > 0 && props[i].mesh == props[0].mesh;
        placed[i] = (struct placed_mesh){
            props[i].mesh, is_copy ? pack(&props[i], placed[0].pose, scene.planes.list[1].normal, i, random)
                                   : place(&scene, &props[i], spots, i, crowding, random)};
        shot->instances[shot->count + i] = (struct shot_instance){
            props[i].identity, placed[i].pose, count_whole_pixels(&shot->frame->camera, placed[i])};
        /* No object is just the size of its mesh. */
        struct mat3 error = MAT3_IDENTITY;
        for (int axis = 0; axis < 3; axis++)
            error.row[axis] = vec3_scale(error.row[axis], 1 + SIZE_ERROR * random_normal(random));
        placed[i].pose.rotation = mat3_multiply(placed[i].pose.rotation, error);
    }
    if (count > 0)
        draw_props(shot, props, placed, count, random);
    shot->count += count;
    scene_clear(&scene);
}
