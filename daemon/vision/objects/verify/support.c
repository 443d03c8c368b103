#include "vision/objects/verify/support.h"

static const float LEAST_COVER = 0.4F; /* of a segment, for it to count as part of the object */
static const float BOX_MARGIN_M = 0.012F;
static const float TOO_WIDE =
    0.62F; /* the radius, in diameters, of a segment that holds more than the object */
static const float TOO_LARGE = 1.6F; /* the same for its area, in largest views */

enum { ENCLOSURE_SAMPLES = 16, MOST_OUTSIDE = 2 };

bool support_has(const struct support *support, int segment)
{
    for (int i = 0; i < support->segment_count; i++)
        if (support->segments[i] == segment)
            return true;
    return false;
}

static void add_segment(struct support *support, int id)
{
    if (id != NO_SEGMENT && !support_has(support, id) && support->segment_count < SUPPORT_SEGMENTS)
        support->segments[support->segment_count++] = id;
}

/* Such as the part beyond an occluder, which the view may not reach. */
static bool is_enclosed(const struct query *query, const struct segment *segment, const struct box *box,
                        const struct pose *to_box)
{
    int outside = box_holds(box, to_box, segment->centre, BOX_MARGIN_M) ? 0 : ENCLOSURE_SAMPLES;
    for (int i = 0; i < ENCLOSURE_SAMPLES && outside <= MOST_OUTSIDE; i++)
        outside += !box_holds(
            box, to_box,
            surface_point(&query->scene->surface, segment_sample(&query->scene->segments, segment, i)),
            BOX_MARGIN_M);
    return outside <= MOST_OUTSIDE;
}

void support_choose(const struct query *query, const struct comparison *comparison, struct verified *checked)
{
    const struct hypothesis *hypothesis = &checked->hypothesis;
    const struct object_model *model = query->set->models[hypothesis->model];
    const struct segment *segments = query->scene->segments.list, *seeded = &segments[hypothesis->segment];
    float point_m2 = model->views[hypothesis->view].area_m2 / VIEW_POINTS;
    struct pose to_box = pose_invert(checked->box.pose);
    struct support *support = &checked->support;
    *support = (struct support){.segment_count = 1, .segments = {hypothesis->segment}};
    support->cropped =
        seeded->radius_m > TOO_WIDE * model->diameter_m || seeded->area_m2 > TOO_LARGE * model->most_area_m2;
    for (const struct segment_hits *met = comparison->segments;
         met < comparison->segments + comparison->segment_count; met++)
        if ((float)met->on * point_m2 > LEAST_COVER * segments[met->id].area_m2)
            add_segment(support, met->id);
    for (int id = 1; id < query->scene->segments.count && !model->from_mesh; id++)
        if (!support_has(support, id) && is_enclosed(query, &segments[id], &checked->box, &to_box))
            add_segment(support, id);
}

struct cell_bounds {
    int left, top, right, bottom;
};

static struct kinectd_box2d to_pixels(const struct surface *surface, struct cell_bounds bounds)
{
    int step = surface->step_px;
    return (struct kinectd_box2d){(bounds.left - SURFACE_BORDER) * step, (bounds.top - SURFACE_BORDER) * step,
                                  (bounds.right - bounds.left + 1) * step,
                                  (bounds.bottom - bounds.top + 1) * step};
}

void support_sample(const struct query *query, struct verified *checked, struct support_sample *sample)
{
    enum { MOST_TRIES = 8 * SUPPORT_SAMPLES };
    const struct surface *surface = &query->scene->surface;
    const struct support *support = &checked->support;

    struct pose to_box = pose_invert(checked->box.pose);
    struct cell_bounds bounds = {INT32_MAX, INT32_MAX, 0, 0};
    int total = 0, tried = 0, kept = 0, width = surface->grid.width;
    float area_m2 = 0;
    for (int i = 0; i < support->segment_count; i++) {
        total += query->scene->segments.list[support->segments[i]].count;
        area_m2 += query->scene->segments.list[support->segments[i]].area_m2;
    }
    int cells[MOST_TRIES + SUPPORT_SEGMENTS];
    for (int i = 0; i < support->segment_count; i++) {
        const struct segment *segment = &query->scene->segments.list[support->segments[i]];
        int tries = min_int(segment->count, segment->count * MOST_TRIES / total + 1);
        for (int k = 0; k < tries; k++, tried++) {
            int cell = segment_sample(&query->scene->segments, segment, k);
            if (support->cropped &&
                !box_holds(&checked->box, &to_box, surface_point(surface, cell), BOX_MARGIN_M))
                continue;
            cells[kept++] = cell;
            bounds = (struct cell_bounds){
                min_int(bounds.left, cell % width), min_int(bounds.top, cell / width),
                max_int(bounds.right, cell % width), max_int(bounds.bottom, cell / width)};
        }
    }
    sample->count = min_int(kept, SUPPORT_SAMPLES);
    for (int i = 0; i < sample->count; i++) {
        sample->cells[i] = cells[i * kept / sample->count];
        sample->points[i] = surface_point(surface, sample->cells[i]);
    }
    sample->kept = (float)kept / (float)tried;
    sample->cell_count = total * kept / max_int(tried, 1);
    sample->area_m2 = area_m2 * sample->kept;
    if (kept > 0)
        checked->support.box2d = to_pixels(surface, bounds);
}
