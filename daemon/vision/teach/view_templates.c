#include "vision/teach/view_templates.h"

#include "base/frame.h"
#include "base/memory.h"
#include "vision/teach/view_box.h"

enum { LEAST_OBJECT_CELLS = 12, LEAST_TEMPLATES = 12 };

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

static struct object_cells find_cells(const struct surface *surface, const struct segments *segments,
                                      const uint8_t *mask, bool exact)
{
    int cell_count = (int)camera_pixels(&surface->grid);
    struct object_cells object = {.on_object = NEW(uint8_t, cell_count), .list = NEW(int, cell_count)};
    for (int cell = 0; cell < cell_count; cell++)
        object.on_object[cell] = surface->depth_m[cell] > 0 && (exact || segments->ids[cell] != NO_SEGMENT) &&
                                 mask[surface_pixel(surface, cell)];
    if (!exact)
        drop_strays(segments, object.on_object);
    for (int cell = 0; cell < cell_count; cell++) {
        if (object.on_object[cell] && surface->image.measured_mm[surface_pixel(surface, cell)] != NO_DEPTH) {
            object.list[object.count++] = cell;
            object.area_m2 += surface_area_m2(surface, cell);
        }
    }
    return object;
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
    const struct match_kernels *kernels = match_kernels_for(plan->level);
    for (int i = 0; i < taken->template_count; i++) {
        struct anchored_template *made = &taken->templates[i];
        struct patch_site site;
        struct patch patch;
        kernels->patch_read(surface, segments->ids, object->list[i], &site, &patch);
        patch_learn(surface, object->on_object, &patch, &site, &made->root);
        made->key = kernels->patch_key(&site, &patch);
        site.frame.position = vec3_add(site.frame.position, taken->view.eye);
        made->from_view = pose_invert(site.frame);
    }
}

void view_templates_extract(const struct rgbd_image *image, const uint8_t *mask,
                            const struct extraction *plan, struct view_templates *taken)
{
    struct surface surface = {0};
    struct segments segments = {0};
    *taken = (struct view_templates){0};
    surface_compute(&surface, image, ANY_DEPTH, plan->level);
    segments_find(&segments, &surface);
    struct object_cells object = find_cells(&surface, &segments, mask, plan->is_rendering);
    if (object.count >= LEAST_OBJECT_CELLS) {
        struct view *view = &taken->view;
        view->area_m2 = object.area_m2;
        view->histogram = histogram_of(&surface, object.list, object.count);
        if (!plan->is_rendering)
            view->box = view_box_fit(&surface, object.on_object, object.list, object.count, plan->support);

        int points = spread_out(&surface, object.list, object.count, VIEW_POINTS, 0);
        view->eye = vec3_scale(fill_cloud(&surface, object.list, points, view), -1);
        trace_silhouette(&surface, &object, view);
        make_templates(&surface, &segments, &object, plan, taken);
    }
    free(object.on_object);
    free(object.list);
    segments_clear(&segments);
    surface_clear(&surface);
}
