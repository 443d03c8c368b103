#include "tools/verifier/shot.h"

#include <string.h>

#include "base/memory.h"

struct shot shot_copy(const struct shot *shot, struct frame_pool *pool)
{
    size_t pixels = camera_pixels(&shot->frame->camera);
    struct shot copy = *shot;
    copy.frame = frame_pool_take(pool, &shot->frame->camera);
    copy.frame->has_colour = true;
    copy.owners = memory_copy(shot->owners, pixels, 1);
    memcpy(copy.frame->depth_mm, shot->frame->depth_mm, pixels * sizeof *copy.frame->depth_mm);
    memcpy(copy.frame->rgb, shot->frame->rgb, 3 * pixels);
    return copy;
}

void shot_clear(struct shot *shot)
{
    frame_release(&shot->frame);
    free(shot->owners);
}

static void mirror(void *image, size_t pixel_bytes, const struct camera *camera)
{
    uint8_t *before = memory_copy(image, camera_pixels(camera), pixel_bytes), *after = image;
    for (int y = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++)
            for (size_t k = 0; k < pixel_bytes; k++)
                *after++ = before[((y + 1) * camera->width - 1 - x) * pixel_bytes + k];
    free(before);
}

void shot_disguise(struct shot *shot, bool mirrors, int channel_order)
{
    static const int ORDERS[][3] = {{0, 1, 2}, {2, 1, 0}, {1, 0, 2}, {0, 2, 1}, {1, 2, 0}, {2, 0, 1}};
    const int *order = ORDERS[channel_order % COUNT_OF(ORDERS)];
    struct frame *frame = shot->frame;
    for (uint8_t *rgb = frame->rgb; rgb < frame->rgb + 3 * camera_pixels(&frame->camera); rgb += 3)
        memcpy(rgb, (uint8_t[]){rgb[order[0]], rgb[order[1]], rgb[order[2]]}, 3);
    if (!mirrors)
        return;
    mirror(frame->depth_mm, sizeof *frame->depth_mm, &frame->camera);
    mirror(frame->rgb, 3, &frame->camera);
    mirror(shot->owners, 1, &frame->camera);
    frame->camera.cx = (float)frame->camera.width - 1 - frame->camera.cx;
    for (struct kinectd_box2d *box = shot->unsure; box < shot->unsure + shot->unsure_count; box++)
        box->x = frame->camera.width - box->x - box->width;
}

int shot_bound(const struct shot *shot, int owner, struct kinectd_box2d *box)
{
    const struct camera *camera = &shot->frame->camera;
    int left = camera->width, top = camera->height, right = 0, bottom = 0, count = 0;
    for (int y = 0; y < camera->height; y++) {
        const uint8_t *row = shot->owners + y * camera->width, *first = memchr(row, owner, camera->width);
        if (!first)
            continue;
        const uint8_t *last = memrchr(row, owner, camera->width);
        for (const uint8_t *at = first; at <= last; at++)
            count += *at == owner;
        left = min_int(left, (int)(first - row));
        right = max_int(right, (int)(last - row) + 1);
        top = min_int(top, y);
        bottom = y + 1;
    }
    *box = (struct kinectd_box2d){left, top, max_int(right - left, 1), max_int(bottom - top, 1)};
    return count;
}

enum { SLACK_MM = 15 };

/* Where depth is missing, the thing that is nearer the bottom of the picture stands in front. */
void shot_paste(struct shot *shot, const struct shot *from, int owner)
{
    struct kinectd_box2d box, other;
    bool is_in_front[MOST_INSTANCES] = {true};
    if (shot->count == MOST_INSTANCES || shot_bound(from, owner, &box) == 0)
        return;
    for (int i = 1; i < shot->count; i++)
        is_in_front[i] = shot_bound(shot, i, &other) == 0 || box.y + box.height > other.y + other.height;
    for (size_t i = 0; i < camera_pixels(&shot->frame->camera); i++) {
        bool has_depths = from->frame->depth_mm[i] != NO_DEPTH && shot->frame->depth_mm[i] != NO_DEPTH;
        if (from->owners[i] != owner ||
            (has_depths ? from->frame->depth_mm[i] > shot->frame->depth_mm[i] + SLACK_MM
                        : !is_in_front[shot->owners[i]]))
            continue;
        shot->owners[i] = shot->count;
        shot->frame->depth_mm[i] = from->frame->depth_mm[i];
        memcpy(shot->frame->rgb + 3 * i, from->frame->rgb + 3 * i, 3);
    }
    shot->instances[shot->count++] = from->instances[owner];
}

static float lattice_value(uint64_t seed, int x, int y)
{
    return random_between(&(struct random){seed + ((uint64_t)y << 20) + (uint64_t)x * 1021}, -1.5F, 1.5F);
}

float value_noise(uint64_t seed, int x, int y, int period_px)
{
    int column = x / period_px, row = y / period_px;
    float right = (float)(x % period_px) / (float)period_px, down = (float)(y % period_px) / (float)period_px;
    return (1 - down) * ((1 - right) * lattice_value(seed, column, row) +
                         right * lattice_value(seed, column + 1, row)) +
           down * ((1 - right) * lattice_value(seed, column, row + 1) +
                   right * lattice_value(seed, column + 1, row + 1));
}
