/* Rejection by robust statistics. A pixel is a stray if |depth - median| exceeds both the mask's own
 * diagonal, in metres, and a multiple of the median absolute deviation (Hampel's rule), which spares a long
 * thing that points away. A view is an outlier if its radius is far from the upper tercile of all. */
#include "vision/teach/outliers.h"

#include <string.h>

#include "base/memory.h"

static const float STRAY_DEVIATIONS = 4; /* twice as far as the ends of a uniform bar */

/* On the teaching scenes, views with good masks have from 0.35 to 1.8 times the usual radius. */
static const float LEAST_RADIUS_RATIO = 0.25F, MOST_RADIUS_RATIO = 2, USUAL_QUANTILE = 0.66F;
enum { LEAST_VIEWS = 3 }; /* of two that disagree, either may be right */

uint8_t *outliers_trim_mask(const struct taught_view *view)
{
    const struct camera *camera = &view->camera;
    int pixels = (int)camera_pixels(camera), count = 0;
    uint8_t *mask = memcpy(NEW(uint8_t, pixels), view->mask, pixels);
    struct ranked *depths_mm = NEW(struct ranked, pixels);
    struct bounds rays = {{INFINITY, INFINITY, 1}, {-INFINITY, -INFINITY, 1}};
    for (int y = 0, pixel = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++, pixel++) {
            if (!mask[pixel])
                continue;
            struct vec3 ray = camera_lift(camera, (float)x, (float)y, 1);
            rays = (struct bounds){vec3_min(rays.low, ray), vec3_max(rays.high, ray)};
            if (view->depth_mm[pixel] != NO_DEPTH)
                depths_mm[count++] = (struct ranked){view->depth_mm[pixel], pixel};
        }
    if (count > 0) {
        float median_mm = ranked_quantile(depths_mm, count, 0.5F);
        for (int i = 0; i < count; i++)
            depths_mm[i].cost = fabsf(depths_mm[i].cost - median_mm);
        float reach_mm = max_float(STRAY_DEVIATIONS * ranked_quantile(depths_mm, count, 0.5F),
                                   median_mm * vec3_length(bounds_size(rays)));
        for (int i = count - 1; depths_mm[i].cost > reach_mm; i--)
            mask[depths_mm[i].item] = 0;
    }
    free(depths_mm);
    return mask;
}

void outliers_drop_views(struct view_templates *views, int count)
{
    struct ranked *radii_m = NEW(struct ranked, count);
    int usable = 0;
    for (int i = 0; i < count; i++)
        if (views[i].is_usable)
            radii_m[usable++] = (struct ranked){views[i].view.radius_m, i};
    float usual_m = usable > 0 ? ranked_quantile(radii_m, usable, USUAL_QUANTILE) : 0;
    for (int i = 0; i < usable && usable >= LEAST_VIEWS; i++) {
        /* Many small views are an end of the object, and no mistake. */
        bool is_fragment = radii_m[i].cost < LEAST_RADIUS_RATIO * usual_m &&
                           radii_m[usable / LEAST_VIEWS].cost >= LEAST_RADIUS_RATIO * usual_m;
        if (is_fragment || radii_m[i].cost > MOST_RADIUS_RATIO * usual_m) {
            views[radii_m[i].item].is_usable = false;
            views[radii_m[i].item].template_count = 0;
        }
    }
    free(radii_m);
}
