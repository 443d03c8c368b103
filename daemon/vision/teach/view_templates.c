#include "vision/teach/view_templates.h"

#include <assert.h>

#include "base/frame.h"
#include "base/memory.h"
#include "vision/models/appearance_match.h"
#include "vision/teach/view_box.h"

enum { LEAST_OBJECT_CELLS = 4, LEAST_TEMPLATES = 12 };
static const float LEAST_MEASURED_SHARE = 0.3F; /* of a mask, for its view to have depth */
static const float LEAST_CUED_SHARE = 0.5F;     /* of a mask, for its outline to be found as a region's is */
static const float LEAST_FLAT_M2 =
    0.01F; /* a smaller flat thing is never a segment, and needs no templates */

/* Far behind everything, so that no face of a rendered mesh is taken for a table. */
static const struct plane NO_TABLE = {{0, 0, -1}, 100};

struct object_cells {
    uint8_t *on_object; /* by cell */
    int *list, count;
    float area_m2;
};

/* A mask's silhouette may stray onto what is behind. Those cells lie in segments that are mostly off the
 * mask. */
static void drop_strays(const struct segments *segments, uint8_t *on_object)
{
    for (int id = 1; id < segments->count; id++) {
        const int32_t *cells = segments->cells + segments->list[id].first;
        int count = segments->list[id].count, on = 0, inner = 0;
        for (int i = 0; i < count; i++) {
            on += on_object[cells[i]];
            inner += on_object[cells[i]] && on_object[cells[i] - 2] && on_object[cells[i] + 2];
        }
        for (int i = 0; i < count && 2 * on < count && 3 * inner < on; i++)
            on_object[cells[i]] = false;
    }
}

static bool touches_mask(const struct surface *surface, const uint8_t *mask, int cell)
{
    int step = surface->step_px, width = surface->image.camera.width;
    const uint8_t *corner = mask + surface_pixel(surface, cell) - step / 2 * (size_t)(width + 1);
    bool touches = false;
    for (int i = 0; i < step * step; i++)
        touches |= corner[i / step * width + i % step] != 0;
    return touches;
}

static bool is_inside_border(const struct camera *grid, int cell)
{
    int x = cell % grid->width, y = cell / grid->width;
    return min_int(x, y) >= SURFACE_BORDER && min_int(grid->width - x, grid->height - y) > SURFACE_BORDER;
}

/* As the detector would describe it: with a margin, in which its shadow counts as it will then. */
static bool describe_mask(const struct scene *scene, const uint8_t *mask, const struct extraction *plan,
                          struct appearance *appearance)
{
    const struct surface *surface = &scene->surface;
    int end = (int)camera_pixels(&surface->grid), width = surface->grid.width, exact = 0, wide = 0, cued = 0;
    int32_t *exact_cells = NEW(int32_t, end), *wide_cells = NEW(int32_t, end);
    uint8_t *touched = NEW(uint8_t, end);
    for (int cell = 0; cell < end; cell++)
        touched[cell] = is_inside_border(&surface->grid, cell) && touches_mask(surface, mask, cell);
    for (int cell = 0; cell < end; cell++) {
        if (!is_inside_border(&surface->grid, cell))
            continue;
        if (touched[cell] | touched[cell - 1] | touched[cell + 1] | touched[cell - width] |
            touched[cell + width])
            wide_cells[wide++] = cell;
        if (mask[surface_pixel(surface, cell)]) {
            exact_cells[exact++] = cell;
            cued += scene->foreground.cues[cell] != 0;
        }
    }
    struct cell_list list = (float)cued > LEAST_CUED_SHARE * (float)exact
                                ? (struct cell_list){wide_cells, wide, true, 1}
                                : (struct cell_list){exact_cells, exact, false, 1};
    bool described = exact >= LEAST_OBJECT_CELLS &&
                     appearance_describe(scene, list,
                                         plan->support || plan->is_rendering ? plan->support
                                                                             : plane_under_cells(scene, list),
                                         DESCRIBE_FULLY, appearance);
    free(exact_cells);
    free(wide_cells);
    free(touched);
    return described;
}

static void list_cells(const struct surface *surface, bool measured_only, struct object_cells *object)
{
    object->count = 0;
    object->area_m2 = 0;
    for (int cell = 0; cell < (int)camera_pixels(&surface->grid); cell++) {
        if (object->on_object[cell] &&
            (!measured_only || surface->image.measured_mm[surface_pixel(surface, cell)] != NO_DEPTH)) {
            object->list[object->count++] = cell;
            object->area_m2 += surface_area_m2(surface, cell);
        }
    }
}

static int mark_mask(const struct surface *surface, const uint8_t *mask, uint8_t *on_object)
{
    int count = 0;
    for (int cell = 0; cell < (int)camera_pixels(&surface->grid); cell++)
        count += on_object[cell] =
            is_inside_border(&surface->grid, cell) && mask[surface_pixel(surface, cell)];
    return count;
}

/* False if too little of the mask has depth. */
static bool find_measured_cells(const struct scene *scene, const uint8_t *mask, bool drops_strays,
                                struct object_cells *object)
{
    const struct surface *surface = &scene->surface;
    int masked = mark_mask(surface, mask, object->on_object);
    for (int cell = 0; cell < (int)camera_pixels(&surface->grid); cell++)
        object->on_object[cell] &=
            surface->depth_m[cell] > 0 && (!drops_strays || scene->segments.ids[cell] != NO_SEGMENT);
    if (drops_strays)
        drop_strays(&scene->segments, object->on_object);
    list_cells(surface, true, object);
    return object->count >= LEAST_OBJECT_CELLS && (float)object->count > LEAST_MEASURED_SHARE * (float)masked;
}

/* Gives the mask's cells the depth of a card that lies on the plane, or else faces the camera. */
static void assume_depth(struct surface *surface, const uint8_t *mask, const struct appearance *appearance,
                         struct object_cells *object)
{
    struct vec3 normal =
        appearance->has_heading ? appearance->up : vec3_scale(vec3_unit(appearance->centre), -1);
    struct plane card = {normal, -vec3_dot(normal, appearance->centre)};
    mark_mask(surface, mask, object->on_object);
    for (int cell = 0; cell < (int)camera_pixels(&surface->grid); cell++) {
        if (!object->on_object[cell])
            continue;
        surface->depth_m[cell] = plane_depth_m(&card, surface_ray(surface, cell));
        surface->normal_x[cell] = normal.x;
        surface->normal_y[cell] = normal.y;
        surface->normal_z[cell] = normal.z;
    }
    list_cells(surface, false, object);
}

/* Orders `wanted` of the cells so that each is the farthest from all before it, and returns how many lie at
 * least `spacing_m` apart. */
static int spread_out(const struct surface *surface, int *cells, int count, int wanted, float spacing_m)
{
    struct vec3 *points = NEW(struct vec3, count);
    float *gaps_m2 = NEW(float, count);
    for (int i = 0; i < count; i++) {
        points[i] = surface_point(surface, cells[i]);
        gaps_m2[i] = INFINITY;
    }
    int done = 0;
    for (int next = count / 2; done < min_int(wanted, count) && gaps_m2[next] >= square(spacing_m); done++) {
        struct vec3 chosen = points[next];
        int cell = cells[next];
        points[next] = points[done];
        gaps_m2[next] = gaps_m2[done];
        cells[next] = cells[done];
        cells[done] = cell;
        next = min_int(done + 1, count - 1);
        for (int i = done + 1; i < count; i++) {
            struct vec3 gap = vec3_sub(points[i], chosen);
            gaps_m2[i] = min_float(gaps_m2[i], vec3_dot(gap, gap));
            if (gaps_m2[i] > gaps_m2[next])
                next = i;
        }
    }
    free(points);
    free(gaps_m2);
    return done;
}

/* Returns the middle of the view, in the camera's frame. */
static struct vec3 fill_cloud(const struct surface *surface, const int *cells, int count, struct view *view)
{
    assert(count > 0);
    struct vec3 middle = {0};
    for (int i = 0; i < count; i++)
        middle = vec3_add(middle, vec3_scale(surface_point(surface, cells[i]), 1 / (float)count));
    for (int i = 0; i < VIEW_POINTS; i++) {
        int cell = cells[i % count];
        struct vec3 point = vec3_sub(surface_point(surface, cell), middle);
        cloud_put(&view->cloud, i, point, surface_normal(surface, cell), surface->tints[cell]);
        view->radius_m = max_float(view->radius_m, vec3_length(point));
    }
    return middle;
}

static void divide_into_parts(struct view *view)
{
    for (int i = 0; i < VIEW_POINTS; i++) {
        struct ranked nearest = {INFINITY, 0};
        for (int part = 0; part < VIEW_PARTS; part++) {
            struct vec3 gap = vec3_sub(cloud_point(&view->cloud, i), cloud_point(&view->cloud, part));
            ranking_insert(&nearest, 1, 1, (struct ranked){vec3_dot(gap, gap), part});
        }
        view->parts[i] = nearest.item;
    }
}

static void trace_silhouette(const struct surface *surface, const struct object_cells *object,
                             struct view *view)
{
    int *cells = NEW(int, object->count), count = 0;
    struct vec3 outwards;
    for (int i = 0; i < object->count; i++) {
        cells[count] = object->list[i];
        count += silhouette_find_outwards(surface, object->on_object, object->list[i], &outwards);
    }
    count = spread_out(surface, cells, count, SILHOUETTE_POINTS, 0);
    for (int i = 0; i < count; i++) {
        struct vec3 point = vec3_add(surface_point(surface, cells[i]), view->eye);
        silhouette_find_outwards(surface, object->on_object, cells[i], &outwards);
        silhouette_add(&view->silhouette, point, outwards);
        view->radius_m = max_float(view->radius_m, vec3_length(point));
    }
    free(cells);
}

static void make_templates(const struct surface *surface, const struct segments *segments,
                           struct object_cells *object, const struct extraction *plan,
                           struct view_templates *taken)
{
    int count = 0;
    for (int i = 0; i < object->count; i++)
        if (can_seed(surface, segments->ids, object->list[i]))
            object->list[count++] = object->list[i];
    if (count == 0)
        return;
    float spacing_m = min_float(plan->spacing_m, sqrtf(object->area_m2 / (2 * LEAST_TEMPLATES)));
    taken->template_count = spread_out(surface, object->list, count, plan->most_templates, spacing_m);
    taken->templates = NEW(struct anchored_template, taken->template_count);
    taken->keys = NEW(struct patch_key, taken->template_count);
    const struct match_kernels *kernels = match_kernels_for(plan->level);
    for (int i = 0; i < taken->template_count; i++) {
        struct anchored_template *made = &taken->templates[i];
        struct patch_site site;
        struct patch patch;
        kernels->patch_read(surface, segments->ids, object->list[i], &site, &patch);
        patch_learn(surface, object->on_object, &patch, &site, &made->root);
        taken->keys[i] = kernels->patch_key(&site, &patch);
        site.frame.position = vec3_add(site.frame.position, taken->view.eye);
        made->from_view = pose_invert(site.frame);
    }
}

static void extract_view(struct scene *scene, const uint8_t *mask, const struct extraction *plan,
                         struct object_cells *object, struct view_templates *taken)
{
    struct surface *surface = &scene->surface;
    struct view *view = &taken->view;
    bool is_flat = !has_relief(&view->appearance);
    view->has_depth = find_measured_cells(scene, mask, !plan->is_rendering && !is_flat, object);
    if (!view->has_depth)
        assume_depth(surface, mask, &view->appearance, object);
    view->area_m2 = object->area_m2;
    if (!plan->is_rendering)
        view->box = view->has_depth && !is_flat
                        ? view_box_fit(surface, object->on_object, object->list, object->count, plan->support)
                        : outline_box(&view->appearance);
    int points = spread_out(surface, object->list, object->count, VIEW_POINTS, 0);
    view->eye = vec3_scale(fill_cloud(surface, object->list, points, view), -1);
    divide_into_parts(view);
    trace_silhouette(surface, object, view);
    if (view->has_depth && (!is_flat || view->area_m2 > LEAST_FLAT_M2))
        make_templates(surface, &scene->segments, object, plan, taken);
}

void view_templates_extract(const struct rgbd_image *image, const uint8_t *mask,
                            const struct extraction *plan, struct view_templates *taken)
{
    struct scene scene = {0};
    *taken = (struct view_templates){0};
    scene_prepare(&scene, image, ANY_DEPTH, plan->is_rendering ? &NO_TABLE : plan->support, plan->level);
    size_t cells = camera_pixels(&scene.surface.grid);
    struct object_cells object = {.on_object = NEW(uint8_t, cells), .list = NEW(int, cells)};
    taken->is_usable = describe_mask(&scene, mask, plan, &taken->view.appearance);
    if (taken->is_usable)
        extract_view(&scene, mask, plan, &object, taken);
    free(object.on_object);
    free(object.list);
    scene_clear(&scene);
}
