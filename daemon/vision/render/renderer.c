/* A scanline rasteriser with deferred shading.
 *
 * The first pass keeps, for each pixel centre, the nearest triangle and its nearness 1/z, which is linear
 * across the image. An edge's crossing of a row is computed from its upper end whichever triangle asks, and
 * spans are half open, so neighbours leave no crack. The second pass turns nearness into depth and shades
 * each run of one triangle: hidden surfaces cost no shading. */
#include "vision/render/renderer.h"

#include <string.h>

#include "base/memory.h"

enum { BEYOND_LEFT = 1, BEYOND_RIGHT = 2, BEYOND_TOP = 4, BEYOND_BOTTOM = 8, TOO_NEAR = 16 };

struct vertex {
    struct vec3 point; /* in the camera's frame */
    float x_px, y_px, nearness;
    int first_row; /* at or below it, within the image */
    int beyond;    /* the sides of the view that it is past */
};

/* at_origin + per_x * x + per_y * y, over pixel coordinates. */
struct ramp {
    float at_origin, per_x, per_y;
};

/* Colour divided by depth is linear across the image. */
struct shading {
    struct ramp channels[3];
};

struct renderer {
    struct rendering rendering; /* depth_m holds nearness until the second pass */
    uint8_t *rgb;
    size_t pixel_capacity;
    struct vertex *vertices;
    int vertex_capacity;
    /* Where each placed mesh starts among all the vertices and triangles. */
    struct mesh_start {
        int vertex, triangle;
    } * starts;
    int start_capacity;
    /* A cache by triangle number: each row mostly meets the triangles of the row above. */
    struct recent_shading {
        uint32_t triangle;
        struct shading shading;
    } * recent;
};

enum { RECENT_SHADINGS = 1024 };

struct renderer *renderer_create(void)
{
    struct renderer *renderer = NEW(struct renderer, 1);
    renderer->recent = NEW(struct recent_shading, RECENT_SHADINGS);
    return renderer;
}

void renderer_destroy(struct renderer *renderer)
{
    if (!renderer)
        return;
    free(renderer->rendering.depth_m);
    free(renderer->rendering.ids);
    free(renderer->rendering.triangles);
    free(renderer->rgb);
    free(renderer->vertices);
    free(renderer->starts);
    free(renderer->recent);
    free(renderer);
}

/* The first pixel centre at or after a coordinate, from 0 to `size`. */
static inline int first_centre(float coordinate_px, int size)
{
    float clamped = clamp_float(coordinate_px, 0, size);
    int whole = (int)clamped;
    return whole + (whole < clamped);
}

static inline struct vertex project(const struct camera *camera, struct vec3 point)
{
    if (!(point.z >= RENDER_NEAR_M))
        return (struct vertex){.point = point, .beyond = TOO_NEAR};
    struct vec3 pixel = camera_project(camera, point);
    int beyond = (pixel.x < 0) * BEYOND_LEFT | (pixel.x > camera->width) * BEYOND_RIGHT |
                 (pixel.y < 0) * BEYOND_TOP | (pixel.y > camera->height) * BEYOND_BOTTOM;
    return (struct vertex){point, pixel.x, pixel.y, 1 / point.z, first_centre(pixel.y, camera->height),
                           beyond};
}

/* dot(vector, point) / point.z for the point that each pixel sees. */
static inline struct ramp ramp_along(const struct camera *camera, struct vec3 vector)
{
    float per_x = vector.x / camera->fx, per_y = vector.y / camera->fy;
    return (struct ramp){vector.z - per_x * camera->cx - per_y * camera->cy, per_x, per_y};
}

struct surface {
    struct ramp nearness;
    float least, most; /* bounds on it, for triangles seen edge on */
    uint32_t triangle;
};

static inline void fill_span(struct rendering *out, const struct surface *surface, int y, int left, int right)
{
    float *restrict nearest = out->depth_m + y * out->camera.width;
    uint32_t *restrict triangles = out->triangles + y * out->camera.width;
    const struct surface s = *surface;
    float at_row = s.nearness.at_origin + s.nearness.per_y * y;
    for (int x = left; x < right; x++) {
        float nearness = clamp_float(at_row + s.nearness.per_x * x, s.least, s.most);
        uint32_t wins = -(uint32_t)(nearness > nearest[x]);
        triangles[x] ^= (triangles[x] ^ s.triangle) & wins;
        nearest[x] = max_float(nearness, nearest[x]);
    }
}

static inline float edge_slope(const struct vertex *upper, const struct vertex *lower)
{
    return (lower->x_px - upper->x_px) / (lower->y_px - upper->y_px);
}

static inline void put_upper_first(const struct vertex **a, const struct vertex **b)
{
    const struct vertex *first = *a, *second = *b;
    bool swap = second->y_px < first->y_px;
    *a = swap ? second : first;
    *b = swap ? first : second;
}

static void fill_triangle(struct rendering *out, const struct vertex *top, const struct vertex *middle,
                          const struct vertex *bottom, uint32_t triangle)
{
    put_upper_first(&top, &middle);
    put_upper_first(&middle, &bottom);
    put_upper_first(&top, &middle);
    struct vec3 normal = vec3_cross(vec3_sub(middle->point, top->point), vec3_sub(bottom->point, top->point));
    float offset = vec3_dot(normal, top->point);
    if (offset == 0)
        return;
    struct surface surface = {ramp_along(&out->camera, vec3_scale(normal, 1 / offset)),
                              min_float(top->nearness, min_float(middle->nearness, bottom->nearness)),
                              max_float(top->nearness, max_float(middle->nearness, bottom->nearness)),
                              triangle};

    float long_slope = edge_slope(top, bottom);
    const struct vertex *ends[] = {top, middle, bottom};
    for (int half = 0; half < 2; half++) {
        const struct vertex *upper = ends[half], *lower = ends[half + 1];
        float short_slope = edge_slope(upper, lower);
        for (int y = upper->first_row; y < lower->first_row; y++) {
            int a = first_centre(top->x_px + (y - top->y_px) * long_slope, out->camera.width);
            int b = first_centre(upper->x_px + (y - upper->y_px) * short_slope, out->camera.width);
            fill_span(out, &surface, y, min_int(a, b), max_int(a, b));
        }
    }
}

static struct vertex near_crossing(const struct camera *camera, struct vec3 kept, struct vec3 cut)
{
    struct vec3 point =
        vec3_add(kept, vec3_scale(vec3_sub(cut, kept), (kept.z - RENDER_NEAR_M) / (kept.z - cut.z)));
    return project(camera, vec3(point.x, point.y, RENDER_NEAR_M));
}

static void fill_clipped(struct rendering *out, const struct vertex *corners[3], uint32_t triangle)
{
    struct vertex outline[4];
    int count = 0;
    for (int i = 0; i < 3; i++) {
        const struct vertex *from = corners[i], *to = corners[(i + 1) % 3];
        bool from_kept = from->beyond != TOO_NEAR, to_kept = to->beyond != TOO_NEAR;
        if (from_kept)
            outline[count++] = *from;
        if (from_kept != to_kept)
            outline[count++] = from_kept ? near_crossing(&out->camera, from->point, to->point)
                                         : near_crossing(&out->camera, to->point, from->point);
    }
    for (int i = 2; i < count; i++)
        fill_triangle(out, &outline[0], &outline[i - 1], &outline[i], triangle);
}

static void draw_mesh(struct renderer *renderer, const struct placed_mesh *placed, struct mesh_start start)
{
    struct rendering *out = &renderer->rendering;
    const struct mesh *mesh = placed->mesh;
    struct vertex *vertices = renderer->vertices + start.vertex;
    for (int i = 0; i < mesh->vertex_count; i++)
        vertices[i] = project(&out->camera, pose_apply(&placed->pose, mesh->vertices[i]));

    for (int i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i];
        const struct vertex *a = &vertices[corners[0]], *b = &vertices[corners[1]],
                            *c = &vertices[corners[2]];
        if (a->beyond & b->beyond & c->beyond)
            continue;
        if ((a->beyond | b->beyond | c->beyond) & TOO_NEAR)
            fill_clipped(out, (const struct vertex *[]){a, b, c}, start.triangle + i + 1);
        else if (a->first_row != b->first_row || a->first_row != c->first_row)
            fill_triangle(out, a, b, c, start.triangle + i + 1);
    }
}

static struct shading shade_triangle(const struct camera *camera, const struct mesh *mesh,
                                     const struct vertex *vertices, int triangle,
                                     const struct lighting *lighting)
{
    const uint32_t *corners = mesh->triangles[triangle];
    struct vec3 origin = vertices[corners[0]].point;
    struct vec3 u = vec3_sub(vertices[corners[1]].point, origin),
                v = vec3_sub(vertices[corners[2]].point, origin);
    struct vec3 normal = vec3_cross(u, v);
    float length = vec3_length(normal);
    normal = vec3_scale(normal, 1 / length);
    float offset = vec3_dot(normal, origin);
    float facing = vec3_dot(normal, lighting->towards_light) * (offset > 0 ? -1 : 1);
    float brightness = lighting->ambient + (1 - lighting->ambient) * max_float(facing, 0);

    /* The gradients of the second and third corners' barycentric weights. */
    struct vec3 towards_u = vec3_scale(vec3_cross(v, normal), 1 / length);
    struct vec3 towards_v = vec3_scale(vec3_cross(normal, u), 1 / length);
    struct shading shading;
    for (int channel = 0; channel < 3; channel++) {
        float at[3];
        for (int corner = 0; corner < 3; corner++)
            at[corner] =
                brightness * (mesh->colours ? mesh->colours[corners[corner]][channel] : MESH_PLAIN_GREY);
        struct vec3 gradient =
            vec3_add(vec3_scale(towards_u, at[1] - at[0]), vec3_scale(towards_v, at[2] - at[0]));
        /* dot(normal, point) / offset is 1 on the triangle, which folds the constant term in. */
        float constant = at[0] + 0.5F - vec3_dot(gradient, origin);
        shading.channels[channel] =
            ramp_along(camera, vec3_add(gradient, vec3_scale(normal, constant / offset)));
    }
    return shading;
}

static inline void shade_run(struct rendering *out, const struct shading *shading, int y, int left, int right)
{
    typedef float floats __attribute__((vector_size(16)));
    typedef int32_t ints __attribute__((vector_size(16)));
    const struct ramp *c = shading->channels;
    floats per_x = {c[0].per_x, c[1].per_x, c[2].per_x}, per_y = {c[0].per_y, c[1].per_y, c[2].per_y};
    floats at_row = (floats){c[0].at_origin, c[1].at_origin, c[2].at_origin} + per_y * (float)y;
    const float *depth_m = out->depth_m + y * out->camera.width;
    uint8_t *rgb = out->rgb + 3 * y * out->camera.width;
    for (int x = left; x < right; x++) {
        floats exact = (at_row + per_x * (float)x) * depth_m[x];
        ints dark = ~(exact > 0), bright = exact >= UINT8_MAX;
        ints levels = __builtin_convertvector((floats)((ints)exact & ~(dark | bright)), ints) | bright;
        for (int channel = 0; channel < 3; channel++)
            rgb[3 * x + channel] = levels[channel];
    }
}

/* The placed mesh that holds a triangle. Neighbouring pixels mostly share one, so start from the last. */
static inline int find_mesh(const struct mesh_start *starts, int triangle, int guess)
{
    while (triangle < starts[guess].triangle)
        guess--;
    while (triangle >= starts[guess + 1].triangle)
        guess++;
    return guess;
}

static void resolve_row(struct renderer *renderer, const struct placed_mesh *meshes,
                        const struct lighting *lighting, int y)
{
    struct rendering *out = &renderer->rendering;
    int width = out->camera.width, index = 0;
    const uint32_t *triangles = out->triangles + y * width;
    uint16_t *ids = out->ids + y * width;
    for (int left = 0, right; left < width; left = right) {
        uint32_t triangle = triangles[left];
        if (triangle)
            index = find_mesh(renderer->starts, triangle - 1, index);
        for (right = left; right < width && triangles[right] == triangle; right++)
            ids[right] = triangle ? index + 1 : 0;
        if (!triangle || !lighting)
            continue;
        struct recent_shading *recent = &renderer->recent[triangle % RECENT_SHADINGS];
        if (recent->triangle != triangle) {
            struct mesh_start start = renderer->starts[index];
            recent->triangle = triangle;
            recent->shading =
                shade_triangle(&out->camera, meshes[index].mesh, renderer->vertices + start.vertex,
                               triangle - 1 - start.triangle, lighting);
        }
        shade_run(out, &recent->shading, y, left, right);
    }
}

static void clear_images(struct renderer *renderer, const struct camera *camera, bool with_colour)
{
    struct rendering *out = &renderer->rendering;
    size_t pixels = camera_pixels(camera);
    if (pixels > renderer->pixel_capacity) {
        renderer->pixel_capacity = pixels;
        RESIZE(out->depth_m, pixels);
        RESIZE(out->ids, pixels);
        RESIZE(out->triangles, pixels);
        RESIZE(renderer->rgb, 3 * pixels);
    }
    out->camera = *camera;
    out->rgb = with_colour ? memset(renderer->rgb, 0, 3 * pixels) : NULL;
    memset(out->depth_m, 0, pixels * sizeof *out->depth_m);
    memset(out->triangles, 0, pixels * sizeof *out->triangles);
    for (int i = 0; with_colour && i < RECENT_SHADINGS; i++)
        renderer->recent[i].triangle = 0;
}

static void lay_out_meshes(struct renderer *renderer, const struct placed_mesh *meshes, int count)
{
    if (count >= renderer->start_capacity)
        RESIZE(renderer->starts, renderer->start_capacity = count + 1);
    struct mesh_start *starts = renderer->starts;
    starts[0] = (struct mesh_start){0};
    for (int i = 0; i < count; i++)
        starts[i + 1] = (struct mesh_start){starts[i].vertex + meshes[i].mesh->vertex_count,
                                            starts[i].triangle + meshes[i].mesh->triangle_count};
    if (starts[count].vertex >= renderer->vertex_capacity)
        RESIZE(renderer->vertices, renderer->vertex_capacity = starts[count].vertex + 1);
}

static void nearness_to_depth(float *values, size_t count)
{
    /* Written without a branch, so that it vectorises. */
    for (size_t i = 0; i < count; i++) {
        float empty = values[i] == 0;
        values[i] = (1 - empty) / (values[i] + empty);
    }
}

struct rendering *render(struct renderer *renderer, const struct camera *camera,
                         const struct placed_mesh *meshes, int count, const struct lighting *lighting)
{
    clear_images(renderer, camera, lighting);
    lay_out_meshes(renderer, meshes, count);
    for (int i = 0; i < count; i++)
        draw_mesh(renderer, &meshes[i], renderer->starts[i]);
    nearness_to_depth(renderer->rendering.depth_m, camera_pixels(camera));
    for (int y = 0; y < camera->height; y++)
        resolve_row(renderer, meshes, lighting, y);
    return &renderer->rendering;
}

struct pose camera_looking_at(struct vec3 eye, struct vec3 target, struct vec3 up)
{
    struct vec3 forward = vec3_unit(vec3_sub(target, eye)), right = vec3_unit(vec3_cross(forward, up));
    struct mat3 rotation = {{right, vec3_cross(forward, right), forward}};
    return (struct pose){rotation, vec3_scale(mat3_apply(&rotation, eye), -1)};
}
