/* A view that fills a region of the foreground takes that, since a region also has the object's holes and
 * flat parts. Otherwise it takes the segments that it covers, cropped to its box if they hold more than it.
 */
#include "vision/objects/verify/support.h"

static const float LEAST_COVER = 0.4F; /* of a segment, for it to count as part of the object */
static const float BOX_MARGIN_M = 0.012F;
static const float TOO_WIDE =
    0.62F; /* the radius, in diameters, of a segment that holds more than the object */
static const float TOO_LARGE = 1.6F;       /* the same for its area, in largest views */
static const float LEAST_IN_REGION = 0.7F; /* of the view's points */
static const float LARGEST_REGION = 1.3F;  /* over the view's outline with a margin */

enum { ENCLOSURE_SAMPLES = 16, MOST_OUTSIDE = 2, REGION_POINTS = 32 };

static bool box_keeps(const struct surface *surface, const struct support *support, int cell)
{
    return box_holds(&support->box, &support->to_box, surface_point(surface, cell), BOX_MARGIN_M);
}

bool support_holds(const struct scene *scene, const struct support *support, int cell)
{
    return support_has(support, support->layer->ids[cell]) &&
           (!support->cropped || box_keeps(&scene->surface, support, cell));
}

void support_paint(const struct scene *scene, const struct support *support, uint8_t *marks)
{
    for (int i = 0; i < support->count; i++) {
        const struct segment *segment = &support->layer->list[support->ids[i]];
        const int32_t *cells = support->layer->cells + segment->first;
        for (int k = 0; k < segment->count; k++)
            marks[cells[k]] |= !support->cropped || box_keeps(&scene->surface, support, cells[k]);
    }
}

static void add_segment(struct support *support, int id)
{
    if (id != NO_SEGMENT && !support_has(support, id) && support->count < SUPPORT_SEGMENTS)
        support->ids[support->count++] = id;
}

/* Such as the part beyond an occluder, which the view may not reach. */
static bool is_enclosed(const struct scene *scene, const struct support *support,
                        const struct segment *segment)
{
    int outside =
        box_holds(&support->box, &support->to_box, segment->centre, BOX_MARGIN_M) ? 0 : ENCLOSURE_SAMPLES;
    for (int i = 0; i < ENCLOSURE_SAMPLES && outside <= MOST_OUTSIDE; i++)
        outside += !box_keeps(&scene->surface, support, segment_sample(&scene->segments, segment, i));
    return outside <= MOST_OUTSIDE;
}

/* The segment that most points lie on. A plane counts for little, as every object touches one. */
static int main_segment(const struct scene *scene, const struct comparison *comparison)
{
    const int plane_fraction = 4;
    int best = NO_SEGMENT, most = 0;
    for (const struct segment_hits *met = comparison->segments;
         met < comparison->segments + comparison->segment_count; met++) {
        int on = scene->planes.of_segment[met->id] ? met->on / plane_fraction : met->on;
        if (met->id != NO_SEGMENT && on > most) {
            best = met->id;
            most = on;
        }
    }
    return best;
}

static void take_segments(const struct query *query, const struct hypothesis *hypothesis,
                          const struct comparison *comparison, struct support *support)
{
    const struct scene *scene = query->scene;
    const struct object_model *model = hypothesis_model(query, hypothesis);
    const struct segment *segments = scene->segments.list;
    float point_m2 = model->views[hypothesis->view].area_m2 / VIEW_POINTS;
    int main = main_segment(scene, comparison);
    support->layer = &scene->segments;
    add_segment(support, main);
    support->cropped = segments[main].radius_m > TOO_WIDE * model->diameter_m ||
                       segments[main].area_m2 > TOO_LARGE * model->most_area_m2;
    for (const struct segment_hits *met = comparison->segments;
         met < comparison->segments + comparison->segment_count; met++)
        if ((float)met->on * point_m2 > LEAST_COVER * segments[met->id].area_m2)
            add_segment(support, met->id);
    for (int id = 1; id < scene->segments.count && !model->from_mesh; id++)
        if (!support_has(support, id) && is_enclosed(scene, support, &segments[id]))
            add_segment(support, id);
}

/* The segment of a layer that the view fills, or NO_SEGMENT. */
static int filled_region(const struct query *query, const struct hypothesis *hypothesis,
                         const struct comparison *comparison, const struct segments *layer)
{
    int best = NO_SEGMENT, most = 0, seen = 0, ids[REGION_POINTS];
    for (int i = 0; i < REGION_POINTS; i++) {
        ids[i] = layer->ids[comparison->cells[VIEW_POINTS - 1 - i]];
        seen += comparison->cells[VIEW_POINTS - 1 - i] != OUTSIDE_CELL;
    }
    for (int i = 0; i < REGION_POINTS; i += 4) {
        int count = 0;
        for (int k = 0; k < REGION_POINTS; k++)
            count += ids[k] == ids[i];
        if (ids[i] != NO_SEGMENT && count > most) {
            best = ids[i];
            most = count;
        }
    }
    const struct appearance *taught = &hypothesis_view(query, hypothesis)->appearance;
    float scale = query->scene->surface.grid.fx / hypothesis->pose.position.z;
    float side = expf(taught->log_extents[EXTENT_FRONT_SIDE]) * scale,
          length = expf(taught->log_extents[EXTENT_FRONT_LENGTH]) * scale;
    bool fills = (float)most > LEAST_IN_REGION * (float)seen &&
                 (float)layer->list[best].count < LARGEST_REGION * (side * side + 2 * length);
    return fills ? best : NO_SEGMENT;
}

static void take_region(const struct query *query, const struct hypothesis *hypothesis,
                        const struct comparison *comparison, struct support *support)
{
    const struct foreground *foreground = &query->scene->foreground;
    if (hypothesis->region) {
        support->layer = hypothesis->region->layer;
        add_segment(support, hypothesis->region->id);
        return;
    }
    const struct object_model *model = hypothesis_model(query, hypothesis);
    int main = main_segment(query->scene, comparison);
    if (model->from_mesh &&
        (!model->has_outlines || (main != NO_SEGMENT && !query->scene->planes.of_segment[main])))
        return;
    for (int by_piece = 0; by_piece < 2 && support->count == 0; by_piece++) {
        support->layer = by_piece ? &foreground->pieces : &foreground->blobs;
        add_segment(support, filled_region(query, hypothesis, comparison, support->layer));
    }
}

static void gather_cells(const struct scene *scene, struct support *support, struct support_cells *cells)
{
    const int cropped_tries = 4; /* more, as most may be lost */
    int total = 0, tried = 0, kept = 0;
    for (int i = 0; i < support->count; i++)
        total += support->layer->list[support->ids[i]].count;
    for (int i = 0; i < support->count; i++) {
        const struct segment *segment = &support->layer->list[support->ids[i]];
        int tries =
            min_int(segment->count,
                    segment->count * SUPPORT_CELLS * (support->cropped ? cropped_tries : 1) / total + 1);
        for (int k = 0; k < tries && kept < SUPPORT_CELLS; k++, tried++) {
            int cell = tries == segment->count && !support->cropped
                           ? support->layer->cells[segment->first + k]
                           : segment_sample(support->layer, segment, k);
            cells->room[kept] = cell;
            kept += !support->cropped || box_keeps(&scene->surface, support, cell);
        }
    }
    cells->list = (struct cell_list){cells->room, kept, false, (float)total / (float)max_int(tried, 1)};
    support->kept = (float)kept / (float)max_int(tried, 1);
}

/* A region's margin is left out. */
static void take_samples(const struct scene *scene, const struct support_cells *cells,
                         struct support *support)
{
    int tries = min_int(cells->list.count, SUPPORT_SAMPLES);
    for (int i = 0; i < tries; i++) {
        int cell = cells->list.cells[i * cells->list.count / tries];
        if (cells->list.has_margin && !scene->foreground.cues[cell])
            continue;
        support->samples[support->sample_count++] = cell;
        support->area_m2 += surface_area_m2(&scene->surface, cell) * cells->list.cells_each *
                            (float)cells->list.count / (float)tries;
    }
}

bool support_find(const struct query *query, const struct hypothesis *hypothesis,
                  const struct comparison *comparison, struct support *support, struct support_cells *cells)
{
    *support = (struct support){.box = hypothesis_view(query, hypothesis)->box, .kept = 1};
    support->box.pose = hypothesis_box_pose(query, hypothesis);
    support->to_box = pose_invert(support->box.pose);
    take_region(query, hypothesis, comparison, support);
    if (support->count > 0) {
        const struct segment *region = &support->layer->list[support->ids[0]];
        cells->list = (struct cell_list){support->layer->cells + region->first, region->count, true, 1};
    } else {
        take_segments(query, hypothesis, comparison, support);
        gather_cells(query->scene, support, cells);
    }
    take_samples(query->scene, cells, support);
    return support->sample_count > 0;
}

struct kinectd_box2d support_bound(const struct scene *scene, const struct support *support,
                                   struct kinectd_box2d box)
{
    int width = scene->surface.image.camera.width, half_px = scene->surface.step_px / 2;
    int left = box.x, top = box.y, right = box.x + box.width, bottom = box.y + box.height;
    for (int id = 1; id < scene->segments.count; id++) {
        const struct segment *segment = &scene->segments.list[id];
        if (scene->planes.of_segment[id] != NO_PLANE || !is_enclosed(scene, support, segment) ||
            support_holds(scene, support, segment_sample(&scene->segments, segment, 0)))
            continue;
        for (int i = 0; i < 2 * ENCLOSURE_SAMPLES; i++) {
            int pixel = (int)surface_pixel(&scene->surface, segment_sample(&scene->segments, segment, i));
            left = min_int(left, pixel % width - half_px);
            right = max_int(right, pixel % width + half_px);
            top = min_int(top, pixel / width - half_px);
            bottom = max_int(bottom, pixel / width + half_px);
        }
    }
    return (struct kinectd_box2d){left, top, right - left, bottom - top};
}
