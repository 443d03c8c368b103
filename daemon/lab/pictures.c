#include "lab/pictures.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "lab/font.h"
#include "protocol/image_codec.h"

enum { BOX_CORNERS = 8, CAPTION_MARGIN_PX = 2, LETTER_STEP_PX = FONT_WIDTH_PX + 1, MID_GREY_DEPTH_MM = 2000 };

/* Edges end here, so that those which pass the camera stay finite. */
static const float NEAREST_DRAWN_M = 0.05F;

struct ink {
    uint8_t rgb[3];
};

static const struct ink BLACK = {{0, 0, 0}};

static struct ink ink_of_label(const char *label)
{
    static const struct ink inks[] = {{{255, 214, 10}},  {{48, 230, 120}}, {{70, 200, 255}},
                                      {{255, 120, 200}}, {{255, 150, 50}}, {{190, 160, 255}},
                                      {{170, 255, 60}}};
    unsigned sum = 0;
    for (; *label; label++)
        sum = 3 * sum + (unsigned char)*label;
    return inks[sum % COUNT_OF(inks)];
}

void picture_begin(struct picture *picture, const struct frame *frame)
{
    size_t pixels = camera_pixels(&frame->camera);
    picture->camera = frame->camera;
    RESIZE(picture->rgb, 3 * pixels);
    if (frame->has_colour) {
        memcpy(picture->rgb, frame->rgb, 3 * pixels);
        return;
    }
    for (size_t i = 0; i < pixels; i++) {
        int depth_mm = frame->depth_mm[i];
        int grey = UINT8_MAX * MID_GREY_DEPTH_MM / (MID_GREY_DEPTH_MM + depth_mm);
        memset(picture->rgb + 3 * i, depth_mm == NO_DEPTH ? 0 : grey, 3);
    }
}

static void draw_dot(struct picture *picture, int x, int y, struct ink ink)
{
    if (x >= 0 && y >= 0 && x < picture->camera.width && y < picture->camera.height)
        memcpy(picture->rgb + 3 * ((size_t)y * picture->camera.width + x), ink.rgb, sizeof ink.rgb);
}

static void draw_dashed_box(struct picture *picture, struct kinectd_box2d box, struct ink ink)
{
    const int dash_px = 4;
    for (int x = 0; x < box.width; x++) {
        draw_dot(picture, box.x + x, box.y, x / dash_px % 2 ? BLACK : ink);
        draw_dot(picture, box.x + x, box.y + box.height - 1, x / dash_px % 2 ? BLACK : ink);
    }
    for (int y = 0; y < box.height; y++) {
        draw_dot(picture, box.x, box.y + y, y / dash_px % 2 ? BLACK : ink);
        draw_dot(picture, box.x + box.width - 1, box.y + y, y / dash_px % 2 ? BLACK : ink);
    }
}

static struct vec3 blend(struct vec3 from, struct vec3 to, float share)
{
    return vec3_add(from, vec3_scale(vec3_sub(to, from), share));
}

static void draw_edge(struct picture *picture, struct vec3 a, struct vec3 b, struct ink ink)
{
    struct vec3 near = a.z < b.z ? a : b, far = a.z < b.z ? b : a;
    if (far.z <= NEAREST_DRAWN_M)
        return;
    if (near.z < NEAREST_DRAWN_M)
        near = blend(near, far, (NEAREST_DRAWN_M - near.z) / (far.z - near.z));
    struct vec3 from = camera_project(&picture->camera, near), to = camera_project(&picture->camera, far);
    int steps = 1 + round_int(max_float(fabsf(to.x - from.x), fabsf(to.y - from.y)));
    for (int step = 0; step <= steps; step++) {
        struct vec3 at = blend(from, to, (float)step / (float)steps);
        draw_dot(picture, round_int(at.x), round_int(at.y), ink);
    }
}

static void draw_box3d(struct picture *picture, const struct kinectd_box3d *box, struct ink ink)
{
    struct pose pose = {mat3_from_quaternion(box->orientation), vec3_from_array(box->center)};
    struct vec3 half = vec3_scale(vec3_from_array(box->size), 0.5F), corners[BOX_CORNERS];
    for (int i = 0; i < BOX_CORNERS; i++)
        corners[i] = pose_apply(
            &pose, vec3(i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z));
    for (int i = 0; i < BOX_CORNERS; i++)
        for (int axis = 1; axis < BOX_CORNERS; axis *= 2)
            if (!(i & axis))
                draw_edge(picture, corners[i], corners[i | axis], ink);
}

/* Above the box, or as near to there as the picture allows. */
static void draw_caption(struct picture *picture, struct kinectd_box2d box, const char *text, struct ink ink)
{
    int length = (int)strlen(text);
    int width = length * LETTER_STEP_PX + 2 * CAPTION_MARGIN_PX - 1,
        height = FONT_HEIGHT_PX + 2 * CAPTION_MARGIN_PX;
    int left = max_int(0, min_int(box.x, picture->camera.width - width)), top = max_int(0, box.y - height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            int along = x - CAPTION_MARGIN_PX, letter = along / LETTER_STEP_PX;
            bool inked =
                letter < length && font_has_ink(text[letter], along % LETTER_STEP_PX, y - CAPTION_MARGIN_PX);
            draw_dot(picture, left + x, top + y, inked ? BLACK : ink);
        }
}

void picture_draw_detection(struct picture *picture, const struct kinectd_detection *detection)
{
    struct ink ink = ink_of_label(detection->label);
    draw_dashed_box(picture, detection->box2d, ink);
    draw_box3d(picture, &detection->box3d, ink);
    char *caption = memory_format("%s %.2f", detection->label, detection->score);
    draw_caption(picture, detection->box2d, caption, ink);
    free(caption);
}

int picture_save(const struct picture *picture, const char *folder, int64_t number, const char *subject,
                 struct error *error)
{
    struct image_shape shape = {picture->camera.width, picture->camera.height, IMAGE_RGB8};
    struct image_file file = {0};
    char *path = memory_format("%s/%06" PRId64 "-%s.png", folder, number, subject);
    int status = folder_make(folder, error);
    if (status == 0 && (status = image_encode_png(shape, picture->rgb, &file, error)) == 0)
        status = file_write_atomic(path, file.bytes, file.size, FILE_REPLACE_EXISTING, error);
    free(file.bytes);
    free(path);
    return status;
}
