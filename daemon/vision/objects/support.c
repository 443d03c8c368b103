#include "vision/objects/support.h"

static const float LEAST_COVER = 0.4F; /* of a segment, for it to count as part of the object */
static const float BOX_MARGIN_M = 0.012F;
static const float TOO_WIDE =
    0.62F; /* the radius, in diameters, of a segment that holds more than the object */
static const float TOO_LARGE = 1.6F; /* the same for its area, in largest views */

bool support_has(const struct support *support, int segment)
{
    for (int i = 0; i < support->segment_count; i++)
        if (support->segments[i] == segment)
            return true;
    return false;
}

static void choose_segments(const struct search *search, const struct tally *tally, struct verdict *verdict)
{
    const struct candidate *candidate = &verdict->candidate;
    const struct object_model *model = search->set->models[candidate->model];
    const struct segment *seeded = &search->segments.list[candidate->segment];
    float point_m2 = model->views[candidate->view].area_m2 / VIEW_POINTS;
    struct support *support = &verdict->support;
    *support = (struct support){.segment_count = 1, .segments = {candidate->segment}};
    support->cropped =
        seeded->radius_m > TOO_WIDE * model->diameter_m || seeded->area_m2 > TOO_LARGE * model->most_area_m2;
    for (const struct segment_tally *met = tally->segments; met < tally->segments + tally->segment_count;
         met++)
        if (met->id != NO_SEGMENT && met->id != candidate->segment &&
            support->segment_count < SUPPORT_SEGMENTS &&
            (float)met->on * point_m2 > LEAST_COVER * search->segments.list[met->id].area_m2)
            support->segments[support->segment_count++] = met->id;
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

void support_find(const struct search *search, const struct tally *tally, struct verdict *verdict,
                  struct support_sample *sample)
{
    enum { MOST_TRIES = 8 * SUPPORT_SAMPLES };
    const struct surface *surface = &search->surface;
    const struct support *support = &verdict->support;
    choose_segments(search, tally, verdict);
    struct pose to_box = pose_invert(verdict->box.pose);
    struct cell_bounds bounds = {INT32_MAX, INT32_MAX, 0, 0};
    int total = 0, tried = 0, kept = 0, width = surface->grid.width;
    float area_m2 = 0;
    for (int i = 0; i < support->segment_count; i++) {
        total += search->segments.list[support->segments[i]].count;
        area_m2 += search->segments.list[support->segments[i]].area_m2;
    }
    int cells[MOST_TRIES + SUPPORT_SEGMENTS];
    for (int i = 0; i < support->segment_count; i++) {
        const struct segment *segment = &search->segments.list[support->segments[i]];
        int tries = min_int(segment->count, segment->count * MOST_TRIES / total + 1);
        for (int k = 0; k < tries; k++, tried++) {
            int cell = segment_sample(&search->segments, segment, k);
            if (support->cropped &&
                !box_holds(&verdict->box, &to_box, surface_point(surface, cell), BOX_MARGIN_M))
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
    sample->cell_count = total * kept / tried;
    sample->area_m2 = area_m2 * sample->kept;
    if (kept > 0)
        verdict->support.box2d = to_pixels(surface, bounds);
}
