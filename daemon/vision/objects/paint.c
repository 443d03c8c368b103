/* Pictures of what the last search saw. */
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "vision/objects/detector.h"

struct colour {
    uint8_t red, green, blue;
};

static const struct colour BIT_COLOURS[8] = {{255, 60, 60}, {255, 160, 0},  {240, 240, 0},  {60, 220, 60},
                                             {0, 220, 220}, {60, 120, 255}, {160, 80, 255}, {255, 80, 200}};
static const struct colour SEED = {130, 130, 130}, MATCHED_SEED = {255, 200, 0}, CANDIDATE = {0, 255, 90};

static struct colour bit_colour(uint8_t bit)
{
    return bit ? BIT_COLOURS[__builtin_ctz(bit)] : (struct colour){0};
}

static struct colour normal_colour(const struct surface *surface, int cell)
{
    struct vec3 scaled = vec3_scale(surface_normal(surface, cell), surface->depth_m[cell] > 0 ? INT8_MAX : 0);
    return (struct colour){(uint8_t)(INT8_MAX + scaled.x), (uint8_t)(INT8_MAX - scaled.y),
                           (uint8_t)(INT8_MAX - scaled.z)};
}

static struct colour segment_colour(int id)
{
    const uint8_t bright = 0x40;
    uint64_t bits = random_bits(&(struct random){(uint64_t)id});
    return id == NO_SEGMENT ? (struct colour){0}
                            : (struct colour){(uint8_t)bits | bright, (uint8_t)(bits >> 8) | bright,
                                              (uint8_t)(bits >> 16) | bright};
}

static struct colour cell_colour(const struct query *query, enum object_picture picture, int cell)
{
    const struct surface *surface = &query->scene->surface;
    uint8_t dim = (uint8_t)max_float(-surface->normal_z[cell] * INT8_MAX / 2, 0);
    switch (picture) {
    case PICTURE_GRADIENT:
        return bit_colour(surface->gradients[cell]);
    case PICTURE_DEPTH_ORIENTATION:
        return normal_colour(surface, cell);
    case PICTURE_HUE:
        return bit_colour(surface->hues[cell]);
    case PICTURE_SEGMENTS:
        return segment_colour(query->scene->segments.ids[cell]);
    case PICTURE_REGIONS:
        return segment_colour(query->scene->foreground.cues[cell] ? query->scene->foreground.pieces.ids[cell]
                                                                  : NO_SEGMENT);
    default:
        return (struct colour){dim, dim, dim};
    }
}

static void paint_cell(const struct surface *surface, int cell, struct colour colour, uint8_t *rgb)
{
    int step = surface->step_px, width = surface->image.camera.width;
    int left = (cell % surface->grid.width - SURFACE_BORDER) * step,
        top = (cell / surface->grid.width - SURFACE_BORDER) * step;
    for (int y = top; y < top + step; y++)
        for (int x = left; x < left + step; x++)
            memcpy(rgb + sizeof colour * (y * width + x), &colour, sizeof colour);
}

static void paint_proposals(const struct object_detector *detector, const char *label, uint8_t *rgb)
{
    const struct surface *surface = &detector->scene.surface;
    int model = object_set_find(detector->query.set, label);
    for (const struct matched_seeds *round = detector->matched;
         round < detector->matched + COUNT_OF(detector->matched); round++) {
        for (const struct matched_seed *seed = round->list; seed < round->list + round->count; seed++) {
            const struct root_matches *matches =
                &seed->matches[model_family(detector->query.set->models[model])];
            bool matched = false;
            for (int i = 0; i < matches->count; i++)
                matched |= matches->list[i].model == model;
            paint_cell(surface, seed->cell, matched ? MATCHED_SEED : SEED, rgb);
        }
    }
    for (const struct verified *verified = detector->verified.list;
         verified < detector->verified.list + detector->verified.count; verified++) {
        int cell = surface_cell_at(surface, verified->hypothesis.pose.position);
        if (cell != OUTSIDE_CELL && verified->hypothesis.model == model)
            paint_cell(surface, cell, CANDIDATE, rgb);
    }
}

const char *object_detector_paint(const struct object_detector *detector, enum object_picture picture,
                                  const char *label, uint8_t *rgb)
{
    static const char *const NAMES[OBJECT_PICTURE_COUNT] = {"gradient", "depth-orientation", "hue",
                                                            "segments", "regions",           "proposals"};
    const struct query *query = &detector->query;
    const struct camera *grid = &query->scene->surface.grid;
    memset(rgb, 0, sizeof(struct colour) * camera_pixels(&query->scene->surface.image.camera));
    for (int y = SURFACE_BORDER; y < grid->height - SURFACE_BORDER; y++)
        for (int x = SURFACE_BORDER; x < grid->width - SURFACE_BORDER; x++)
            paint_cell(&query->scene->surface, y * grid->width + x,
                       cell_colour(query, picture, y * grid->width + x), rgb);
    if (picture == PICTURE_PROPOSALS)
        paint_proposals(detector, label, rgb);
    return NAMES[picture];
}
