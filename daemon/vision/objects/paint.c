/* Pictures of what the last search saw. */
#include <string.h>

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

static struct colour cell_colour(const struct search *search, enum object_picture picture, int cell)
{
    const struct surface *surface = &search->surface;
    uint8_t dim = (uint8_t)max_float(-surface->normal_z[cell] * INT8_MAX / 2, 0);
    switch (picture) {
    case PICTURE_GRADIENT:
        return bit_colour(surface->gradients[cell]);
    case PICTURE_DEPTH_ORIENTATION:
        return normal_colour(surface, cell);
    case PICTURE_HUE:
        return bit_colour(surface->hues[cell]);
    case PICTURE_SEGMENTS:
        return segment_colour(search->segments.ids[cell]);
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

static bool has_label(const struct search *search, int model, const char *label)
{
    return strcmp(search->set->models[model]->label, label) == 0;
}

static void paint_proposals(const struct search *search, const char *label, uint8_t *rgb)
{
    for (const struct seed *seed = search->seeds; seed < search->seeds + search->seed_count; seed++) {
        bool matched = false;
        for (enum family family = 0; family < FAMILY_COUNT; family++)
            for (int i = 0; i < seed->matches[family].count; i++)
                matched |= has_label(search, seed->matches[family].list[i].model, label);
        paint_cell(&search->surface, seed->cell, matched ? MATCHED_SEED : SEED, rgb);
    }
    for (int i = 0; i < search->candidate_count; i++) {
        int cell = surface_cell_at(&search->surface, search->candidates[i].pose.position);
        if (cell != NO_CELL && has_label(search, search->candidates[i].model, label))
            paint_cell(&search->surface, cell, CANDIDATE, rgb);
    }
}

const char *object_detector_paint(const struct object_detector *detector, enum object_picture picture,
                                  const char *label, uint8_t *rgb)
{
    static const char *const NAMES[OBJECT_PICTURE_COUNT] = {"gradient", "depth-orientation", "hue",
                                                            "segments", "proposals"};
    const struct search *search = &detector->search;
    const struct camera *grid = &search->surface.grid;
    memset(rgb, 0, sizeof(struct colour) * camera_pixels(&search->surface.image.camera));
    for (int y = SURFACE_BORDER; y < grid->height - SURFACE_BORDER; y++)
        for (int x = SURFACE_BORDER; x < grid->width - SURFACE_BORDER; x++)
            paint_cell(&search->surface, y * grid->width + x,
                       cell_colour(search, picture, y * grid->width + x), rgb);
    if (picture == PICTURE_PROPOSALS)
        paint_proposals(search, label, rgb);
    return NAMES[picture];
}
