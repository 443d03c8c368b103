/* Nearest-neighbour search over whole regions. It finds what templates cannot: things that are flat, or that
 * give no depth. It also settles most things that stand apart, before any template is read. */
#include "base/ranking.h"
#include "vision/models/appearance_match.h"
#include "vision/models/lesson.h"
#include "vision/objects/propose/propose.h"

enum { MOST_COMPARED = 32, MODELS_A_REGION = 4, COVER_SAMPLES = 12 };

/* Set on held-out teaching frames, where looser limits find under 1% more. */
static const float MOST_SIZE_GAP = 0.55F; /* from the range of a model's views, in logarithms */
static const float MOST_DISTANCE = 1.55F;
static const float MOST_LEAD = 0.45F; /* of the nearest model over another that is tried */

static const float USUAL_NOVELTY = 0.2F, SIZE_WEIGHT = 0.3F; /* these only order a large catalogue */

static const float SAME_AS_BLOB = 0.9F; /* the share of its blob from which a piece is nothing new */
static const float MOST_RAISED = 0.6F;  /* a region with more measured relief is left to a mesh's templates */
static const float LARGEST_DIAMETERS = 1.3F;

static bool is_open(const struct query *query, const uint8_t *explained, const struct segments *layer,
                    const struct segment *segment)
{
    int covered = 0, count = 0;
    for (int i = 0; i < COVER_SAMPLES; i++) {
        int cell = segment_sample(layer, segment, i);
        count += query->scene->foreground.cues[cell] != 0;
        covered += query->scene->foreground.cues[cell] && explained[cell];
    }
    return 2 * covered <= count && is_in_turn(query, layer->cells[segment->first]);
}

static bool is_too_large(const struct query *query, const struct plane *plane, struct cell_list cells)
{
    const struct surface *surface = &query->scene->surface;
    int cell = cells.cells[cells.count - 1];
    float depth_m = surface->depth_m[cell] > 0 ? surface->depth_m[cell]
                                               : plane_depth_m(plane, surface_ray(surface, cell));
    return sqrtf((float)cells.count) * depth_m >
           LARGEST_DIAMETERS * query->set->most_diameter_m * surface->grid.fx;
}

static void add_region(const struct query *query, const uint8_t *explained, const struct segments *layer,
                       int id, struct regions *regions)
{
    struct cell_list cells = {layer->cells + layer->list[id].first, layer->list[id].count, true, 1};
    if (regions->count == MOST_REGIONS || !is_open(query, explained, layer, &layer->list[id]))
        return;
    const struct plane *plane = plane_under_cells(query->scene, cells);
    struct region *region = &regions->list[regions->count];
    region->layer = layer;
    region->id = id;
    regions->count += plane && !is_too_large(query, plane, cells) &&
                      appearance_describe(query->scene, cells, plane, DESCRIBE_FULLY, &region->appearance);
}

void regions_describe(const struct query *query, const uint8_t *explained, struct regions *regions)
{
    const struct segments *blobs = &query->scene->foreground.blobs,
                          *pieces = &query->scene->foreground.pieces;
    regions->count = 0;
    for (int id = 1; id < blobs->count && query->set->has_outlines; id++)
        add_region(query, explained, blobs, id, regions);
    for (int id = 1; id < pieces->count && query->set->has_outlines; id++) {
        int blob = blobs->ids[pieces->cells[pieces->list[id].first]];
        if ((float)pieces->list[id].count < SAME_AS_BLOB * (float)blobs->list[blob].count)
            add_region(query, explained, pieces, id, regions);
    }
}

static bool may_be(const struct object_model *model, const struct appearance *seen)
{
    float length = seen->log_extents[EXTENT_FRONT_LENGTH];
    return model->has_outlines && (!model->from_mesh || seen->raised_share < MOST_RAISED) &&
           length > model->least_log_length - MOST_SIZE_GAP &&
           length < model->most_log_length + MOST_SIZE_GAP;
}

/* What profiles and colours add to the distance of the best matches. Views that size alone rules out are
 * skipped. */
static const float LEAST_REST = 0.25F;

/* With none under `limit`, that is the distance. */
static struct ranked nearest_view(const struct object_model *model, const struct appearance *seen,
                                  bool by_colour, float limit, enum cpu_level level)
{
    struct ranked best = {limit, 0};
    for (int view = 0; view < model->view_count; view++) {
        const struct appearance *taught = &model->views[view].appearance;
        if (view_has_outline(model, view) &&
            extents_distance(seen->log_extents, taught->log_extents) + LEAST_REST < best.cost)
            ranking_insert(
                &best, 1, 1,
                (struct ranked){appearance_distance(seen, taught, by_colour, best.cost, level), view});
    }
    return best;
}

/* The models whose views are worth reading. Of too many, those that lack least of the region's colours. */
static int list_models(const struct query *query, const struct appearance *seen, struct ranked *models)
{
    int count = 0;
    for (int index = 0; index < query->set->model_count; index++)
        if (may_be(query->set->models[index], seen))
            models[count++] = (struct ranked){0, index};
    if (count <= MOST_COMPARED)
        return count;
    for (struct ranked *entry = models; entry < models + count; entry++) {
        const struct object_model *model = query->set->models[entry->item];
        entry->cost = compares_colour(query, model) ? 1 : USUAL_NOVELTY;
        for (enum illuminant light = 0; light < ILLUMINANT_COUNT && compares_colour(query, model); light++)
            entry->cost = min_float(
                entry->cost, histogram_novelty(&seen->colours[light].histogram, &model->colours[light]));
        entry->cost += SIZE_WEIGHT * extents_distance(seen->log_extents, model->usual_log_extents);
    }
    return ranking_keep(models, count, MOST_COMPARED);
}

static void propose_for_region(const struct query *query, const struct region *region,
                               struct hypotheses *hypotheses)
{
    const struct appearance *seen = &region->appearance;
    struct ranked nearest[MODELS_A_REGION], models[OBJECTS_MAX_MODELS];
    int count = 0, model_count = list_models(query, seen, models);
    for (int i = 0; i < model_count; i++) {
        int index = models[i].item;
        const struct object_model *model = query->set->models[index];
        float limit = count > 0 ? min_float(nearest[0].cost + MOST_LEAD, MOST_DISTANCE) : MOST_DISTANCE;
        struct ranked view =
            nearest_view(model, seen, compares_colour(query, model), limit, query->scene->surface.level);
        if (view.cost < limit)
            count = ranking_insert(nearest, count, MODELS_A_REGION,
                                   (struct ranked){view.cost, index * LESSON_MAX_VIEWS + view.item});
    }
    for (int i = 0; i < count && nearest[i].cost < nearest[0].cost + MOST_LEAD; i++) {
        struct hypothesis hypothesis = {.origin = FROM_REGION,
                                        .model = nearest[i].item / LESSON_MAX_VIEWS,
                                        .view = nearest[i].item % LESSON_MAX_VIEWS,
                                        .region = region};
        const struct view *view = hypothesis_view(query, &hypothesis);
        struct pose motion = appearance_align(seen, &view->appearance,
                                              compares_colour(query, hypothesis_model(query, &hypothesis)));
        hypothesis.pose = pose_compose(motion, (struct pose){MAT3_IDENTITY, vec3_scale(view->eye, -1)});
        hypotheses_add(hypotheses, hypothesis);
    }
}

void propose_from_regions(const struct query *query, const struct regions *regions,
                          struct hypotheses *hypotheses)
{
    hypotheses->count = 0;
    for (int i = 0; i < regions->count; i++)
        propose_for_region(query, &regions->list[i], hypotheses);
}
