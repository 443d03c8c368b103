/* An orthographic view of the piece, facing the camera, in tiles that hold means. Two differ by the share of
 * their tiles whose cover, depth or colour differs. */
#include "vision/teach/showing/thumbnail.h"

#define WIDTH_IN_SPREADS 5.0F
#define LEAST_TILE_M 0.008F
#define DEPTH_CHANGE_NOISES 2.35F
#define COVER_CHANGE 0.5F
#define COLOUR_CHANGE 0.35F
#define DARK_LEVEL 20.0F /* added to brightness, so that the noise of dark pixels counts for little */

/* Three steps each of red against green, yellow against blue, and brightness. */
static int histogram_index(struct vec3 rgb)
{
    const float tinted = 0.06F, dark = 70, bright = 170;
    float sum = rgb.x + rgb.y + rgb.z, scale = 1 / (sum + 3 * DARK_LEVEL);
    float red = (rgb.x - rgb.y) * scale, yellow = ((rgb.x + rgb.y) / 2 - rgb.z) * scale;
    return 9 * ((red > -tinted) + (red > tinted)) + 3 * ((yellow > -tinted) + (yellow > tinted)) +
           (sum > 3 * dark) + (sum > 3 * bright);
}

/* Each tile's `cover` holds its count of pixels until now. */
static void take_means(struct thumbnail *thumbnail, float pixels_a_tile, float brightness)
{
    for (int i = 0; i < THUMBNAIL_SIDE * THUMBNAIL_SIDE; i++) {
        struct thumbnail_tile *tile = &thumbnail->tiles[i];
        float pixels = max_float(tile->cover, 1);
        tile->depth_m /= pixels;
        tile->colour = vec3_scale(tile->colour, 1 / (pixels * (brightness + DARK_LEVEL)));
        tile->cover = min_float(tile->cover / pixels_a_tile, 1);
    }
}

void thumbnail_take(struct thumbnail *thumbnail, const struct frame *frame, const struct pieces *pieces,
                    int id, float spread_m)
{
    const struct camera *camera = &frame->camera;
    const struct piece *piece = &pieces->list[id];
    bool skips_holes = piece_is_solid(piece); /* they come and go */
    float each = 1.0F / (float)(piece->pixels - (skips_holes ? piece->holes : 0));
    struct mat3 facing = mat3_rotation_between(vec3_unit(piece->centre), vec3(0, 0, 1));
    float tile_m = max_float(WIDTH_IN_SPREADS * spread_m / THUMBNAIL_SIDE, LEAST_TILE_M), brightness = 0;
    *thumbnail =
        (struct thumbnail){.noise_m = DEPTH_CHANGE_NOISES * sensor_noise_m(&frame->sensor, piece->centre.z)};
    for (int y = piece->box.y; y < piece->box.y + piece->box.height; y++)
        for (int x = piece->box.x; x < piece->box.x + piece->box.width; x++) {
            int pixel = y * camera->width + x;
            if (pieces->ids[pixel] != id || (skips_holes && frame->depth_mm[pixel] == NO_DEPTH))
                continue;
            struct vec3 point = camera_lift(camera, x, y, pieces->depths_m[pixel]);
            point = mat3_apply(&facing, vec3_sub(point, piece->centre));
            int column = (int)clamp_float(point.x / tile_m + THUMBNAIL_SIDE / 2.0F, 0, THUMBNAIL_SIDE - 1);
            int row = (int)clamp_float(point.y / tile_m + THUMBNAIL_SIDE / 2.0F, 0, THUMBNAIL_SIDE - 1);
            struct thumbnail_tile *tile = &thumbnail->tiles[row * THUMBNAIL_SIDE + column];
            tile->cover++;
            tile->depth_m += point.z;
            if (!frame->has_colour)
                continue;
            const uint8_t *rgb = frame->rgb + 3 * pixel;
            struct vec3 colour = vec3(rgb[0], rgb[1], rgb[2]);
            tile->colour = vec3_add(tile->colour, colour);
            thumbnail->histogram[histogram_index(colour)] += each;
            brightness += (colour.x + colour.y + colour.z) * each / 3;
        }
    take_means(thumbnail, square(tile_m / piece->centre.z) * camera->fx * camera->fy, brightness);
}

float thumbnail_difference(const struct thumbnail *a, const struct thumbnail *b)
{
    float covered = 0, changed = 0, noise_m = max_float(a->noise_m, b->noise_m);
    for (int i = 0; i < THUMBNAIL_SIDE * THUMBNAIL_SIDE; i++) {
        const struct thumbnail_tile *p = &a->tiles[i], *q = &b->tiles[i];
        float most = max_float(p->cover, q->cover), least = min_float(p->cover, q->cover);
        bool looks_different = fabsf(p->depth_m - q->depth_m) > noise_m ||
                               vec3_length(vec3_sub(p->colour, q->colour)) > COLOUR_CHANGE;
        covered += most;
        if (most - least > COVER_CHANGE || (least > COVER_CHANGE && looks_different))
            changed += most;
    }
    return changed / covered;
}

float thumbnail_shared_colour(const struct thumbnail *a, const struct thumbnail *b)
{
    float shared = 0;
    for (int i = 0; i < THUMBNAIL_COLOURS; i++)
        shared += min_float(a->histogram[i], b->histogram[i]);
    return shared;
}
